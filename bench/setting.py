"""What a measurement runs on: the compilers, the modules and a folder for its files."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def call(*command: str | Path, text: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, errors="replace", check=True)


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float


def best_of(costs: list[Cost]) -> Cost:
    return Cost(*map(min, zip(*map(astuple, costs), strict=True)))


def cost_of(command: list[str], stdout: int | None = None) -> Cost:
    # A child of this process would inherit Python's own peak memory, so GNU time, which is small, measures that.
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile("w+", errors="replace") as errors:
        started = time.perf_counter()
        child = subprocess.Popen(["/usr/bin/time", "-f%M", "-o", report.name, *command], stdout=stdout, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            raise subprocess.CalledProcessError(child.returncode, command, stderr=errors.read())
        return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, int(report.read()) / 1024)


@dataclass(frozen=True)
class Compiler:
    """A program that takes llc's flags."""

    program: Path
    flags: tuple[str, ...]

    @property
    def is_llc(self) -> bool:
        return self.program.name.startswith("llc")

    def run(self, module: Path, *more: str) -> subprocess.CompletedProcess[str]:
        return call(self.program, *self.flags, *more, module)

    def cost(self, module: Path, *more: str, repeats: int = 1) -> Cost:
        """The best figures of some runs that each write an object file."""
        command = [str(self.program), *self.flags, "-filetype=obj", "-o", os.devnull, *more, str(module)]
        return best_of([cost_of(command) for _ in range(repeats)])


class OptAndLlc(Compiler):
    """llc, behind the opt that lies beside it."""

    def opt(self, module: Path, output: str) -> list[str]:
        program = self.program.with_name(self.program.name.replace("llc", "opt"))
        return [str(program), *self.flags, str(module), "-o", output]

    def run(self, module: Path, *more: str) -> subprocess.CompletedProcess[str]:
        with tempfile.NamedTemporaryFile() as optimized:
            call(*self.opt(module, optimized.name))
            return super().run(Path(optimized.name), *more)

    def cost(self, module: Path, *more: str, repeats: int = 1) -> Cost:
        with tempfile.NamedTemporaryFile() as optimized:
            opt = best_of([cost_of(self.opt(module, optimized.name)) for _ in range(repeats)])
            llc = super().cost(Path(optimized.name), *more, repeats=repeats)
        return Cost(
            opt.cpu_seconds + llc.cpu_seconds, opt.wall_seconds + llc.wall_seconds, max(opt.peak_mib, llc.peak_mib)
        )


@dataclass(frozen=True)
class Setting:
    build: Path
    processor: str
    level: str
    flags: list[str]
    optimizes: bool
    peer_program: Path
    inputs: list[Path]
    shapes: list[str]
    size: float
    repeats: int
    folder: Path

    def compiler(self, program: Path, level: str) -> Compiler:
        flags = ("-mtriple=amdgcn-amd-amdhsa", f"-mcpu={self.processor}", *self.flags, f"-O{level}")
        plain = Compiler(program, flags)
        if not self.optimizes:
            return plain
        return OptAndLlc(program, flags) if plain.is_llc else Compiler(program, (*flags, "--optimize"))

    @property
    def swell(self) -> Compiler:
        return self.compiler(self.build / "bin/swellc", self.level)

    @property
    def peer(self) -> Compiler:
        return self.compiler(self.peer_program, "3")

    def sized(self, usual: int) -> int:
        return max(2, round(usual * self.size))

    @cached_property
    def modules(self) -> list[Path]:
        """The IR among the inputs, with OpenCL compiled. NAME.gfxN.bc serves that processor alone."""
        files = [file for path in self.inputs for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
        modules = []
        for file in files:
            named = re.search(r"\.(gfx\w+)\.\w+$", file.name)
            if file.suffix == ".cl":
                modules.append(Path(tempfile.mkdtemp(dir=self.folder), f"{file.stem}.bc"))
                call(ROOT / "scripts/opencl-to-ir", file, "-o", modules[-1])
                if (launches := file.with_suffix(".json")).exists():
                    shutil.copy(launches, modules[-1].parent)
            elif file.suffix in (".ll", ".bc") and (not named or named[1] == self.processor):
                modules.append(file)
        if not modules:
            raise SystemExit(f"there is no .ll, .bc or .cl file for {self.processor} among the inputs")
        return modules

    def assemble(self, text: str) -> Path:
        """Bitcode, which lasts until the next call."""
        bitcode = self.folder / "generated.bc"
        call("llvm-as-22", "-o", bitcode, text=text)
        return bitcode
