"""Builds HIP and OpenMP programs in each way that clang has, and runs the kernels that come out."""

import itertools
import json
import os
import sys
from pathlib import Path

import pytest
from conftest import HERE, call

PROJECT = HERE / "hip"
PROCESSORS = ("gfx942", "gfx1100")
LLVM = Path("/usr/lib/llvm-22/bin")
LIBRARIES = os.environ.get("HIP_DEVICE_LIB_PATH", f"{sys.base_prefix}/lib/amdgcn/bitcode")
HIP_FLAGS = [f"--rocm-device-lib-path={LIBRARIES}", "-include", str(PROJECT / "compat.h")]
# conda-forge's clang comes without a linker or a bundler, and is set up for conda's own system headers.
FILLED_IN = ["--no-default-config", "--sysroot=/", f"-B{LLVM}", "--rocm-path=/usr"]
CLANGS = {22: [str(LLVM / "clang++")], 23: [f"{os.environ['SWELL_TEST_CLANG23']}/bin/clang++", *FILLED_IN]}
LAUNCHES = {
    "scale": {
        "grid": [4],
        "block": [2],
        "args": [{"buffer": {"f32": [1, 4, 9, 16]}}, {"value": {"f32": [0.5]}}, {"value": {"u32": [3]}}],
        "expect": [{"arg": 0, "data": {"f32": [0.5, 1, 1.5, 8]}}],
    },
    "sum": {
        "grid": [256],
        "block": [128],
        "args": [{"buffer": {"i32": [0]}}],
        "expect": [{"arg": 0, "data": {"i32": [2 * sum(range(128))]}}],
    },
    "vote": {
        "grid": [128],
        "block": [128],
        "args": [{"buffer": {"i32": [0] * 128}}, {"value": {"u64": [0]}}],
        "expect": [{"arg": 0, "data": {"i32": [1] * 128}}],
    },
    "answer": {
        "grid": [1],
        "block": [1],
        "args": [{"buffer": {"f32": [10]}}],
        "expect": [{"arg": 0, "data": {"f32": [1]}}],
    },
}
# It needs no headers, which take most of a compile's time.
BARE_SOURCE = """
extern "C" int hipLaunchKernel(const void*, struct dim3, struct dim3, void**, unsigned long, void*);
struct dim3 { unsigned x, y, z; };
extern "C" __attribute__((global)) void answer(float* data) { *data *= 0.1f; }
"""


def code_objects(program: Path) -> list[Path]:
    call(LLVM / "llvm-objdump", "--offloading", program.name, cwd=program.parent)
    return list(program.parent.glob(f"{program.name}.*gfx*"))


def run_kernels(prefix: Path, code: Path) -> list[str]:
    """Checks that swell made `code`, and runs and names the kernels in it."""
    assert "swell" in call(LLVM / "llvm-readelf", "--string-dump=.comment", code)
    symbols = call(LLVM / "llvm-nm", code).split()
    kernels = [name for name in LAUNCHES if f"{name}.kd" in symbols]
    launches = code.parent / "launches.json"
    launches.write_text(json.dumps([{"name": name, "kernel": name, **LAUNCHES[name]} for name in kernels]))
    call(prefix / "bin/swell-run", code, "--launch", launches)
    return kernels


