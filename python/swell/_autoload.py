"""Imported at start-up under `SWELL_TRITON` or `SWELL_TRITON_DEVICE`: acts on them as soon as Triton is loaded."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from .triton import install


def _compile_with_swell(module: ModuleType) -> None:
    if "amd" in module.backends:
        install(module.backends["amd"].compiler, **json.loads(os.environ.get("SWELL_TRITON_OPTIONS", "{}")))


def _emulate(_: ModuleType) -> None:
    from . import driver

    driver.enable_from_setting(os.environ["SWELL_TRITON_DEVICE"])


_ACTIONS: dict[str, Callable[[ModuleType], None]] = {}
if os.environ.get("SWELL_TRITON", "0") not in ("", "0"):
    _ACTIONS["triton.backends"] = _compile_with_swell
if os.environ.get("SWELL_TRITON_DEVICE"):
    _ACTIONS["triton"] = _emulate


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _ACTIONS[self.name](module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in _ACTIONS else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
