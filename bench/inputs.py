"""Makes the modules that the README's figures are measured on, from Debian's packages and with Triton.

It needs the Python environment of scripts/figures. The packages are only unpacked, and none of their programs is run.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from integrations import HIP_PROJECT, device_libraries
from setting import ROOT, Setting, call

PROCESSORS = CDNA, RDNA = "gfx942", "gfx1100"
PACKAGES = ("libclblast1", "hashcat-data", "darktable", "python3-silx")
OPENCL = ["-x", "cl", "-cl-std=CL1.2", "-target", "amdgcn-amd-amdhsa"]
HIP = ["-x", "hip", "-std=c++17", "--offload-device-only", "-include", str(HIP_PROJECT / "compat.h")]
# What hashcat defines for a dictionary attack on an AMD GPU.
HASHCAT = (
    "KERNEL_STATIC INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=1 DEVICE_TYPE=4 LOCAL_MEM_TYPE=1 VECT_SIZE=1 "
    "DGST_R0=0 DGST_R1=1 DGST_R2=2 DGST_R3=3 DGST_ELEM=8 ATTACK_KERN=0 ATTACK_MODE=0 FIXED_LOCAL_SIZE=8"
)
GEMM_TILE = "MWG=64 NWG=64 KWG=32 MDIMC=8 NDIMC=8 MDIMA=8 NDIMB=8 KWI=2 VWM=4 VWN=4 SA=1 SB=1"
DIRECT_TILE = "WGD=32 MDIMCD=8 NDIMCD=8 MDIMAD=8 NDIMBD=8 KWID=2 VWMD=2 VWND=2"
INVERSE_TILE = "INTERNAL_BLOCK_SIZE=16 LOCALPAD=0 TMMWGSX=4 TMMWGSY=4"


@dataclass(frozen=True)
class Suite:
    folder: str
    title: str
    optimizes: bool

    def flags(self, processor: str) -> list[str]:
        """What the front end passes to its back end."""
        if not self.folder.endswith("triton"):
            return []
        return ["-fp-contract=fast", *["-mattr=-real-true16"] * processor.startswith("gfx11")]


SUITES = [
    Suite("programs", "OpenCL and HIP programs", optimizes=False),
    Suite("triton", "Triton kernels", optimizes=False),
    Suite("raw-programs", "OpenCL and HIP programs, --optimize", optimizes=True),
    Suite("raw-triton", "Triton kernels, --optimize", optimizes=True),
]

# Takes the folder of the unpacked packages, and gives the text of a program.
Source = Callable[[Path], str]


@dataclass(frozen=True)
class Program:
    name: str
    processor: str
    source: Source
    macros: str = ""
    is_hip: bool = False


def file(path: str | Path) -> Source:
    return lambda packages: f'#include "{packages / path}"\n'


def clblast(*phrases: str) -> Source:
    """CLBlast keeps its kernels as strings in its library. This joins the shortest that holds each phrase."""

    def source(packages: Path) -> str:
        strings = next(packages.rglob("libclblast.so.1")).read_bytes().decode("latin-1").split("\0")
        holding = ([text for text in strings if phrase in text] for phrase in ("#ifndef PRECISION", *phrases))
        return "".join(min(texts, key=len) for texts in holding)

    return source


HASHCAT_KERNELS = [
    ("md5", RDNA, "m00000_a3-optimized"),
    ("phpass", CDNA, "m00400-optimized"),
    ("sha256", RDNA, "m01400_a1-optimized"),
    ("descrypt", CDNA, "m01500_a1-pure"),
    ("sha512", RDNA, "m01700_a1-optimized"),
    ("bcrypt", CDNA, "m03200-pure"),
    ("whirlpool", CDNA, "m06100_a1-optimized"),
    ("keccak", CDNA, "m17800_a3-optimized"),
]
DARKTABLE_KERNELS = (
    "basic blendop channelmixer demosaic_markesteijn demosaic_ppg demosaic_rcd denoiseprofile diffuse extended filmic"
)
GEMM = clblast("#ifndef GEMMK", "void XgemmUpper(")
DIRECT_GEMM = clblast("void XgemmDirectNN(")
INVERSE = clblast("void InvertDiagonalBlock(", "void TripleMatMul16Part1Lower(")
# darktable reads images, which CDNA cannot, and Debian's rocPRIM is older than RDNA 3.
PROGRAMS = [
    Program("clblast-sgemm", CDNA, GEMM, f"PRECISION=32 {GEMM_TILE}"),
    Program("clblast-hsyrk", RDNA, GEMM, f"PRECISION=16 ROUTINE_SYRK {GEMM_TILE}"),
    Program("clblast-zherk", CDNA, GEMM, "PRECISION=6464 ROUTINE_HERK MWG=32 NWG=32 KWG=16 SA=1 SB=1"),
    Program("clblast-sgemm-direct", RDNA, DIRECT_GEMM, f"PRECISION=32 {DIRECT_TILE}"),
    Program("clblast-dgemm-direct", CDNA, DIRECT_GEMM, f"PRECISION=64 {DIRECT_TILE}"),
    Program("clblast-cgemv", CDNA, clblast("void XgemvFastRot("), "PRECISION=3232"),
    Program("clblast-dtrsm", CDNA, INVERSE, f"PRECISION=64 ROUTINE_INVERT {INVERSE_TILE}"),
    *(
        Program(f"hashcat-{name}", processor, file(f"usr/share/hashcat/OpenCL/{kernel}.cl"), HASHCAT)
        for name, processor, kernel in HASHCAT_KERNELS
    ),
    *(
        Program(f"darktable-{name}", RDNA, file(f"usr/share/darktable/kernels/{name}.cl"))
        for name in DARKTABLE_KERNELS.split()
    ),
    Program("silx-bitonic", CDNA, file("usr/lib/python3/dist-packages/silx/resources/opencl/bitonic.cl")),
    *(
        Program(name, CDNA, file(ROOT / f"bench/libraries/{name}.hip"), is_hip=True)
        for name in ("rocprim_scan", "rocprim_sort", "rocrand")
    ),
]


def unpack_packages(folder: Path) -> None:
    subprocess.run(["apt-get", "download", "-qq", *PACKAGES], cwd=folder, capture_output=True, text=True, check=True)
    for package in folder.glob("*.deb"):
        call("dpkg-deb", "--extract", package, folder)


def make_program(program: Program, packages: Path, folder: Path) -> None:
    raw, optimized = (
        folder / suite / f"{program.name}.{program.processor}.bc" for suite in ("raw-programs", "programs")
    )
    flags = [*HIP, f"--offload-arch={program.processor}"] if program.is_hip else [*OPENCL, f"-mcpu={program.processor}"]
    flags += [f"--rocm-device-lib-path={device_libraries()}", *(f"-D{macro}" for macro in program.macros.split())]
    flags += ["-O3", "-Xclang", "-disable-llvm-passes", "-w", "-emit-llvm", "-S"]
    text = call("clang-22", *flags, "-", "-o", "-", text=program.source(packages)).stdout
    # As in a ROCm build, only the kernels are visible, so a function that has been inlined is not compiled again.
    kernels = ",".join(re.findall(r"^define .*amdgpu_kernel void @(\w+)", text, re.M))
    call("opt-22", "-passes=internalize,globaldce", f"-internalize-public-api-list={kernels}", "-o", raw, text=text)
    call("opt-22", "-O3", raw, "-o", optimized)


def make_triton_kernels(folder: Path) -> None:
    script = ROOT / "bench/kernels/triton_modules.py"
    call(sys.executable, "-B", script, folder / "raw-triton", folder / "triton", *PROCESSORS)


def list_arguments(folder: Path) -> None:
    """Writes a line of swellc's arguments for each module. Since it comes last, it shows that the folder is whole."""
    lines = []
    for suite, processor in product(SUITES, PROCESSORS):
        flags = " ".join([f"-mcpu={processor}", *suite.flags(processor), *["--optimize"] * suite.optimizes])
        lines += [f"{flags} {path.relative_to(folder)}\n" for path in folder.glob(f"{suite.folder}/*.{processor}.*")]
    (folder / "arguments.txt").write_text("".join(sorted(lines)))
    print(f"{len(lines)} modules are in {folder}")


def make_inputs(setting: Setting) -> None:
    """makes the modules for `figures` in BUILD/inputs, and lists each with its flags in arguments.txt there"""
    folder = setting.build / "inputs"
    shutil.rmtree(folder, ignore_errors=True)
    for suite in SUITES:
        (folder / suite.folder).mkdir(parents=True)
    unpack_packages(setting.folder)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(make_triton_kernels, folder)]
        jobs += [pool.submit(make_program, program, setting.folder, folder) for program in PROGRAMS]
    for job in jobs:
        job.result()
    list_arguments(folder)
