from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

version: str
build_id: str
VALUE: int
LOCAL: int

class Error(Exception): ...

def compile(ir: bytes, settings: dict[str, str], /) -> tuple[bytes, bytes, str]: ...
def is_bitcode(ir: bytes, /) -> bool: ...
def round_to(float_type: str, number: float, /) -> tuple[int, float]: ...

class Kernel:
    def __init__(self, code: bytes, name: str, /) -> None: ...
    def parameters(self) -> list[tuple[int, str, str]]: ...
    def run(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        dimensions: int,
        dynamic_lds: int,
        regions: Sequence[tuple[NDArray[np.uint8], str]],
        arguments: Sequence[tuple[bytes, int, int]],
        limit: int,
        /,
    ) -> int: ...
