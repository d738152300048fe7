"""A driver for Triton that runs its AMD kernels on the emulator, on CPU tensors and NumPy arrays."""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from triton import language, runtime
from triton.backends.amd.compiler import HIPBackend
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from . import _native
from ._errors import Error
from ._switches import Switches
from ._triton_launch import TritonLaunch

_MULTIPROCESSORS = 8
_LARGEST_BUFFER = 2**31 - 1
_UNLIMITED = 2**64 - 1
_original_run = runtime.JITFunction.run
_original_is_within_2gb = vars(HIPBackend)["is_within_2gb"]


class _Array:
    """A NumPy array, with what Triton asks of a tensor."""

    def __init__(self, array: Any) -> None:
        self.base = array
        self.dtype = getattr(language, "int1" if array.dtype == bool else array.dtype.name)

    def data_ptr(self) -> int:
        return int(self.base.ctypes.data)

    def ptr_range(self) -> int:
        # Buffer instructions cannot reach below their pointer.
        array = self.base
        if min(array.strides, default=0) < 0:
            return _UNLIMITED
        return int(sum(size * stride for size, stride in zip(array.shape, array.strides, strict=True)))


def _as_tensor(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_as_tensor, value))
    return _Array(value) if isinstance(value, np.ndarray) else value


def _run_on_arrays(function: Any, *args: Any, **options: Any) -> Any:
    return _original_run(function, *map(_as_tensor, args), **{name: _as_tensor(item) for name, item in options.items()})


def _is_within_2gb(tensor: Any) -> Any:
    """Triton's own imports PyTorch."""
    return tensor.ptr_range() <= _LARGEST_BUFFER if isinstance(tensor, _Array) else _original_is_within_2gb(tensor)


class _Event:
    """What `triton.testing.do_bench` times with."""

    def __init__(self, enable_timing: bool = True) -> None:
        self.time = 0.0

    def record(self) -> None:
        self.time = time.perf_counter()

    def elapsed_time(self, later: "_Event") -> float:
        return 1000 * (later.time - self.time)


class Driver(DriverBase):  # type: ignore[misc]
    """One emulated GPU. `instructions` counts the wave instructions of all its launches."""

    def __init__(self, mcpu: str, switches: Switches) -> None:
        try:
            wave_size, self._lds_bytes = _native.describe_processor(mcpu)
        except _native.Error as error:
            raise Error(str(error)) from None
        self._target = GPUTarget("hip", mcpu, wave_size)
        self.switches = switches
        self.instructions = 0
        self.utils = self

    @classmethod
    def is_active(cls) -> bool:
        return True

    def map_python_to_cpp_type(self, kind: str) -> Any:
        return ty_to_cpp(kind)

    def get_current_target(self) -> Any:
        return self._target

    def get_current_device(self) -> str:
        """Triton keeps compiled kernels by device, so each processor needs its own."""
        return str(self._target.arch)

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_device_properties(self, device: object) -> dict[str, Any]:
        wave_size = self._target.warp_size
        return {
            "arch": self._target.arch,
            "warpSize": wave_size,
            "max_shared_mem": self._lds_bytes,
            "max_num_regs": 131072,
            "max_threads_per_sm": 2048,
            "multiprocessor_count": _MULTIPROCESSORS,
        }

    def get_device_interface(self) -> Any:
        return SimpleNamespace(Event=_Event, synchronize=lambda: None)

    def get_empty_cache_for_benchmark(self) -> None:
        """The emulator has no cache."""

    def clear_cache(self, cache: None) -> None:
        """The emulator has no cache."""

    def set_printf_fifo_size(self, size: int) -> None:
        """What kernels print has no limit."""

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """The autotuner runs each configuration once, and takes the one with the fewest instructions."""

        def count(call: Callable[[], object], *, quantiles: Sequence[float], **_: object) -> list[float]:
            before = self.instructions
            call()
            return [float(self.instructions - before)] * len(quantiles)

        return count

    def load_binary(self, name: str, code: bytes, shared: int, device: object) -> tuple[Any, Any, int, int, int]:
        """Gives the module, the function, `n_regs`, `n_spills` and the largest block, as HIP's driver counts them."""
        kernel = _native.Kernel(code, name)
        vgprs, scratch_bytes, largest_block = kernel.resources()
        return kernel, kernel, vgprs, scratch_bytes // 4, largest_block

    def launcher_cls(self, source: Any, metadata: Any) -> Callable[..., None]:
        return partial(_launch, source.signature, metadata)


def _launch(signature: Any, metadata: Any, x: int, y: int, z: int, stream: object, kernel: Any, *rest: Any) -> None:
    _, description, enter, leave, *args = rest
    driver = runtime.driver.active
    if enter:
        enter(description)
    driver.instructions += TritonLaunch(kernel, signature, metadata, args, (x, y, z)).run(driver.switches)
    if leave:
        leave(description)


def enable(mcpu: str, **switches: Any) -> Driver:
    """Makes Triton compile for this processor, and launch on the emulator. `switches` are those of `swell.run`."""
    driver = Driver(mcpu, Switches(**{"instruction_limit": _UNLIMITED, **switches}))
    runtime.JITFunction.run = _run_on_arrays
    HIPBackend.is_within_2gb = staticmethod(_is_within_2gb)
    runtime.driver.set_active(driver)
    return driver


def disable() -> None:
    """Gives launches back to Triton's own driver."""
    runtime.JITFunction.run = _original_run
    HIPBackend.is_within_2gb = _original_is_within_2gb
    runtime.driver.set_active(None)


def enable_from_setting(setting: str) -> Driver:
    """`enable`, for a processor's name with options of `swell-run` after it."""
    parser = argparse.ArgumentParser("SWELL_TRITON_DEVICE", argument_default=argparse.SUPPRESS, add_help=False)
    parser.add_argument("mcpu")
    parser.add_argument("--max-instructions", dest="instruction_limit", type=int)
    for name in "dynamic-stack", "seed", "threads":
        parser.add_argument(f"--{name}", type=int)
    for name in "rules", "lds-races":
        parser.add_argument(f"--no-{name}", dest=name.replace("-", "_"), action="store_false")
    for name in "exact", "trace":
        parser.add_argument(f"--{name}", action="store_true")
    return enable(**vars(parser.parse_args(setting.split())))
