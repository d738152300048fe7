"""Turns Python's numbers into the bytes of a kernel's arguments."""

import math
import re
from dataclasses import dataclass
from typing import Any

from . import _native

FLOAT_SIZES = {"f16": 2, "bf16": 2, "f32": 4, "f64": 8}
_OPENCL_TYPES = {"half": "f16", "float": "f32", "double": "f64"} | {
    sign + name: f"i{bits}"
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for sign in ("", "u")
}


@dataclass(frozen=True)
class Parameter:
    """An explicit parameter of a kernel. `type` is one such as `i32` or `bf16`, or empty if that is not known."""

    index: int
    size: int
    type: str

    @staticmethod
    def describe(index: int, size: int, kind: str, type_name: str) -> "Parameter":
        name = _OPENCL_TYPES.get(type_name, type_name) if kind == "by_value" and size > 1 else f"i{8 * size}"
        is_number = FLOAT_SIZES.get(name) == size or re.fullmatch(r"i[1-9]\d{0,3}", name)
        return Parameter(index, size, "i1" if type_name == "i1" else name if is_number else "")

    def pack(self, value: object) -> bytes:
        import numpy as np

        if value is None:
            return bytes(self.size)
        # NumPy has no bf16, so its bits travel as an integer.
        is_bits = isinstance(value, np.uint16) and self.type == "bf16"
        if self.type and not is_bits and isinstance(value, (int, float, np.integer, np.floating, np.bool_)):
            number = value.item() if isinstance(value, np.generic) else value
            return self._pack_float(number) if self.type in FLOAT_SIZES else self._pack_integer(number)
        if isinstance(value, (np.generic, bytes)):
            data = value.tobytes() if isinstance(value, np.generic) else value
            if len(data) != self.size:
                raise TypeError(f"argument {self.index} has {len(data)} bytes, but the kernel takes {self.size}")
            return data
        if isinstance(value, (int, float)):
            if value == 0 and math.copysign(1, value) > 0:
                return bytes(self.size)
            raise TypeError(
                f"argument {self.index} is {value}, but the code object does not say what number its {self.size} bytes "
                "hold; pass a NumPy scalar, such as np.int32(1), or bytes"
            )
        raise TypeError(f"argument {self.index}, of {self.size} bytes, cannot be a {type(value).__name__}")

    def _pack_float(self, number: Any) -> bytes:
        bits, rounded = _native.round_to(self.type, float(number))
        if math.isfinite(number) and not math.isfinite(rounded):
            raise ValueError(f"argument {self.index} is {number}, which does not fit in {self.type}")
        return bits.to_bytes(self.size, "little")

    def _pack_integer(self, number: Any) -> bytes:
        if not isinstance(number, int):
            raise TypeError(f"argument {self.index} is {number}, but the kernel takes an integer")
        width = min(int(self.type[1:]), 8 * self.size)
        if not -(1 << width - 1) <= number < 1 << width:
            raise ValueError(f"argument {self.index} is {number}, which does not fit in {self.type}")
        return (number % (1 << width)).to_bytes(self.size, "little")
