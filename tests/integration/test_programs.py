"""Runs whole HIP programs with `swell-run --mcpu`."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import HERE, ROOT, call

TOUR = HERE / "programs/tour.hip"
PROCESSORS = ["gfx942", "gfx1100", "gfx900"]
HIP_FLAGS = [f"--rocm-device-lib-path={sys.base_prefix}/lib/amdgcn/bitcode", f"--include={HERE}/hip/compat.h"]


@pytest.fixture(scope="module")
def tour(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    program = tmp_path_factory.mktemp("tour") / "tour"
    compiler: list[str | Path] = [prefix / "bin/swell-launch", "clang++-22", "-std=c++20", "-O2", "-gline-tables-only"]
    targets = [f"--offload-arch={','.join(PROCESSORS)}", "--offload-compress"]
    call(*compiler, *HIP_FLAGS, *targets, "-c", TOUR, "-o", program.with_suffix(".o"))
    call("clang++-22", program.with_suffix(".o"), "-lamdhip64", "-o", program)
    return program


def run(prefix: Path, processor: str, *command: str | Path, flag: str = "--seed=0") -> subprocess.CompletedProcess[str]:
    runner = [prefix / "bin/swell-run", f"--mcpu={processor}", flag]
    return subprocess.run([*runner, "--", *command], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("processor", PROCESSORS)
def test_a_program_runs_unchanged(prefix: Path, tour: Path, processor: str) -> None:
    done = run(prefix, processor, tour)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines() == [
        f"{processor}, waves of {32 if processor == 'gfx1100' else 64}",
        f"hello {1:070} from 0:  0.00 0x10000000000 a%",
        f"hello {1:070} from 1:  1.50 0x10000000000 a%",
        "done",
    ]
    assert done.stderr.count("hipIpcCloseMemHandle is not supported") == 1
    assert "nothing has written" not in done.stderr


def test_textures_give_the_values_of_the_host(prefix: Path, tmp_path: Path) -> None:
    processors = ["gfx900", "gfx1100"]
    program = tmp_path / "textures"
    compiler: list[str | Path] = [prefix / "bin/swell-launch", "clang++-22", "-std=c++20", "-O2", *HIP_FLAGS]
    call(
        *compiler, f"--offload-arch={','.join(processors)}", "-c", HERE / "programs/textures.hip", "-o", f"{program}.o"
    )
    call("clang++-22", f"{program}.o", "-lamdhip64", "-o", program)
    for processor in processors:
        done = run(prefix, processor, program)
        assert done.stdout == "clamped: 128 of 128\nrepeated: 128 of 128\nwritten: 128 of 128\n", done.stderr


def line_of(text: str) -> int:
    return next(number for number, line in enumerate(TOUR.read_text().splitlines(), 1) if text in line)


REPORTS = {
    "bounds": rf"fill\(int\*\): lane \d+ writes 4 bytes .* byte 4000 of allocation 2 \(hipMalloc\), which has 4000 "
    rf"bytes; at \S*tour.hip:{line_of('the planted store')}:.* work-group \(3, 0, 0\), work-item \(232, 0, 0\)",
    "freed": r"byte 0 of allocation 2 \(hipMalloc\), which has been freed",
    "read-only": r"byte 0 of allocation \d+ \(hipMemCreate\).*read-only",
    "race": rf"race\(int\*\): race on LDS .*tour.hip:{line_of('staged[threadIdx.x] =')}:.* work-item \(\d+, 0, 0\)",
    "deadlock": r"waitForever\(int\*\): deadlock: .* byte 0 of allocation 2",
    "assert": r"(?s)assertion `value == 1' failed.*insist\(int\): the kernel (trapped|halted)",
}


@pytest.mark.parametrize("processor", PROCESSORS[:2])
@pytest.mark.parametrize("mistake", REPORTS)
def test_a_mistake_is_reported(prefix: Path, tour: Path, processor: str, mistake: str) -> None:
    done = run(prefix, processor, tour, mistake)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(REPORTS[mistake], done.stderr), done.stderr


def test_a_program_that_keeps_going_still_fails(prefix: Path, tour: Path) -> None:
    done = run(prefix, "gfx942", tour, "bounds", flag="--keep-going")
    assert (done.returncode, done.stdout) == (1, "done\n")


@pytest.mark.parametrize(("choice", "status", "reports"), [("ignore", 0, 0), ("warn", 0, 1), ("stop", 1, 1)])
def test_a_read_of_unwritten_memory(prefix: Path, tour: Path, choice: str, status: int, reports: int) -> None:
    done = run(prefix, "gfx1100", tour, "unwritten", flag=f"--unwritten-reads={choice}")
    assert done.returncode == status
    assert len(re.findall(r"byte 3072 of .* nothing has written there; at \S*tour.hip", done.stderr)) == reports


def test_code_for_another_processor(prefix: Path, tour: Path) -> None:
    done = run(prefix, "gfx1030", tour, "bounds")
    assert done.returncode == 1
    assert "no code for gfx1030, only for gfx1100, gfx900, gfx942" in done.stderr


@pytest.mark.parametrize("version", [5, 7])
def test_the_interface_is_that_of_the_headers(prefix: Path, tmp_path: Path, version: int) -> None:
    """Debian has HIP 5, and Triton brings the headers of 7."""
    triton = importlib.util.find_spec("triton")
    assert triton and triton.origin
    newer = [f"-I{Path(triton.origin).parent}/backends/amd/include", f"{prefix}/lib/swell/libswell-hip.so"]
    flags = ["-std=c++20", "-D__HIP_PLATFORM_AMD__", f"-I{ROOT}/src", *(newer if version == 7 else ["-lamdhip64"])]
    call("clang++-22", HERE / "programs/layouts.cpp", *flags, "-o", tmp_path / "layouts")
    done = run(prefix, "gfx942", tmp_path / "layouts")
    assert (done.returncode, done.stdout) == (0, f"gfx942 {version}\n")


@pytest.mark.parametrize("python", ["wheel"], indirect=True)
def test_the_wheel_has_the_stand_in(python: Path, tour: Path) -> None:
    assert run(python.parent.parent, "gfx942", tour).returncode == 0
