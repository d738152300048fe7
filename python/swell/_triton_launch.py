"""What Triton's launcher for AMD GPUs passes to a kernel, on the host's memory."""

from __future__ import annotations

import ctypes
import json
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import _native
from ._errors import RunError
from ._switches import Switches

_FLOATS = {"fp16": "f16", "bf16": "bf16", "fp32": "f32", "f32": "f32", "fp64": "f64"}
_SCRATCH_POINTERS = 2
_FIRST_SAVED_ADDRESS = 3 << 35  # where swell-check puts its own first buffer
_SAVED_SPACING = 1 << 36
_KEPT_ALIGNMENT = 4096


def is_triton_kernel(value: object) -> bool:
    return hasattr(value, "asm") and hasattr(value, "metadata")


@dataclass(frozen=True)
class _Span:
    """The allocation behind a tensor. A kernel may reach all of it, as on a GPU."""

    start: int
    end: int
    is_writable: bool
    name: str


def _address_and_span(tensor: Any, name: str) -> tuple[int, _Span]:
    if hasattr(tensor, "untyped_storage"):
        if tensor.device.type != "cpu":
            raise ValueError(f"argument {name} is on {tensor.device}, and the emulator needs CPU tensors")
        storage = tensor.untyped_storage()
        return tensor.data_ptr(), _Span(storage.data_ptr(), storage.data_ptr() + storage.nbytes(), True, name)
    if hasattr(tensor, "ctypes"):
        whole = tensor
        while hasattr(whole.base, "ctypes"):
            whole = whole.base
        reaches = [(size - 1) * stride for size, stride in zip(whole.shape, whole.strides, strict=True)]
        start = whole.ctypes.data + sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + whole.itemsize if whole.size else 0
        return tensor.ctypes.data, _Span(start, start + size, tensor.flags.writeable, name)
    if hasattr(tensor, "base"):  # a tensor that has been given another type
        return _address_and_span(tensor.base, name)
    raise TypeError(f"argument {name} is a pointer, so it must be a tensor, an array, an address or None")


def _flatten(kind: Any, value: Any, name: str) -> Iterator[tuple[str, Any, str]]:
    if isinstance(kind, tuple):
        for index, (part, item) in enumerate(zip(kind, value, strict=True)):
            yield from _flatten(part, item, f"{name}[{index}]")
    elif kind.startswith("tensordesc"):
        shape, strides = ([("i64", size, name) for size in sizes] for sizes in (value.shape, value.strides))
        yield from [("*", value.base, name), *shape, *strides, ("i1", value.padding == "nan", name), *shape, *strides]
    elif kind != "constexpr":
        yield kind, value, name


def _merged(spans: list[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            last = merged[-1]
            merged[-1] = _Span(
                last.start, max(last.end, span.end), last.is_writable or span.is_writable, f"{last.name} or {span.name}"
            )
        elif span.start < span.end:
            merged.append(span)
    return [replace(span, name=f"argument {span.name}") for span in merged]


class TritonLaunch:
    """One call of a kernel. `grid` counts programs. `args` has all the function's arguments, or all but constexprs."""

    def __init__(
        self,
        loaded: _native.Kernel,
        signature: Mapping[Any, Any],
        metadata: Any,
        args: Sequence[object],
        grid: Sequence[int],
    ) -> None:
        if len(args) != len(signature):
            signature = {name: kind for name, kind in signature.items() if kind != "constexpr"}
        if len(args) != len(signature):
            raise TypeError(f"{metadata.name} takes {len(signature)} arguments, not {len(args)}")
        flat = [
            part
            for (name, kind), arg in zip(signature.items(), args, strict=True)
            for part in _flatten(kind, arg, name)
        ]
        flat += [("*", None, "")] * _SCRATCH_POINTERS
        sizes = [size for size, _, _ in loaded.parameters()]
        if len(sizes) != len(flat):
            raise RunError(f"{metadata.name} takes {len(sizes)} values, but its signature has {len(flat)}")

        self._loaded, self._metadata = loaded, metadata
        self._args = args  # keeps their memory alive
        self._block = [metadata.num_warps * metadata.warp_size, 1, 1]
        self._grid = [int(count) * size for count, size in zip([*grid, 1, 1], self._block, strict=False)]
        if not all(0 <= size < 1 << 32 for size in self._grid):
            raise ValueError(f"the grid {tuple(grid)} does not fit the hardware")
        self._values: list[bytes] = []
        self._pointers: set[int] = set()
        spans = []
        for (kind, value, name), size in zip(flat, sizes, strict=True):
            bits = 0 if value is None else value
            if kind.startswith("*") and not isinstance(bits, int):
                bits, span = _address_and_span(value, name)
                spans.append(span)
                self._pointers.add(len(self._values))
            elif kind in _FLOATS:
                bits, _ = _native.round_to(_FLOATS[kind], float(value))
            self._values.append((int(bits) % (1 << 8 * size)).to_bytes(size, "little"))
        self._spans = _merged(spans)

    @staticmethod
    def of(kernel: Any, args: Sequence[object], grid: Sequence[int]) -> TritonLaunch:
        loaded = _native.Kernel(kernel.asm["hsaco"], kernel.metadata.name)
        return TritonLaunch(loaded, kernel.src.signature, kernel.metadata, args, grid)

    def run(self, switches: Switches) -> int:
        if 0 in self._grid:
            return 0
        regions = [(span.start, span.end - span.start, span.is_writable, span.name) for span in self._spans]
        shape = (self._grid, self._block, 3, self._metadata.shared)
        try:
            return self._loaded.run_in_place(shape, regions, self._values, switches)
        except _native.Error as error:
            raise RunError(f"{self._metadata.name}: {error}") from None

    def save(self, folder: Path) -> Path:
        """Writes a launch file, with each allocation in a file beside it."""
        values, memory = list(self._values), []
        for number, span in enumerate(self._spans):
            address = _FIRST_SAVED_ADDRESS + number * _SAVED_SPACING + span.start % _KEPT_ALIGNMENT
            (folder / f"{number}.bin").write_bytes(ctypes.string_at(span.start, span.end - span.start))
            memory.append({"address": address, "data": {"file": f"{number}.bin"}})
            for index in self._pointers:
                (pointer,) = struct.unpack("<Q", self._values[index])
                if span.start <= pointer < span.end:
                    values[index] = struct.pack("<Q", address + pointer - span.start)
        shape = {"grid": self._grid, "block": self._block, "dynamic_lds": self._metadata.shared}
        arguments = [{"value": value.hex()} for value in values]
        path = folder / "launch.json"
        path.write_text(json.dumps({"kernel": self._metadata.name, **shape, "args": arguments, "memory": memory}))
        return path
