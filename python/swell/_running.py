from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import FLOAT_SIZES, Parameter
from ._compiling import Compiled
from ._errors import RunError
from ._switches import Switches
from ._triton_launch import TritonLaunch, is_triton_kernel

if TYPE_CHECKING:  # NumPy takes longer to import than most kernels take to compile
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Local:
    """A pointer argument to `size` bytes of LDS, as OpenCL has them."""

    size: int


class _Regions:
    """The memory that a kernel sees. Arrays that overlap share a region, so that they still do."""

    def __init__(self, args: Sequence[object]) -> None:
        import numpy as np

        arrays = [value for value in args if isinstance(value, np.ndarray)]
        spans: list[list[int]] = []
        self.places: dict[int, tuple[int, int]] = {}
        for array in sorted(arrays, key=lambda array: array.ctypes.data):
            start = array.ctypes.data
            if not spans or start >= spans[-1][1]:
                spans.append([start, start])
            spans[-1][1] = max(spans[-1][1], start + array.nbytes)
            self.places[id(array)] = (len(spans) - 1, start - spans[-1][0])
        self.arrays = arrays
        self.memory = [np.empty(end - start, np.uint8) for start, end in spans]
        for array in arrays:
            self._view(array)[...] = array
        users: list[list[str]] = [[] for _ in spans]
        for index, value in enumerate(args):
            if isinstance(value, np.ndarray):
                users[self.places[id(value)][0]].append(str(index))
        self.names = [f"argument{'s' * (len(indices) > 1)} {' and '.join(indices)}" for indices in users]

    def _view(self, array: NDArray[Any]) -> NDArray[Any]:
        import numpy as np

        region, offset = self.places[id(array)]
        return np.ndarray(array.shape, array.dtype, self.memory[region], offset, array.strides)

    def write_back(self) -> None:
        for array in self.arrays:
            if array.flags.writeable:
                array[...] = self._view(array)


def _sizes(name: str, sizes: int | Sequence[int]) -> list[int]:
    given = [int(size) for size in sizes] if isinstance(sizes, Sequence) else [int(sizes)]
    if not 1 <= len(given) <= 3 or not all(0 < size < 1 << 32 for size in given):
        raise ValueError(f"{name} must be one to three positive sizes, not {sizes}")
    return given


def run(
    code: Compiled | bytes | Any,
    kernel: str | Sequence[object],
    args: Sequence[object] = (),
    *,
    grid: int | Sequence[int],
    block: int | Sequence[int] = (),
    dynamic_lds: int = 0,
    **switches: Any,
) -> int:
    """Runs a kernel on the emulator without holding the GIL, and returns the wave instructions that it executed.

    `grid` and `block` both count work-items. An argument is a contiguous NumPy array, which is passed by address and
    updated in place; an `int` or a `float`, which is converted to the parameter's type; a NumPy scalar or `bytes`;
    `None`, for a null pointer; or a `Local`.

    A kernel that Triton has compiled knows its name, its block and its LDS: call `run(kernel, args, grid=programs)`.
    `switches` are the fields of `Switches`.
    """
    import numpy as np

    if is_triton_kernel(code):
        if isinstance(kernel, str) or args or block or dynamic_lds:
            raise TypeError("a Triton kernel takes only its arguments and its grid")
        return TritonLaunch.of(code, kernel, _sizes("grid", grid)).run(Switches(**switches))
    if not isinstance(kernel, str):
        raise TypeError("the kernel's name comes before its arguments")
    grid, block = _sizes("grid", grid), _sizes("block", block)
    for index, value in enumerate(args):
        if isinstance(value, np.ndarray) and (not value.flags.forc or value.dtype.hasobject):
            raise ValueError(f"argument {index} is not a contiguous array of numbers")
    regions = _Regions(args)
    try:
        loaded = _native.Kernel(code.code if isinstance(code, Compiled) else bytes(code), kernel)
        parameters = [Parameter.describe(index, *facts) for index, facts in enumerate(loaded.parameters())]
        if len(args) != len(parameters):
            raise TypeError(f"{kernel} takes {len(parameters)} arguments, not {len(args)}")
        arguments = []
        for value, parameter in zip(args, parameters, strict=True):
            if isinstance(value, (np.ndarray, Local)) and parameter.type in FLOAT_SIZES:
                raise TypeError(f"argument {parameter.index} is a pointer, but the kernel takes {parameter.type}")
            if isinstance(value, np.ndarray):
                arguments.append((b"", *regions.places[id(value)]))
            elif isinstance(value, Local):
                arguments.append((b"", _native.LOCAL, value.size))
            else:
                arguments.append((parameter.pack(value), _native.VALUE, 0))
        shape = ((grid + [1, 1])[:3], (block + [1, 1])[:3], max(len(grid), len(block)), dynamic_lds)
        memory = list(zip(regions.memory, regions.names, strict=True))
        instructions = loaded.run(shape, memory, arguments, Switches(**switches))
    except _native.Error as error:
        raise RunError(str(error)) from None
    regions.write_back()
    return instructions
