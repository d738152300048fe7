from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._switches import Switches

_Shape = tuple[Sequence[int], Sequence[int], int, int]

version: str
build_id: str
VALUE: int
LOCAL: int

class Error(Exception): ...

def compile(ir: bytes, settings: dict[str, str], /) -> tuple[bytes, bytes, str]: ...
def is_bitcode(ir: bytes, /) -> bool: ...
def round_to(float_type: str, number: float, /) -> tuple[int, float]: ...
def describe_processor(name: str, /) -> tuple[int, int]: ...

class Kernel:
    def __init__(self, code: bytes, name: str, /) -> None: ...
    def parameters(self) -> list[tuple[int, str, str]]: ...
    def resources(self) -> list[int]: ...
    def run(
        self,
        shape: _Shape,
        regions: Sequence[tuple[NDArray[np.uint8], str]],
        arguments: Sequence[tuple[bytes, int, int]],
        switches: Switches,
        /,
    ) -> int: ...
    def run_in_place(
        self,
        shape: _Shape,
        regions: Sequence[tuple[int, int, bool, str]],
        arguments: Sequence[bytes],
        switches: Switches,
        /,
    ) -> int: ...
