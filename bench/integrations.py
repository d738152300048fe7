#!/usr/bin/env python3
"""Measures what users wait for, with and without swell: a cold Triton autotune sweep, and a HIP build.

It needs the environment that scripts/test-integration makes, with the swell package installed in it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import ROOT

SWEEPS = {"small tiles": ["32,32,32,4", "64,32,32,4", "64,64,32,4"]}
SWEEPS["large tiles"] = ["128,128,64,4", "256,128,64,8", "128,256,64,4", "256,256,64,8"]
HIP_PROJECT = ROOT / "tests/integration/hip"


def wall_seconds(command: list[str | Path], **environment: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | {"SWELL_STRICT": "1", **environment}, check=True)
    return time.perf_counter() - started


def triton_sweep(processor: str, tiles: list[str], with_swell: bool) -> float:
    with tempfile.TemporaryDirectory() as cache:
        command: list[str | Path] = [sys.executable, ROOT / "bench/kernels/triton_matmul.py", processor, *tiles]
        return wall_seconds(command, TRITON_CACHE_DIR=cache, SWELL_TRITON=str(int(with_swell)))


def hip_build(processor: str, source: Path, with_swell: bool) -> float:
    launcher = [Path(sys.executable).parent / "swell-launch"] if with_swell else []
    libraries = f"--rocm-device-lib-path={sys.base_prefix}/lib/amdgcn/bitcode"
    flags = ["-O3", f"--offload-arch={processor}", libraries, "-include", str(HIP_PROJECT / "compat.h")]
    with tempfile.TemporaryDirectory() as folder:
        return wall_seconds([*launcher, "clang++-22", *flags, "-c", source, "-o", Path(folder, "out.o")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mcpu", default="gfx942")
    processor = parser.parse_args().mcpu

    def print_row(name: str, llvm: float, swell: float) -> None:
        print(f"{name:32}{llvm:8.2f}{swell:9.2f}{llvm / swell:7.2f}x")

    print(f"{'wall seconds':32}{'LLVM':>8}{'swell':>9}")
    for name, tiles in SWEEPS.items():
        print_row(f"Triton, {len(tiles)} {name}", *(triton_sweep(processor, tiles, on) for on in (False, True)))
    for source in HIP_PROJECT / "sum.hip", ROOT / "bench/kernels/tiles.hip":
        print_row(f"HIP, {source.name}", *(hip_build(processor, source, on) for on in (False, True)))


if __name__ == "__main__":
    main()
