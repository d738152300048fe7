"""What users wait for, with and without swell. It needs the Python environment of scripts/test-integration.

SWELL_OPTIMIZE=0 in the environment leaves LLVM's optimiser in place, and SWELL_OVERLAP=0 has the launcher run one job
at a time.
"""

import math
import os
import sys
import tempfile
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from pathlib import Path

from setting import ROOT, Cost, Setting, best_of, call, cost_of
from table import Table

# Rows, columns, depth and warps of a matmul's tile.
SWEEPS = {
    "small": ["32,32,32,4", "64,32,32,4", "32,64,32,4", "64,64,32,4"],
    "large": ["128,128,64,4", "256,128,64,8", "128,256,64,4", "256,256,64,8"],
}
# As many as an autotuner tries, over which Python's and Triton's start-up is spread.
LONG_SWEEP = [f"{m},{n},{k},{warps}" for m in (128, 256) for n in (128, 256) for k in (32, 64) for warps in (4, 8)]
HIP_PROJECT = ROOT / "tests/integration/hip"
KERNELS = ROOT / "bench/kernels"
HIP_SOURCES = [KERNELS / "saxpy.hip", HIP_PROJECT / "sum.hip", KERNELS / "tiles.hip"]  # the largest last
LIBRARY_SOURCE = ROOT / "bench/libraries/rocprim_sort.hip"


class Way(Enum):
    """Of doing a job. The front end alone does the part that swell cannot shorten."""

    LLVM = auto()
    SWELL = auto()
    FRONT_END = auto()


def device_libraries() -> str:
    return os.environ.get("HIP_DEVICE_LIB_PATH", f"{sys.base_prefix}/lib/amdgcn/bitcode")


def strict_cost(*command: str | Path) -> Cost:
    return cost_of(["env", "SWELL_STRICT=1", *map(str, command)])


def compare(setting: Setting, jobs: dict[str, Callable[[Way], Cost]]) -> None:
    columns = {"LLVM s": "{:.2f}", "swell s": "{:.2f}", "speed": "{:.2f}x", "front end": "{:.0%}", "limit": "{:.2f}x"}
    table = Table("wall time", columns | {"in CPU time": "{:.2f}x", "its limit": "{:.2f}x"})
    for name, job in jobs.items():
        # The ways take turns, so that a change in the machine's load meets them all.
        rounds = [[job(way) for way in Way] for _ in range(setting.repeats)]
        llvm, swell, front = (best_of(list(costs)) for costs in zip(*rounds, strict=True))
        walls = llvm.wall_seconds, swell.wall_seconds, llvm.wall_seconds / swell.wall_seconds
        limits = front.cpu_seconds / llvm.cpu_seconds, llvm.wall_seconds / front.wall_seconds
        table.add(name, *walls, *limits, *(llvm.cpu_seconds / cost.cpu_seconds for cost in (swell, front)))


def report_triton(setting: Setting) -> None:
    """a cold Triton autotune sweep, with and without swell"""
    call(sys.executable, "-c", "import swell, triton")

    def sweep(tiles: list[str], way: Way) -> Cost:
        cache = Path(tempfile.mkdtemp(dir=setting.folder))
        variables = f"TRITON_CACHE_DIR={cache}", f"SWELL_TRITON={way is Way.SWELL:d}"
        scripts = [KERNELS / "triton_front_end.py"] * (way is Way.FRONT_END) + [KERNELS / "triton_matmul.py"]
        cost = strict_cost(*variables, sys.executable, *scripts, setting.processor, *tiles)
        if way is Way.SWELL and sum(b"swell " in code.read_bytes() for code in cache.rglob("*.hsaco")) != len(tiles):
            raise SystemExit("SWELL_TRITON had no effect: install the package with pip")
        return cost

    sweeps = [(name, tiles[: round(len(tiles) * setting.size)]) for name, tiles in SWEEPS.items()]
    sweeps += [("large", LONG_SWEEP)] * (setting.size >= 1)
    compare(setting, {f"{len(tiles)} {name} tiles": partial(sweep, tiles) for name, tiles in sweeps})


def report_hip(setting: Setting) -> None:
    """compiling a HIP file, with and without swell"""
    flags = ["-O3", f"--offload-arch={setting.processor}", f"--rocm-device-lib-path={device_libraries()}"]
    flags += ["-include", str(HIP_PROJECT / "compat.h"), "-c", "-o", str(setting.folder / "out.o")]

    def build(source: Path, way: Way) -> Cost:
        launcher = [setting.build / "bin/swell-launch"] if way is Way.SWELL else []
        command: list[str | Path] = [*launcher, "clang++-22", *flags, source]
        if way is not Way.FRONT_END:
            return strict_cost(*command)
        device = strict_cost(*command, "--offload-device-only", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
        host = strict_cost(*command, "--offload-host-only")
        walls = device.wall_seconds, host.wall_seconds
        overlaps = os.environ.get("SWELL_OVERLAP") != "0"
        return Cost(device.cpu_seconds + host.cpu_seconds, max(walls) if overlaps else sum(walls), device.peak_mib)

    sources = HIP_SOURCES[-math.ceil(len(HIP_SOURCES) * setting.size) :] + [LIBRARY_SOURCE] * (setting.size >= 1)
    compare(setting, {source.name: partial(build, source) for source in sources})
