import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from ._commands import find_command
from ._compiling import Libraries, as_bytes, link_flags
from ._errors import CompileError, Error
from ._triton_launch import TritonLaunch, is_triton_kernel

_REFUSED = 2


@dataclass(frozen=True)
class Verdict:
    """Whether a function's machine code computed what its IR does."""

    name: str
    verdict: Literal["agree", "differ", "undecided"]
    instructions: int
    report: str


def check(
    ir: str | bytes | Any,
    mcpu: str = "",
    *,
    mtriple: str = "",
    mattr: str = "",
    opt_level: int = 2,
    optimize: bool = False,
    link: Libraries = (),
    fp_contract: Literal["fast", "on", "off"] = "on",
    code: bytes | None = None,
    launch: str | PathLike[str] | None = None,
    functions: Sequence[str] = (),
    seed: int = 1,
    effort: float = 8,
    device: bool = False,
    args: Sequence[object] | None = None,
    grid: Sequence[int] = (1,),
) -> list[Verdict]:
    """Compares each function's code with its IR, as `swell-check` does: on generated inputs, or on a `launch` file.

    The code is swell's for these options, unless `code` is given. A kernel that Triton has compiled brings its own IR,
    options and code, and may be checked on `args` and a `grid` of programs, which stay as they are.
    """
    with tempfile.TemporaryDirectory() as folder:
        if is_triton_kernel(ir):
            kernel: Any = ir
            ir, code, mcpu = kernel.asm["llir"], kernel.asm["hsaco"], kernel.metadata.target.arch
            fp_contract = "fast" if kernel.metadata.enable_fp_fusion else "on"
            if args is not None:
                launch = TritonLaunch.of(kernel, args, grid).save(Path(folder))
        elif args is not None:
            raise TypeError("only a Triton kernel takes args; pass a launch file")
        flags = {"mcpu": mcpu, "mtriple": mtriple, "mattr": mattr, "fp-contract": fp_contract, "launch": launch}
        if code is not None:
            flags["code-object"] = path = Path(folder, "code.hsaco")
            path.write_bytes(code)
        command = [
            find_command("swell-check"),
            *(f"-O{opt_level}", f"--seed={seed}", f"--effort={effort}", f"--device={device:d}"),
            f"--optimize={optimize:d}",
            *link_flags(link),
            *(f"-{name}={value}" for name, value in flags.items() if value),
            *(f"--function={name}" for name in functions),
        ]
        done = subprocess.run([*command, "--json", "-"], input=as_bytes(ir), capture_output=True)
    if not done.stdout:
        problem = done.stderr.decode(errors="replace").strip()
        raise CompileError(problem) if done.returncode == _REFUSED else Error(problem)
    return [
        Verdict(entry["name"], entry["verdict"], entry["instructions"], entry.get("report", ""))
        for entry in json.loads(done.stdout)
    ]
