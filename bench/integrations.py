"""What users wait for, with and without swell. It needs the Python environment of scripts/test-integration."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from setting import ROOT, Setting, call
from table import Table

# Rows, columns, depth and warps of a matmul's tile.
SWEEPS = {
    "small": ["32,32,32,4", "64,32,32,4", "32,64,32,4", "64,64,32,4"],
    "large": ["128,128,64,4", "256,128,64,8", "128,256,64,4", "256,256,64,8"],
}
HIP_PROJECT = ROOT / "tests/integration/hip"
HIP_SOURCES = {"small": HIP_PROJECT / "sum.hip", "large": ROOT / "bench/kernels/tiles.hip"}


def wall_seconds(*command: str | Path) -> float:
    started = time.perf_counter()
    call("env", "SWELL_STRICT=1", *command)
    return time.perf_counter() - started


def compare(setting: Setting, jobs: dict[str, Callable[[bool], float]]) -> None:
    """Each job takes whether to use swell."""
    table = Table("wall seconds", {"LLVM": "{:.2f}", "swell": "{:.2f}", "speed": "{:.2f}x"})
    for name, job in jobs.items():
        llvm, swell = (min(job(with_swell) for _ in range(setting.repeats)) for with_swell in (False, True))
        table.add(name, llvm, swell, llvm / swell)


def report_triton(setting: Setting) -> None:
    """a cold Triton autotune sweep, with and without swell"""
    call(sys.executable, "-c", "import swell, triton")

    def sweep(tiles: list[str], with_swell: bool) -> float:
        variables = f"TRITON_CACHE_DIR={tempfile.mkdtemp(dir=setting.folder)}", f"SWELL_TRITON={with_swell:d}"
        script = ROOT / "bench/kernels/triton_matmul.py"
        return wall_seconds(*variables, sys.executable, script, setting.processor, *tiles)

    sweeps = {name: tiles[: round(len(tiles) * setting.size)] for name, tiles in SWEEPS.items()}
    compare(setting, {f"{len(tiles)} {name} tiles": partial(sweep, tiles) for name, tiles in sweeps.items()})


def report_hip(setting: Setting) -> None:
    """compiling a HIP file, with and without swell"""
    libraries = os.environ.get("HIP_DEVICE_LIB_PATH", f"{sys.base_prefix}/lib/amdgcn/bitcode")
    flags = ["-O3", f"--offload-arch={setting.processor}", f"--rocm-device-lib-path={libraries}"]
    flags += ["-include", str(HIP_PROJECT / "compat.h"), "-c", "-o", str(setting.folder / "out.o")]

    def build(source: Path, with_swell: bool) -> float:
        launcher = [setting.build / "bin/swell-launch"] if with_swell else []
        return wall_seconds(*launcher, "clang++-22", *flags, source)

    compare(setting, {f"{name}: {source.name}": partial(build, source) for name, source in HIP_SOURCES.items()})
