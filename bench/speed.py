"""Compile time and peak memory of the command."""

import os
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from setting import Compiler, Cost, Setting, call
from shapes import SEEDS, kernels
from table import Table, side_by_side


class Speed(NamedTuple):
    our_ms: float
    their_ms: float
    ratio: float
    our_mib: float
    their_mib: float


def speeds(setting: Setting) -> Iterator[tuple[Path, Speed]]:
    # A JIT pays for llc's start-up only once, so that is left out. swell's is counted.
    start_up = setting.peer.cost(Path(os.devnull), repeats=5).cpu_seconds if setting.peer.is_llc else 0

    def measure(compiler: Compiler, module: Path) -> Cost:
        return compiler.cost(module, repeats=1 if compiler.is_llc else setting.repeats)

    for module, ours, theirs in side_by_side(setting, measure):
        times = 1000 * ours.cpu_seconds, 1000 * max(0, theirs.cpu_seconds - start_up)
        yield module, Speed(*times, times[1] / times[0], ours.peak_mib, theirs.peak_mib)


def in_total(rows: list[Speed]) -> Speed:
    our_times, their_times, _, our_peaks, their_peaks = zip(*rows, strict=True)
    totals = sum(our_times), sum(their_times)
    return Speed(*totals, totals[1] / totals[0], max(our_peaks), max(their_peaks))


def report_speed(setting: Setting) -> None:
    """CPU time and peak memory beside the peer's, and the time of each pass"""
    columns = {
        "swell ms": "{:.1f}",
        "peer ms": "{:.1f}",
        "speed": "{:.1f}x",
        "swell MiB": "{:.0f}",
        "peer MiB": "{:.0f}",
    }
    table = Table("module", columns)
    rows = []
    for module, row in speeds(setting):
        rows.append(row)
        table.add(module.name, *row)
    table.add(f"all {len(rows)}", *in_total(rows))
    table.add("median", None, None, statistics.median(row.ratio for row in rows), None, None)
    print()
    report_passes(setting)


def report_passes(setting: Setting) -> None:
    microseconds: Counter[str] = Counter()
    for module in setting.modules:
        report = setting.swell.run(module, "-filetype=obj", "-o", os.devnull, "-time-passes", "-j1").stderr
        for time, name in re.findall(r"^ *([\d.]+) ms +[\d.]+% +(\S+)$", report, re.M):
            microseconds[name] += round(1000 * float(time))
    total = microseconds.pop("total")
    table = Table("pass", {"ms": "{:.1f}", "share": "{:.1%}"})
    for name, time in microseconds.most_common():
        table.add(name, time / 1000, time / total)


def link_copies(setting: Setting, copies: int) -> Path:
    """One module that holds every function of the inputs so many times."""
    parts: list[Path] = []
    for module in setting.modules:
        text = call("llvm-dis-22", module, "-o", "-").stdout if module.suffix == ".bc" else module.read_text()
        names = "|".join(map(re.escape, re.findall(r"^define [^@]*@([\w.$]+)\(", text, re.M)))
        for _ in range(copies):
            parts.append(setting.folder / f"part{len(parts)}.ll")
            parts[-1].write_text(re.sub(rf"@({names})(?![\w.$])", rf"@\1_{len(parts)}", text))
    call("llvm-link-22", *parts, "-o", setting.folder / "linked.bc")
    return setting.folder / "linked.bc"


def report_threads(setting: Setting) -> None:
    """wall time on one thread and on two, for modules of many kernels"""
    copies = setting.sized(10)
    count = setting.sized(2000)
    modules = {
        f"the inputs, {copies} times over": link_copies(setting, copies),
        f"{count} kernels of 50 instructions": setting.assemble(kernels(count, SEEDS["divergent"])),
    }
    table = Table("module", {"-j1 ms": "{:.0f}", "-j2 ms": "{:.0f}", "speed": "{:.2f}x"})
    for name, module in modules.items():
        if len({setting.swell.run(module, f"-j{threads}", "-o", "-").stdout for threads in (1, 2, 7)}) > 1:
            raise SystemExit(f"{name}: the output depends on the number of threads")
        one, two = (setting.swell.cost(module, flag, repeats=3 * setting.repeats) for flag in ("-j1", "-j2"))
        table.add(name, 1000 * one.wall_seconds, 1000 * two.wall_seconds, one.wall_seconds / two.wall_seconds)
