"""Prints launches of two of the benchmark's kernels, on random numbers."""

import json
import random

random.seed(1)


def numbers(count: int, kind: str = "f32") -> dict[str, list[float]]:
    return {kind: [random.uniform(-2, 2) for _ in range(count)]}


def forces(kind: str) -> dict[str, object]:
    arguments = [numbers(512, kind), numbers(512, kind), {"value": {"i32": 16}}, {"value": {kind: 4}}]
    return {"kernel": f"forces_{kind}", "grid": [64], "block": [64], "args": arguments}


matrices = [numbers(2048), numbers(2048), numbers(2048), {"value": {"i32": 16}}]
print(
    json.dumps(
        [forces("f32"), forces("f64"), {"kernel": "gemm_f32_4", "grid": [16, 16], "block": [16, 16], "args": matrices}]
    )
)
