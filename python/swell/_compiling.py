import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._commands import find_command
from ._errors import CompileError

Libraries = Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class KernelReport:
    """What a kernel takes from the hardware, as `swellc --report` gives it."""

    name: str
    sgprs: int
    vgprs: int
    agprs: int
    lds_bytes: int
    dynamic_lds_bytes: int | None
    scratch_bytes: int
    dynamic_stack: bool
    spilled_sgprs: int
    spilled_vgprs: int
    code_bytes: int
    occupancy: int | None
    max_occupancy: int
    limited_by: str
    registers_to_save: int
    peak_lines: list[str]
    loops: list[dict[str, Any]]


@dataclass(frozen=True)
class Compiled:
    """A compiled module. `assembly` is empty unless it was asked for."""

    code: bytes = field(repr=False)
    assembly: str = field(repr=False)
    kernels: list[KernelReport]


def as_bytes(ir: str | bytes) -> bytes:
    return ir.encode() if isinstance(ir, str) else bytes(ir)


def link_flags(libraries: Libraries) -> list[str]:
    return [f"--link={os.fspath(library)}" for library in libraries]


def _run_swellc(ir: bytes, settings: dict[str, str], link: Libraries) -> tuple[bytes, bytes]:
    """Returns the output and the reports."""
    flags = [
        f"-{name}={value}" for name, value in settings.items() if value and name not in ("O", "threads", "assembly")
    ]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        flags += [f"-O{settings['O']}", f"-j{settings['threads']}", "--report=json", f"-o={output}", *link_flags(link)]
        done = subprocess.run([find_command("swellc"), *flags], input=ir, capture_output=True)
        if not output.exists():
            problem = done.stderr.decode(errors="backslashreplace").strip().rpartition("swellc: error: ")[2]
            raise CompileError(problem.removeprefix("<stdin>: ") or f"swellc ended with status {done.returncode}")
        return output.read_bytes(), done.stdout


def _compile_apart(ir: bytes, settings: dict[str, str], link: Libraries) -> tuple[bytes, bytes, str]:
    """Damaged bitcode can crash LLVM's reader, so it is read in another process. A fork would upset NumPy's threads."""
    code, reports = _run_swellc(ir, settings, link)
    text = _run_swellc(ir, settings | {"filetype": "asm"}, link)[0] if settings["assembly"] == "1" else b""
    return code, text, reports.decode()


def compile(
    ir: str | bytes,
    mcpu: str = "",
    *,
    mtriple: str = "",
    mattr: str = "",
    opt_level: int = 2,
    optimize: bool = False,
    link: Libraries = (),
    fp_contract: Literal["fast", "on", "off"] = "on",
    filetype: Literal["hsaco", "obj"] = "hsaco",
    assembly: bool = False,
    threads: int = 1,
    dynamic_lds: int | None = None,
) -> Compiled:
    """Compiles LLVM IR, as text or bitcode, without holding the GIL. The options are those of `swellc`."""
    settings = {
        "mcpu": mcpu,
        "mtriple": mtriple,
        "mattr": mattr,
        "O": str(opt_level),
        "optimize": str(int(optimize)),
        "fp-contract": fp_contract,
        "filetype": filetype,
        "assembly": str(int(assembly)),
        "threads": str(threads),
    }
    if dynamic_lds is not None:
        settings["dynamic-lds"] = str(dynamic_lds)
    ir = as_bytes(ir)
    try:
        is_apart = link or _native.is_bitcode(ir)
        code, text, reports = _compile_apart(ir, settings, link) if is_apart else _native.compile(ir, settings)
    except _native.Error as error:
        raise CompileError(str(error)) from None
    return Compiled(code, text.decode(errors="replace"), [KernelReport(**report) for report in json.loads(reports)])
