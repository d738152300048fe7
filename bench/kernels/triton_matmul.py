"""triton_matmul.py PROCESSOR M,N,K,WARPS...: compiles a matmul for each tile, as an autotuner would."""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def matmul(c, a, b, m, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    columns = tl.program_id(1) * N + tl.arange(0, N)[None, :]
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, k, K):
        steps = start + tl.arange(0, K)
        left = tl.load(a + rows * k + steps[None, :], mask=(rows < m) & (steps[None, :] < k), other=0)
        right = tl.load(b + steps[:, None] * n + columns, mask=(steps[:, None] < k) & (columns < n), other=0)
        total += tl.dot(left, right)
    tl.store(c + rows * n + columns, total.to(tl.float16), mask=(rows < m) & (columns < n))


def compile_for(processor, kernel, pointers, constants, warps):
    """The kernel takes so many pointers to fp16, then sizes, then the constants."""
    variables = len(kernel.arg_names) - len(constants)
    types = ["*fp16"] * pointers + ["i32"] * (variables - pointers) + ["constexpr"] * len(constants)
    # What a launch finds out about aligned sizes, and tensors of under 2 GB.
    facts = [[["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * (index < pointers) for index in range(variables)]
    source = triton.compiler.ASTSource(
        kernel,
        dict(zip(kernel.arg_names, types, strict=True)),
        dict(zip(kernel.arg_names[variables:], constants, strict=True)),
        {(index,): fact for index, fact in enumerate(facts)},
    )
    target = GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32)
    triton.compile(source, target=target, options={"num_warps": warps})


if __name__ == "__main__":
    processor, *tiles = sys.argv[1:]
    for tile in tiles:
        *sizes, warps = map(int, tile.split(","))
        compile_for(processor, matmul, 3, sizes, warps)
