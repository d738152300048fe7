"""Compiles LLVM IR for AMD GPUs, runs the code on the CPU, and checks it against the IR."""

from . import triton
from ._checking import Verdict, check
from ._compiling import Compiled, KernelReport, compile
from ._errors import CompileError, Error, RunError
from ._native import build_id
from ._native import version as __version__
from ._running import Local, run
from ._switches import Switches

__all__ = [
    "CompileError",
    "Compiled",
    "Error",
    "KernelReport",
    "Local",
    "RunError",
    "Switches",
    "Verdict",
    "__version__",
    "build_id",
    "check",
    "compile",
    "run",
    "triton",
]
