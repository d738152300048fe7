"""triton_modules.py RAW OPTIMISED PROCESSOR...: writes large kernels' IR to two folders, around LLVM's optimiser."""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton._C.libtriton import llvm
from triton_matmul import compile_for, matmul


@triton.jit
def attention(out, q, k, v, length, ROWS: tl.constexpr, KEYS: tl.constexpr, DEPTH: tl.constexpr, CAUSAL: tl.constexpr):
    head = tl.program_id(1) * length * DEPTH
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    depths = tl.arange(0, DEPTH)
    queries = tl.load(q + head + rows * DEPTH + depths[None, :], mask=rows < length, other=0)
    peak = tl.full((ROWS,), -float("inf"), tl.float32)
    weight = tl.zeros((ROWS,), tl.float32)
    total = tl.zeros((ROWS, DEPTH), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * ROWS if CAUSAL else length, KEYS):
        steps = start + tl.arange(0, KEYS)
        keys = tl.load(k + head + steps[None, :] * DEPTH + depths[:, None], mask=steps[None, :] < length, other=0)
        values = tl.load(v + head + steps[:, None] * DEPTH + depths[None, :], mask=steps[:, None] < length, other=0)
        visible = steps[None, :] <= (rows if CAUSAL else length - 1)
        scores = tl.where(visible, tl.dot(queries, keys) * DEPTH**-0.5, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        shares = tl.exp(scores - higher[:, None])
        decay = tl.exp(peak - higher)
        weight = weight * decay + tl.sum(shares, 1)
        total = tl.dot(shares.to(tl.float16), values, total * decay[:, None])
        peak = higher
    tl.store(out + head + rows * DEPTH + depths[None, :], (total / weight[:, None]).to(tl.float16), mask=rows < length)


# Each kernel, with how many pointers it takes, its constants and its warps.
KERNELS = {
    "matmul-128x64x32": (matmul, 3, (128, 64, 32), 4),
    "matmul-128x128x64": (matmul, 3, (128, 128, 64), 8),
    "matmul-256x128x64": (matmul, 3, (256, 128, 64), 8),
    "attention-64": (attention, 4, (128, 64, 64, False), 4),
    "attention-64-causal": (attention, 4, (128, 64, 64, True), 4),
    "attention-128-causal": (attention, 4, (128, 32, 128, True), 8),
}


class Written(Exception):
    """Ends a compile before LLVM's back end."""


def write_modules(name, processor, raw, optimized):
    optimize = llvm.optimize_module

    def write_around(module, *arguments):
        Path(raw, f"{name}.{processor}.ll").write_text(str(module))
        optimize(module, *arguments)
        Path(optimized, f"{name}.{processor}.ll").write_text(str(module))
        raise Written

    llvm.optimize_module = write_around
    try:
        compile_for(processor, *KERNELS[name])
    except Written:
        llvm.optimize_module = optimize


raw, optimized, *processors = sys.argv[1:]
triton.knobs.compilation.always_compile = True
for name in KERNELS:
    for processor in processors:
        write_modules(name, processor, raw, optimized)
