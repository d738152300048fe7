"""Triton's own launches, on the emulator."""

import os
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import pytest
import swell
import swell.driver
import triton
import triton.language as tl


@pytest.fixture(autouse=True, params=["gfx942", "gfx1100"])
def driver(request: pytest.FixtureRequest) -> Iterator[swell.driver.Driver]:
    swell.triton.enable()
    yield swell.driver.enable(request.param)
    swell.driver.disable()


@triton.jit
def row_sums(source, sums, width, scale, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    tl.store(sums + row, scale * tl.sum(tl.load(source + row * width + columns, columns < width, 0)))


@triton.jit(debug=True)
def talk(values):
    value = tl.load(values + tl.program_id(0))
    tl.device_print("value", value)
    tl.device_assert(value < 9, "too large")


def rows() -> tuple[np.ndarray, np.ndarray]:
    return np.arange(3000, dtype=np.float32).reshape(3, 1000), np.zeros(3, np.float32)


def test_a_launch_works_in_place() -> None:
    source, sums = rows()
    kernel = row_sums[(3,)](source, sums, 1000, scale=0.5, BLOCK=1024)
    assert list(sums) == list(source.sum(1) / 2)
    assert kernel.metadata.compiled_by == "swell" and kernel.metadata.shared
    assert (kernel.n_regs, kernel.n_spills) == (kernel.metadata.vgprs, 0)


def test_a_fault_names_the_argument_and_the_line() -> None:
    source, sums = rows()
    place = rf"byte 8 of argument sums, which has 8 bytes; at \S*test_driver.py:{row_sums.starting_line_number + 3}"
    with pytest.raises(swell.RunError, match=f"row_sums: lane 0 writes .* {place}"):
        row_sums[(3,)](source, sums[:2].copy(), 1000, 0.5, 1024)


def test_printing_and_assertions(capsys: pytest.CaptureFixture[str]) -> None:
    talk[(2,)](np.array([7, 8], np.int32), num_warps=1)
    assert set(capsys.readouterr().out.splitlines()) == {f"pid ({x}, 0, 0) idx () value: {7 + x}" for x in (0, 1)}
    with pytest.raises(swell.RunError, match="trapped|halted"):
        talk[(2,)](np.array([7, 9], np.int32), num_warps=1)
    assert "too large" in capsys.readouterr().err


def test_the_autotuner_takes_the_fewest_instructions() -> None:
    tuned = triton.autotune([triton.Config({"BLOCK": size}) for size in (4096, 1024, 8192)], key=[])(row_sums)
    tuned[(3,)](*rows(), 1000, 0.5)
    assert tuned.best_config.kwargs == {"BLOCK": 1024}


def test_run_and_check_take_a_compiled_kernel() -> None:
    source, sums = rows()
    kernel = row_sums.warmup(source, sums, 1000, 2.0, 1024, grid=(3,))
    (verdict,) = swell.check(kernel, args=[source, sums, 1000, 2.0], grid=[3])
    assert verdict.verdict == "agree" and not sums.any()
    assert swell.run(kernel, [source, sums, 1000, 2.0], grid=3, threads=1) == verdict.instructions
    assert list(sums) == list(source.sum(1) * 2)
    with pytest.raises(swell.RunError, match="has not ended after 10 "):
        swell.run(kernel, [source, sums, 1000, 2.0], grid=3, instruction_limit=10)


def test_one_setting_turns_it_on(driver: swell.driver.Driver) -> None:
    mcpu = driver.get_current_target().arch
    program = "import triton; d = triton.runtime.driver.active; print(d.get_current_target().arch, d.switches.exact)"
    environment = os.environ | {"SWELL_TRITON_DEVICE": f"{mcpu} --exact"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) == f"{mcpu} True\n"
