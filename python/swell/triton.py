"""Makes Triton compile its AMD kernels with swell.

The back end's last two stages are replaced where they are defined, so a stages hook sees and wraps them as usual.
"""

import os
import warnings
from typing import Any

from ._compiling import compile
from ._errors import CompileError
from ._native import version

_REPLACED = ("make_amdgcn", "make_hsaco", "hash")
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
            )
        except CompileError as error:
            if strict:
                raise
            warnings.warn(f"swell: {error}; using LLVM's back end", FallbackWarning, stacklevel=2)
            return _originals["make_amdgcn"](source, metadata, options)
        metadata["name"] = compiled.kernels[0].name
        if knobs.amd.dump_amdgcn:
            print(compiled.assembly)
        assembly = _Assembly(compiled.assembly)
        assembly.code = compiled.code
        return assembly

    def make_hsaco(source: str, metadata: dict[str, Any], options: Any) -> Any:
        return source.code if isinstance(source, _Assembly) else _originals["make_hsaco"](source, metadata, options)

    def cache_key(self: Any) -> str:
        # With `strict` in the key, a binary that fell back to LLVM is not served to a caller who forbids that.
        return f"{_originals['hash'](self)}-swell-{version}-O{opt_level}-strict{strict:d}"

    backend.make_amdgcn = staticmethod(make_amdgcn)
    backend.make_hsaco = staticmethod(make_hsaco)
    backend.hash = cache_key
