"""Makes Triton compile its AMD kernels with swell.

LLVM's optimiser is skipped, and the back end's last two stages are replaced where they are defined, so a stages hook
sees and wraps them as usual.
"""

import hashlib
import inspect
import json
import os
import sys
import warnings
from pathlib import Path
from typing import Any

from ._compiling import compile
from ._errors import CompileError, Error
from ._native import build_id
from ._triton_optimizer import UnoptimizedIr, skip_llvm_optimizer, wants_llvm_passes

# The methods that are replaced, with their parameters from Triton 3.3 on.
_REPLACED = {
    "make_amdgcn": ["src", "metadata", "options"],
    "make_hsaco": ["src", "metadata", "options"],
    "hash": ["self"],
    "pack_metadata": ["self", "metadata"],
}
_REPORTED = ("vgprs", "agprs", "sgprs", "spilled_vgprs", "spilled_sgprs", "scratch_bytes", "occupancy")
_originals: dict[str, Any] = {}


class FallbackWarning(UserWarning):
    """swell refused a kernel, and LLVM compiled it instead."""


class _Assembly(str):
    """Assembly that brings its code object along. Text that a hook has edited is a plain string again."""

    code: bytes


def _backend() -> Any:
    # In Triton 3.3, importing the class by its module's name would make a second one.
    from triton.backends import backends

    if "amd" not in backends:
        raise Error("swell: this build of Triton has no AMD back end")
    return backends["amd"].compiler


def _pass_on(**variables: str) -> None:
    """Has the processes that start from now on do as this one does. torch.compile's may have started already."""
    if any(os.environ.get(name) != value for name, value in variables.items()):
        os.environ.update(variables)
        if workers := sys.modules.get("torch._inductor.async_compile"):
            workers.shutdown_compile_workers()


def enable(*, strict: bool | None = None, opt_level: int = 3) -> None:
    """Sends the kernels that Triton compiles from now on to swell, here and in the processes that this one starts.

    One that swell refuses goes to LLVM with a `FallbackWarning`, or raises `CompileError` if `strict`, which is by
    default what the environment variable `SWELL_STRICT` says. Raises `Error` if this Triton cannot be hooked.
    """
    options: dict[str, Any] = {"strict": strict, "opt_level": opt_level}
    install(_backend(), **options)
    _pass_on(SWELL_TRITON="1", SWELL_TRITON_OPTIONS=json.dumps(options))


def disable() -> None:
    """Gives compilation back to LLVM."""
    skip_llvm_optimizer(_backend(), False)
    for name, original in _originals.items():
        setattr(_backend(), name, original)
    _pass_on(SWELL_TRITON="0")


def _keep_originals(backend: Any) -> None:
    for name, parameters in _REPLACED.items():
        if name not in vars(backend) or list(inspect.signature(getattr(backend, name)).parameters) != parameters:
            expected = f"HIPBackend.{name}({', '.join(parameters)})"
            raise Error(f"swell: cannot hook this Triton, which has no {expected}; 3.3 to 3.6 are known to work")
    _originals.update({name: vars(backend)[name] for name in _REPLACED})


def _knob(section: str, name: str, variable: str) -> bool:
    """Triton 3.3 has only the environment variables."""
    if knobs := sys.modules.get("triton.knobs"):
        return bool(getattr(getattr(knobs, section), name))
    return os.environ.get(variable) == "1"


def install(backend: Any, *, strict: bool | None = None, opt_level: int = 3) -> None:
    """`enable` for this process alone, for a caller that has Triton's `HIPBackend` class at hand."""
    optimizes = opt_level > 0 and os.environ.get("SWELL_OPTIMIZE") != "0"
    if strict is None:
        strict = os.environ.get("SWELL_STRICT", "") not in ("", "0")
    if not _originals:
        _keep_originals(backend)

    def make_amdgcn(source: str, metadata: dict[str, Any], options: Any) -> Any:
        return generate(source, metadata, options, optimize=optimizes and not wants_llvm_passes())

    def generate(source: str, metadata: dict[str, Any], options: Any, *, optimize: bool) -> Any:
        try:
            compiled = compile(
                source,
                options.arch,
                mattr="+xnack" if _knob("compilation", "enable_asan", "TRITON_ENABLE_ASAN") else "",
                opt_level=opt_level,
                optimize=optimize,
                fp_contract="fast" if options.enable_fp_fusion else "on",
                assembly=True,
                dynamic_lds=metadata.get("shared"),
            )
        except CompileError as error:
            # swell may still take what LLVM's optimiser makes of it.
            if isinstance(source, UnoptimizedIr):
                return generate(source.optimize(), metadata, options, optimize=False)
            if strict:
                raise
            metadata.update(dict.fromkeys(_REPORTED), compiled_by="llvm", fallback_reason=str(error))
            return _originals["make_amdgcn"](source, metadata, options)
        report = compiled.kernels[0]
        metadata.update({name: getattr(report, name) for name in _REPORTED})
        metadata.update(name=report.name, compiled_by="swell", fallback_reason=None)
        if _knob("amd", "dump_amdgcn", "AMDGCN_ENABLE_DUMP"):
            print(compiled.assembly)
        assembly = _Assembly(compiled.assembly)
        assembly.code = compiled.code
        return assembly

    def make_hsaco(source: str, metadata: dict[str, Any], options: Any) -> Any:
        return source.code if isinstance(source, _Assembly) else _originals["make_hsaco"](source, metadata, options)

    def pack_metadata(self: Any, metadata: Any) -> Any:
        # Triton calls this for each kernel that it loads, whether just compiled or found in its cache.
        if reason := getattr(metadata, "fallback_reason", "Triton's stages did not call swell"):
            if strict:
                raise CompileError(f"kernel '{metadata.name}': {reason}")
            message = f"swell: kernel '{metadata.name}': {reason}; using LLVM's back end"
            warnings.warn(message, FallbackWarning, stacklevel=2)
        return _originals["pack_metadata"](self, metadata)

    # With `strict` in the key, a binary that fell back to LLVM is not served to a caller who forbids that.
    hook_id = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
    key = f"-swell-{build_id}-{hook_id}-O{opt_level}-strict{strict:d}-optimize{optimizes:d}"

    skip_llvm_optimizer(backend, optimizes)
    backend.make_amdgcn = staticmethod(make_amdgcn)
    backend.make_hsaco = staticmethod(make_hsaco)
    backend.pack_metadata = pack_metadata
    backend.hash = lambda self: _originals["hash"](self) + key
