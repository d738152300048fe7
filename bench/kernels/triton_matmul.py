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


processor, *tiles = sys.argv[1:]
target = GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32)
signature = dict(zip(matmul.arg_names, ["*fp16"] * 3 + ["i32"] * 3 + ["constexpr"] * 3, strict=True))
aligned = {(index,): [["tt.divisibility", 16]] for index in range(6)}
for tile in tiles:
    *sizes, warps = map(int, tile.split(","))
    source = triton.compiler.ASTSource(matmul, signature, dict(zip("MNK", sizes, strict=True)), aligned)
    triton.compile(source, target=target, options={"num_warps": warps})