@pytest.fixture(scope="module", params=CLANGS)
def project(request: pytest.FixtureRequest, prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The build folder of the CMake project, for one clang."""
    folder = tmp_path_factory.mktemp("project")
    compiler, *flags = CLANGS[request.param]
    settings = {
        "TOOLCHAIN_FILE": prefix / "share/swell/toolchain.cmake",
        "BUILD_TYPE": "Release",
        "HIP_COMPILER": compiler,
        "HIP_ARCHITECTURES": ";".join(PROCESSORS),
        "HIP_COMPILER_ROCM_ROOT": PROJECT / "rocm",
        "HIP_FLAGS": " ".join(flags + HIP_FLAGS),
    }
    call("cmake", "-S", PROJECT, "-B", folder, "-GNinja", *(f"-DCMAKE_{k}={v}" for k, v in settings.items()))
    return folder


@pytest.mark.parametrize("program", ["default", "debug", "unoptimized", "relocatable"])
def test_a_cmake_project_builds_through_the_launcher(prefix: Path, project: Path, program: str) -> None:
    call("cmake", "--build", project, "--target", program)
    ran = set()
    for code in code_objects(project / program):
        ran |= {(kernel, code.name.rpartition("-")[2]) for kernel in run_kernels(prefix, code)}
        if program in ("debug", "unoptimized"):
            call(LLVM / "llvm-dwarfdump", "--verify", code)
            assert "DW_TAG_formal_parameter" in call(LLVM / "llvm-dwarfdump", code)
    assert ran == {(kernel, processor) for kernel in ("scale", "sum", "vote") for processor in PROCESSORS}


MODES = [
    "--offload-new-driver",
    "--no-offload-new-driver",
    "--no-offload-new-driver -foffload-lto",
    "--offload-new-driver -foffload-lto=thin",
    "--offload-new-driver -fgpu-rdc",
    "--no-offload-new-driver -fgpu-rdc -save-temps",
    "--offload-new-driver -save-temps",
    "--no-offload-new-driver -save-temps",
    "--offload-compress",
    "-mcode-object-version=4",
]
# clang 23's needs a runtime for the device, which conda-forge lacks.
COVERAGE = (22, "-Xarch_device -fprofile-instr-generate -Xarch_device -fcoverage-mapping")


@pytest.mark.parametrize(("clang", "mode"), [*itertools.product(CLANGS, MODES), COVERAGE])
def test_each_way_of_building(prefix: Path, tmp_path: Path, clang: int, mode: str) -> None:
    (tmp_path / "answer.hip").write_text(BARE_SOURCE)
    flags = ["-nogpuinc", "-nogpulib", "-no-hip-rt", "-O2", "--offload-arch=gfx942:xnack-", "-fPIC", "-shared"]
    call(prefix / "bin/swell-launch", *CLANGS[clang], *flags, *mode.split(), "answer.hip", "-o", "out.so", cwd=tmp_path)
    # llvm-objdump would leave a compressed bundle compressed.
    bundle, code = tmp_path / "bundle", tmp_path / "code"
    call(LLVM / "llvm-objcopy", f"--dump-section=.hip_fatbin={bundle}", tmp_path / "out.so")
    target = "--targets=hipv4-amdgcn-amd-amdhsa--gfx942:xnack-"
    call(LLVM / "clang-offload-bundler", "--unbundle", "--type=o", target, f"--input={bundle}", f"--output={code}")
    assert run_kernels(prefix, code) == ["answer"]
    assert "xnack-" in call(LLVM / "llvm-readelf", "--file-header", code)


def test_hipcc_is_a_compiler_too(prefix: Path, tmp_path: Path) -> None:
    # Debian's hipcc looks for these names, in HIP_CLANG_PATH only if HIP_ROCCLR_HOME has no clang.
    for name in "clang-15", "clang++-15":
        (tmp_path / name).symlink_to(LLVM / name.removesuffix("-15"))
    command = [prefix / "bin/swell-launch", "hipcc", "--offload-arch=gfx942", *HIP_FLAGS, "-c", PROJECT / "scale.hip"]
    call(
        *command,
        cwd=tmp_path,
        HIP_CLANG_PATH=str(tmp_path),
        HIP_ROCCLR_HOME=str(tmp_path),
        HIP_DEVICE_LIB_PATH=LIBRARIES,
    )
    (code,) = code_objects(tmp_path / "scale.o")
    assert run_kernels(prefix, code) == ["scale"]


@pytest.mark.parametrize("clang", CLANGS)
def test_openmp_offload(prefix: Path, tmp_path: Path, clang: int) -> None:
    """Neither Debian nor conda-forge has the device's OpenMP runtime, and a bare kernel needs none."""
    directive = "#pragma omp target teams ompx_bare num_teams(1) thread_limit(1) is_device_ptr(data)"
    (tmp_path / "answer.cpp").write_text(f"void answer(float* data) {{\n{directive}\n*data *= 0.1f;\n}}")
    flags = ["-fopenmp", "--offload-arch=gfx942", "-nogpulib", "-O2", "-fPIC", "-shared", "-nostdlib", "-save-temps"]
    call(prefix / "bin/swell-launch", *CLANGS[clang], *flags, "answer.cpp", "-o", "out.so", cwd=tmp_path)
    (code,) = tmp_path.glob("out.so*gfx942*.img")
    assert "swell" in call(LLVM / "llvm-readelf", "--string-dump=.comment", code)
    assert "__omp_offloading" in call(LLVM / "llvm-nm", code)


@pytest.mark.parametrize("flags", ["-O2", "-O2 -g -fgpu-flush-denormals-to-zero", "-O0"])
def test_text_and_bitcode_of_clang_23_agree(prefix: Path, tmp_path: Path, flags: str) -> None:
    compile_ir = [*CLANGS[23], "-Wno-unused-command-line-argument", "--offload-arch=gfx942", "--offload-device-only"]
    call(*compile_ir, *HIP_FLAGS, *flags.split(), "-c", "-emit-llvm", PROJECT / "scale.hip", "-o", tmp_path / "ir.bc")
    call(*CLANGS[23][:1], "-cc1", "-triple", "amdgcn-amd-amdhsa", "-emit-llvm", "ir.bc", "-o", "ir.ll", cwd=tmp_path)
    text, bitcode = (call(prefix / "bin/swellc", tmp_path / name, "-o", "-") for name in ("ir.ll", "ir.bc"))
    assert text == bitcode
    assert f".amdhsa_float_denorm_mode_32 {0 if 'flush' in flags else 3}" in text
    call(prefix / "bin/swell-check", tmp_path / "ir.bc", "--function=scale")
