"""Holds each folder of the sources to what it may include. Usage: check_layers.py SOURCES FOLDER=USED,USED..."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

READERS_OF_LLVM_IR = {"downgrade", "import", "check"}


@cache
def includes(file: Path) -> list[str]:
    """Generated headers are not among the sources, and include nothing of swell's."""
    return re.findall(r'^#include (?:"|<(?=llvm/IR/))([^">]+)', file.read_text(), re.MULTILINE) if file.exists() else []


def visible_folders(layers: list[str]) -> dict[str, set[str]]:
    visible: dict[str, set[str]] = {}
    for layer in layers:
        folder, _, used = layer.partition("=")
        visible[folder] = {folder}.union(*(visible.get(name, {name}) for name in used.split(",") if name))
    return visible


def violations(root: Path, folder: str, visible: set[str]) -> Iterator[str]:
    """A header that the folder may see must not bring in one that it may not."""
    allowed = tuple(f"{name}/" for name in visible | ({"llvm/IR"} if visible & READERS_OF_LLVM_IR else set()))
    pending = [file for file in sorted((root / folder).rglob("*")) if file.suffix in {".h", ".cpp"}]
    seen = set(pending)
    for file in pending:
        for name in includes(file):
            if not name.startswith(allowed):
                yield f"{file}: error: {folder}/ may not include {name}; see src/CMakeLists.txt"
            elif root / name not in seen:
                seen.add(root / name)
                pending.append(root / name)


def main() -> None:
    root = Path(sys.argv[1])
    layers = visible_folders(sys.argv[2:])
    if errors := [error for folder, visible in layers.items() for error in violations(root, folder, visible)]:
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
