"""Runs the tests under installed/, and the example, with each way of installing the package."""

import shutil
from pathlib import Path

import pytest
from conftest import BUILD, HERE, ROOT, call


def test_the_installed_package(python: Path, tmp_path: Path) -> None:
    for source in [*(HERE / "installed").glob("*.py"), ROOT / "examples/test_triton_kernels.py"]:
        shutil.copy(source, tmp_path)
    call(python, "-m", "pytest", "-q", cwd=tmp_path, TRITON_CACHE_DIR=str(tmp_path / "cache"))


def test_the_commands_come_with_it(python: Path) -> None:
    for command in "swellc", "swell-run", "swell-check", "swell-launch":
        assert command in call(python.parent / command, "--help")


@pytest.mark.parametrize("python", ["wheel"], indirect=True)
@pytest.mark.parametrize(("measure", "row"), [("triton", "1 large tiles"), ("hip", "tiles.hip")])
def test_the_benchmarks_run(python: Path, measure: str, row: str) -> None:
    flags = [f"--build={BUILD}", "--mcpu=gfx942", "--repeats=1", "--size=0.25"]
    assert row in call(python, "-B", ROOT / "bench/bench.py", measure, *flags)
