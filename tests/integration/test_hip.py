import json
import sys
from pathlib import Path

import pytest
from conftest import HERE, call

PROJECT = HERE / "hip"
LAUNCHES = {
    "scale": {
        "grid": [4],
        "block": [2],
        "args": [{"buffer": {"f32": [1, 4, 9, 16]}}, {"value": {"f32": [0.5]}}, {"value": {"u32": [3]}}],
        "expect": [{"arg": 0, "data": {"f32": [0.5, 1, 1.5, 16]}}],
    },
    "sum": {
        "grid": [256],
        "block": [128],
        "args": [{"buffer": {"i32": [0]}}],
        "expect": [{"arg": 0, "data": {"i32": [2 * sum(range(128))]}}],
    },
}


@pytest.mark.parametrize("build_type", ["Release", "Debug"])
def test_a_cmake_project_builds_through_the_launcher(prefix: Path, tmp_path: Path, build_type: str) -> None:
    settings = {
        "BUILD_TYPE": build_type,
        "HIP_COMPILER": "clang++-22",
        "HIP_COMPILER_LAUNCHER": prefix / "bin/swell-launch",
        "HIP_ARCHITECTURES": "gfx942;gfx1100",
        "HIP_COMPILER_ROCM_ROOT": PROJECT / "rocm",
        "HIP_FLAGS": f"--rocm-device-lib-path={sys.base_prefix}/lib/amdgcn/bitcode -include {PROJECT}/compat.h",
    }
    call("cmake", "-S", PROJECT, "-B", tmp_path, "-GNinja", *(f"-DCMAKE_{k}={v}" for k, v in settings.items()))
    call("cmake", "--build", tmp_path)
    call("llvm-objdump-22", "--offloading", "program", cwd=tmp_path)

    ran = set()
    for code in tmp_path.glob("program*gfx*"):
        assert "swell" in call("llvm-readelf-22", "--string-dump=.comment", code)
        symbols = call("llvm-nm-22", code).split()
        (kernel,) = (name for name in LAUNCHES if f"{name}.kd" in symbols)
        (tmp_path / "launch.json").write_text(json.dumps([{"name": kernel, "kernel": kernel, **LAUNCHES[kernel]}]))
        call(prefix / "bin/swell-run", code, "--launch", tmp_path / "launch.json")
        ran.add((kernel, code.name.rpartition("-")[2]))
    assert ran == {(kernel, processor) for kernel in LAUNCHES for processor in ("gfx942", "gfx1100")}
