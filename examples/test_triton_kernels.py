"""Tests Triton kernels for AMD GPUs on a machine that has none: `pytest test_triton_kernels.py`."""

import numpy as np
import pytest
import swell.driver
import triton
import triton.language as tl

swell.triton.enable(strict=True)


@pytest.fixture(autouse=True, params=["gfx942", "gfx1100"])
def emulator(request):
    """For one processor, the setting SWELL_TRITON_DEVICE=gfx942 does the same."""
    swell.driver.enable(request.param)
    yield
    swell.driver.disable()


@triton.jit
def softmax(out, rows, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    places = tl.program_id(0) * width + columns
    row = tl.load(rows + places, mask=columns < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + places, powers / tl.sum(powers, axis=0), mask=columns < width)


@triton.jit
def matmul(c, a, b, n, k, BLOCK: tl.constexpr):
    steps = tl.arange(0, BLOCK)
    rows = tl.program_id(0) * BLOCK + steps[:, None]
    columns = tl.program_id(1) * BLOCK + steps[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, BLOCK):
        left = tl.load(a + rows * k + start + steps[None, :])
        right = tl.load(b + (start + steps[:, None]) * n + columns)
        total += tl.dot(left, right)
    tl.store(c + rows * n + columns, total)


def test_softmax():
    rows = np.random.default_rng(1).normal(size=(3, 300)).astype(np.float32)
    out = np.empty_like(rows)
    softmax[(3,)](out, rows, 300, BLOCK=512)
    np.testing.assert_allclose(out, np.exp(rows) / np.exp(rows).sum(axis=1, keepdims=True), rtol=1e-5)


def test_matmul():
    random = np.random.default_rng(2)
    a, b = random.normal(size=(64, 96)).astype(np.float16), random.normal(size=(96, 64)).astype(np.float16)
    c = np.empty((64, 64), np.float32)
    matmul[(2, 2)](c, a, b, 64, 96, BLOCK=32)
    np.testing.assert_allclose(c, a.astype(np.float32) @ b.astype(np.float32), atol=1e-3)
