import json
from dataclasses import dataclass, field
from typing import Literal

from . import _native
from ._errors import CompileError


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


@dataclass(frozen=True)
class Compiled:
    """A compiled module. `assembly` is empty unless it was asked for."""

    code: bytes = field(repr=False)
    assembly: str = field(repr=False)
    kernels: list[KernelReport]


def as_bytes(ir: str | bytes) -> bytes:
    return ir.encode() if isinstance(ir, str) else bytes(ir)


def compile(
    ir: str | bytes,
    mcpu: str = "",
    *,
    mtriple: str = "",
    mattr: str = "",
    opt_level: int = 2,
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
        "fp-contract": fp_contract,
        "filetype": filetype,
        "assembly": str(int(assembly)),
        "threads": str(threads),
    }
    if dynamic_lds is not None:
        settings["dynamic-lds"] = str(dynamic_lds)
    try:
        code, text, reports = _native.compile(as_bytes(ir), settings)
    except _native.Error as error:
        raise CompileError(str(error)) from None
    return Compiled(code, text.decode(errors="replace"), [KernelReport(**report) for report in json.loads(reports)])
