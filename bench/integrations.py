"""What users wait for, with and without swell. It needs the Python environment of scripts/test-integration.

SWELL_OPTIMIZE=0 in the environment leaves LLVM's optimiser in place.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from setting import ROOT, Cost, Setting, best_of, call, cost_of
from table import Table

# Rows, columns, depth and warps of a matmul's tile.
SWEEPS = {
    "small": ["32,32,32,4", "64,32,32,4", "32,64,32,4", "64,64,32,4"],
    "large": ["128,128,64,4", "256,128,64,8", "128,256,64,4", "256,256,64,8"],
}
HIP_PROJECT = ROOT / "tests/integration/hip"
HIP_SOURCES = {"small": HIP_PROJECT / "sum.hip", "large": ROOT / "bench/kernels/tiles.hip"}


def device_libraries() -> str:
    return os.environ.get("HIP_DEVICE_LIB_PATH", f"{sys.base_prefix}/lib/amdgcn/bitcode")


def strict_cost(*command: str | Path) -> Cost:
    return cost_of(["env", "SWELL_STRICT=1", *map(str, command)])


def compare(setting: Setting, jobs: dict[str, Callable[[bool], Cost]]) -> None:
    """Each job takes whether to use swell."""
    columns = {"LLVM s": "{:.2f}", "swell s": "{:.2f}", "speed": "{:.2f}x"}
    table = Table("wall time, then CPU time", columns | {f"CPU {heading}": form for heading, form in columns.items()})
    for name, job in jobs.items():
        llvm, swell = (best_of([job(with_swell) for _ in range(setting.repeats)]) for with_swell in (False, True))
        walls = llvm.wall_seconds, swell.wall_seconds, llvm.wall_seconds / swell.wall_seconds
        table.add(name, *walls, llvm.cpu_seconds, swell.cpu_seconds, llvm.cpu_seconds / swell.cpu_seconds)


def report_triton(setting: Setting) -> None:
    """a cold Triton autotune sweep, with and without swell"""
    call(sys.executable, "-c", "import swell, triton")

    def sweep(tiles: list[str], with_swell: bool) -> Cost:
        variables = f"TRITON_CACHE_DIR={tempfile.mkdtemp(dir=setting.folder)}", f"SWELL_TRITON={with_swell:d}"
        script = ROOT / "bench/kernels/triton_matmul.py"
        return strict_cost(*variables, sys.executable, script, setting.processor, *tiles)

    sweeps = {name: tiles[: round(len(tiles) * setting.size)] for name, tiles in SWEEPS.items()}
    compare(setting, {f"{len(tiles)} {name} tiles": partial(sweep, tiles) for name, tiles in sweeps.items()})


def report_hip(setting: Setting) -> None:
    """compiling a HIP file, with and without swell"""
    flags = ["-O3", f"--offload-arch={setting.processor}", f"--rocm-device-lib-path={device_libraries()}"]
    flags += ["-include", str(HIP_PROJECT / "compat.h"), "-c", "-o", str(setting.folder / "out.o")]

    def build(source: Path, with_swell: bool) -> Cost:
        launcher = [setting.build / "bin/swell-launch"] if with_swell else []
        return strict_cost(*launcher, "clang++-22", *flags, source)

    compare(setting, {f"{name}: {source.name}": partial(build, source) for name, source in HIP_SOURCES.items()})
