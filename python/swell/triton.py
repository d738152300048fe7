"""Makes Triton compile its AMD kernels with swell.

The back end's last two stages are replaced where they are defined, so a stages hook sees and wraps them as usual.
"""

import hashlib
import os
import warnings
from pathlib import Path
from typing import Any

from ._compiling import compile
from ._errors import CompileError
from ._native import build_id

_REPLACED = ("make_amdgcn", "make_hsaco", "hash", "pack_metadata")
_REPORTED = ("vgprs", "agprs", "sgprs", "spilled_vgprs", "spilled_sgprs", "scratch_bytes", "occupancy")
_originals: dict[str, Any] = {}


class FallbackWarning(UserWarning):
    """swell refused a kernel, and LLVM compiled it instead."""


class _Assembly(str):
    """Assembly that brings its code object along. Text that a hook has edited is a plain string again."""

    code: bytes


def _backend() -> Any:
    from triton.backends.amd.compiler import HIPBackend

    return HIPBackend


def enable(*, strict: bool | None = None, opt_level: int = 3) -> None:
    """Sends the kernels that Triton compiles from now on to swell.

    One that swell refuses goes to LLVM with a `FallbackWarning`, or raises `CompileError` if `strict`, which is by
    default what the environment variable `SWELL_STRICT` says.
    """
    install(_backend(), strict=strict, opt_level=opt_level)


def disable() -> None:
    """Gives compilation back to LLVM."""
    for name, original in _originals.items():
        setattr(_backend(), name, original)


def install(backend: Any, *, strict: bool | None = None, opt_level: int = 3) -> None:
    """`enable`, for a caller that has Triton's `HIPBackend` class at hand."""
    if strict is None:
        strict = os.environ.get("SWELL_STRICT", "") not in ("", "0")
    for name in _REPLACED:
        _originals.setdefault(name, vars(backend)[name])

    def make_amdgcn(source: str, metadata: dict[str, Any], options: Any) -> Any:
        from triton import knobs

        try:
            compiled = compile(
                source,
                options.arch,
                mattr="+xnack" if knobs.compilation.enable_asan else "",
                opt_level=opt_level,
                fp_contract="fast" if options.enable_fp_fusion else "on",
                assembly=True,
                dynamic_lds=metadata.get("shared"),
            )
        except CompileError as error:
            if strict:
                raise
            metadata.update(dict.fromkeys(_REPORTED), compiled_by="llvm", fallback_reason=str(error))
            return _originals["make_amdgcn"](source, metadata, options)
        report = compiled.kernels[0]
        metadata.update({name: getattr(report, name) for name in _REPORTED})
        metadata.update(name=report.name, compiled_by="swell", fallback_reason=None)
        if knobs.amd.dump_amdgcn:
            print(compiled.assembly)
        assembly = _Assembly(compiled.assembly)
        assembly.code = compiled.code
        return assembly

    def make_hsaco(source: str, metadata: dict[str, Any], options: Any) -> Any:
        return source.code if isinstance(source, _Assembly) else _originals["make_hsaco"](source, metadata, options)

    def pack_metadata(self: Any, metadata: Any) -> Any:
        # Triton calls this for each kernel that it loads, whether just compiled or found in its cache.
        if reason := getattr(metadata, "fallback_reason", None):
            message = f"swell: kernel '{metadata.name}': {reason}; using LLVM's back end"
            warnings.warn(message, FallbackWarning, stacklevel=2)
        return _originals["pack_metadata"](self, metadata)

    # With `strict` in the key, a binary that fell back to LLVM is not served to a caller who forbids that.
    hook_id = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
    key = f"-swell-{build_id}-{hook_id}-O{opt_level}-strict{strict:d}"

    backend.make_amdgcn = staticmethod(make_amdgcn)
    backend.make_hsaco = staticmethod(make_hsaco)
    backend.pack_metadata = pack_metadata
    backend.hash = lambda self: _originals["hash"](self) + key
