import json
import subprocess
from dataclasses import dataclass
from typing import Literal

from ._commands import find_command
from ._compiling import Libraries, as_bytes, link_flags
from ._errors import CompileError, Error

_REFUSED = 2


@dataclass(frozen=True)
class Verdict:
    """Whether a function's machine code computed what its IR does."""

    name: str
    verdict: Literal["agree", "differ", "undecided"]
    instructions: int
    report: str


def check(
    ir: str | bytes,
    mcpu: str = "",
    *,
    mtriple: str = "",
    mattr: str = "",
    opt_level: int = 2,
    optimize: bool = False,
    link: Libraries = (),
    fp_contract: Literal["fast", "on", "off"] = "on",
) -> list[Verdict]:
    """Compiles `ir`, and compares each function's code with its IR on generated inputs, as `swell-check` does."""
    flags = {"mcpu": mcpu, "mtriple": mtriple, "mattr": mattr, "fp-contract": fp_contract}
    command = [
        find_command("swell-check"),
        f"-O{opt_level}",
        f"--optimize={optimize:d}",
        *link_flags(link),
        *(f"-{name}={value}" for name, value in flags.items() if value),
    ]
    done = subprocess.run([*command, "--json", "-"], input=as_bytes(ir), capture_output=True)
    if not done.stdout:
        problem = done.stderr.decode(errors="replace").strip()
        raise CompileError(problem) if done.returncode == _REFUSED else Error(problem)
    return [
        Verdict(entry["name"], entry["verdict"], entry["instructions"], entry.get("report", ""))
        for entry in json.loads(done.stdout)
    ]
