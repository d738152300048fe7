"""Keeps Triton's AMD back end from running LLVM's optimiser, which can still be had for a kernel that swell refuses."""

import os
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

_SETTINGS_OF_LLVM = ("TRITON_ENABLE_ASAN", "LLVM_PASS_PLUGIN_PATH", "DISABLE_LLVM_OPT", "LLVM_IR_ENABLE_DUMP")
_OFF = ("", "0", "false", "off")


class UnoptimizedIr(str):
    """What Triton's `llir` stage then returns. Text that a hook has edited is a plain string again."""

    optimize: Callable[[], str]


class _Llvm:
    """Stands in for Triton's `llvm` module in the AMD back end alone."""

    def __init__(self, llvm: Any) -> None:
        self.llvm = llvm
        self.skipped = threading.local()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.llvm, name)

    def optimize_module(self, module: Any, *arguments: Any, **keywords: Any) -> None:
        def optimize() -> str:
            self.llvm.optimize_module(module, *arguments, **keywords)
            # Triton takes these off again after the optimiser, since they mislead LLVM's back end.
            return re.sub(r' "amdgpu-no-workgroup-id-[xyz]"', "", str(module))

        if hasattr(self.skipped, "optimize"):
            self.skipped.optimize = optimize
        else:
            self.llvm.optimize_module(module, *arguments, **keywords)


def wants_llvm_passes() -> bool:
    """Whether the user has asked something of LLVM's optimiser. Triton 3.3 has only the environment variables."""
    knobs = sys.modules.get("triton.knobs")
    has_sanitizer = knobs is not None and bool(knobs.compilation.enable_asan)
    return has_sanitizer or any(os.environ.get(name, "").lower() not in _OFF for name in _SETTINGS_OF_LLVM)


def skip_llvm_optimizer(backend: Any, skips: bool) -> None:
    """Wraps the `llir` stage of Triton's `HIPBackend`, or unwraps it."""
    make_llir = getattr(backend.make_llir, "unwrapped", backend.make_llir)
    backend.make_llir = staticmethod(make_llir)
    if not skips:
        return
    names = make_llir.__globals__
    if not isinstance(names["llvm"], _Llvm):
        names["llvm"] = _Llvm(names["llvm"])
    skipped = names["llvm"].skipped

    def wrapped(src: Any, metadata: dict[str, Any], options: Any) -> Any:
        if wants_llvm_passes():
            return make_llir(src, metadata, options)
        skipped.optimize = None
        try:
            text = UnoptimizedIr(make_llir(src, metadata, options))
            text.optimize = skipped.optimize or text.__str__
            return text
        finally:
            del skipped.optimize

    vars(wrapped)["unwrapped"] = make_llir
    backend.make_llir = staticmethod(wrapped)
