"""Real HIP code through the launcher. It needs the compilers and the device libraries of scripts/test-integration."""

import os
import subprocess
from pathlib import Path

from integrations import HIP_PROJECT, device_libraries, strict_cost
from setting import ROOT, Setting
from table import Table

LLVM = "/usr/lib/llvm-22/bin"
CLANG23 = Path(os.environ.get("SWELL_TEST_CLANG23", ROOT / "build/clang23"))
CLANGS = {
    "clang 22": [f"{LLVM}/clang++"],
    "clang 23": [f"{CLANG23}/bin/clang++", "--no-default-config", "--sysroot=/", f"-B{LLVM}", "--rocm-path=/usr"],
}
# It has no kernels, and needs all of hipBLAS.
GGML_HOST_CODE = "ggml-cuda.cu"


def library_sources(setting: Setting) -> dict[Path, list[str]]:
    """Debian 12 has no rocThrust, so that may be among the inputs."""
    folders = [path for path in [*setting.inputs, Path("/usr/include")] if (path / "thrust/reduce.h").exists()]
    flags = [
        "-include",
        str(HIP_PROJECT / "compat.h"),
        *(f"-isystem{path}" for path in folders[:1] if path in setting.inputs),
    ]
    if setting.processor.startswith(("gfx11", "gfx12")):  # which Debian's rocPRIM takes for gfx9
        flags += ["-DROCPRIM_DISABLE_DPP", "-DROCPRIM_DETAIL_USE_DPP=false"]
    if not folders:
        print("rocThrust is left out: give the folder that holds thrust/")
    return {path: flags for path in sorted(ROOT.glob("bench/libraries/*.hip")) if folders or path.stem != "rocthrust"}


def ggml_sources(setting: Setting) -> dict[Path, list[str]]:
    sources: dict[Path, list[str]] = {}
    for root in setting.inputs:
        files = [path for path in sorted(root.glob("src/ggml-cuda/**/*.cu")) if path.name != GGML_HOST_CODE]
        flags = ["-DGGML_USE_HIP", "-D__HIP_PLATFORM_AMD__", f"-I{root}/include", f"-I{root}/src", *setting.flags]
        flags += [
            "-include",
            str(HIP_PROJECT / "declarations.h"),
            "-include",
            str(ROOT / "bench/libraries/ggml_compat.h"),
        ]
        sources |= dict.fromkeys(files[:: max(1, round(1 / setting.size))], flags)
    return sources


def report_sources(setting: Setting) -> None:
    """whether rocPRIM, rocRAND, and rocThrust and ggml among the inputs, build without falling back"""
    common = ["-x", "hip", "-std=c++17", f"-O{setting.level}", f"--offload-arch={setting.processor}", "-w"]
    common += ["--offload-device-only", f"--rocm-device-lib-path={device_libraries()}", "-c"]
    table = Table("CPU seconds", dict.fromkeys(CLANGS, "{:.1f}"))
    failures = []

    def build(source: Path, command: list[str]) -> float | None:
        try:
            output = setting.folder / "out.o"
            return strict_cost(setting.build / "bin/swell-launch", *command, source, "-o", output).cpu_seconds
        except subprocess.CalledProcessError as error:
            cause = next((line for line in error.stderr.splitlines() if "error" in line), error.stderr)
            failures.append(f"{source.name}, {Path(command[0]).resolve().name}: {cause}")
            return None

    sources = library_sources(setting) | ggml_sources(setting)
    for source, flags in sources.items():
        table.add(source.name, *(build(source, clang + common + flags) for clang in CLANGS.values()))
    builds = len(sources) * len(CLANGS)
    print(*failures, f"{builds - len(failures)} of {builds} builds went through swell", sep="\n")
    if failures:
        raise SystemExit(1)
