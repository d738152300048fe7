from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

version: str
VALUE: int
LOCAL: int

class Error(Exception): ...

def compile(ir: bytes, settings: dict[str, str], /) -> tuple[bytes, bytes, str]: ...

class Kernel:
    def __init__(self, code: bytes, name: str, /) -> None: ...
    def argument_sizes(self) -> list[int]: ...
    def run(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        dimensions: int,
        dynamic_lds: int,
        regions: Sequence[NDArray[np.uint8]],
        arguments: Sequence[tuple[bytes, int, int]],
        limit: int,
        /,
    ) -> int: ...
