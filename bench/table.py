"""Prints results row by row, as they come."""

import statistics
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from setting import Compiler, Setting

Figures = TypeVar("Figures")
NAME_WIDTH = 40


class Table:
    def __init__(self, subject: str, columns: dict[str, str]) -> None:
        """`columns` gives each heading the format of its figures."""
        self.columns = columns
        self._print(subject, list(columns))

    def add(self, name: str, *figures: float | None, form: str = "") -> None:
        forms = zip(self.columns.values(), figures, strict=True)
        self._print(name, ["-" if figure is None else (form or usual).format(figure) for usual, figure in forms])

    def _print(self, name: str, cells: list[str]) -> None:
        padded = (cell.rjust(max(len(heading), 7) + 2) for heading, cell in zip(self.columns, cells, strict=True))
        print(name[-NAME_WIDTH:].ljust(NAME_WIDTH), *padded, sep="", flush=True)


def geometric_mean(figures: list[float | None]) -> float | None:
    known = [figure for figure in figures if figure]
    return statistics.geometric_mean(known) if known else None


def side_by_side(
    setting: Setting, measure: Callable[[Compiler, Path], Figures]
) -> Iterator[tuple[Path, Figures, Figures]]:
    """Each module, with swell's figures and the peer's. One on which the peer fails is left out."""
    compared = 0
    for module in setting.modules:
        try:
            theirs = measure(setting.peer, module)
        except subprocess.CalledProcessError as error:
            print(f"{module.name}: left out, as {Path(error.cmd[0]).name} fails on the peer's side")
            continue
        compared += 1
        yield module, measure(setting.swell, module), theirs
    if not compared:
        raise SystemExit("no module could be compared")
