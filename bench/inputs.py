"""The modules to measure on, and the compilers to measure."""

import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Compiler:
    """A program that takes llc's flags."""

    program: str
    flags: tuple[str, ...]

    def command(self, module: Path, *more: str) -> list[str]:
        return [self.program, *self.flags, *more, str(module)]

    def run(self, module: Path, *more: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(self.command(module, *more), capture_output=True, text=True, check=True)

    def cost(self, module: Path, *more: str, repeats: int = 1) -> Cost:
        """The cheapest of some runs that each write an object file."""
        command = self.command(module, "-filetype=obj", "-o", "/dev/null", *more)
        return min((cost_of(command) for _ in range(repeats)), key=lambda cost: cost.wall_seconds)


def cost_of(command: list[str]) -> Cost:
    # A child of this process would inherit Python's own peak memory, so GNU time, which is small, measures that.
    with tempfile.NamedTemporaryFile("r") as report:
        started = time.perf_counter()
        child = subprocess.Popen(["/usr/bin/time", "-f%M", "-o", report.name, *command], stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, int(report.read()) / 1024)


def find_modules(paths: list[Path], processor: str, folder: Path) -> list[Path]:
    """The IR under `paths`, with OpenCL compiled into `folder`. NAME.gfxN.bc serves that processor alone."""
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    modules = []
    for file in files:
        named = re.search(r"\.(gfx\w+)\.\w+$", file.name)
        if file.suffix == ".cl":
            modules.append(folder / f"{file.stem}.bc")
            subprocess.run([ROOT / "scripts/opencl-to-ir", file, "-o", modules[-1]], check=True)
        elif file.suffix in (".ll", ".bc") and (not named or named[1] == processor):
            modules.append(file)
    return modules
