"""What llvm-mca cannot see, from the emulator's trace: how long loads are left to run, and the cycles in `s_nop`."""

import re
import statistics
import subprocess
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from quality import BOOKKEEPING
from setting import Compiler, Setting, call
from table import Table, side_by_side

TRACE_LINE = re.compile(r"(\d+,\d+,\d+/\d+) .*?: (\w+)([^;]*)")
VECTOR_MEMORY = re.compile(r"(global|t?buffer|flat|scratch)_(load|store|atomic)")
LDS_LOAD = re.compile(r"ds_(read|load)")
COUNTERS = {"vmcnt": "memory", "loadcnt": "memory", "lgkmcnt": "lds", "dscnt": "lds"}
DIFFERS = 1
REFUSED = 2


def limits_of(name: str, operands: str) -> Iterator[tuple[str, int]]:
    """How many operations of each kind a wait leaves outstanding."""
    if name == "s_waitcnt":
        counts = [(counter, int(count)) for counter, count in re.findall(r"(\w+)\((\d+)\)", operands)]
    elif name.startswith("s_wait_") and name.endswith("cnt"):
        counters = name.split("_")[2:]
        counts = list(zip(counters, int(operands, 0).to_bytes(len(counters), "big"), strict=True))
    else:
        counts = []
    return ((COUNTERS[counter], count) for counter, count in counts if counter in COUNTERS)


@dataclass
class Wave:
    clock: int = 0
    # For each outstanding operation: when it issued if it is a load, and else None.
    outstanding: defaultdict[str, deque[int | None]] = field(default_factory=lambda: defaultdict(deque))


class Tally:
    """Follows a trace.

    >>> tally = Tally("gfx900")
    >>> for line in ["global_load_dword", "global_store_dword", "ds_read_b32", "v_mov_b32", "s_waitcnt vmcnt(1)",
    ...              "s_nop 2", "v_mov_b32", "s_waitcnt lgkmcnt(0)"]:
    ...     tally.add("wave", *line.partition(" ")[::2])
    >>> tally.figures()
    [3.0, 2.0, 60.0]
    """

    def __init__(self, processor: str) -> None:
        self.stores_count_as_loads = processor.startswith(("gfx7", "gfx8", "gfx9"))
        self.waves: defaultdict[str, Wave] = defaultdict(Wave)
        self.distances: dict[str, list[int]] = {"memory": [], "lds": []}
        self.instructions = 0
        self.nop_cycles = 0

    def add(self, wave_name: str, name: str, operands: str) -> None:
        wave = self.waves[wave_name]
        for kind, limit in limits_of(name, operands):
            while len(wave.outstanding[kind]) > limit:
                if (issued := wave.outstanding[kind].popleft()) is not None:
                    self.distances[kind].append(wave.clock - issued)
        if name == "s_nop":
            self.nop_cycles += int(operands, 0) + 1
        if BOOKKEEPING.match(name):
            return
        wave.clock += 1
        self.instructions += 1
        if access := VECTOR_MEMORY.match(name):
            returns = access[2] == "atomic" and re.search(r"\b(glc|sc0)\b|RETURN", operands)
            if access[2] == "load" or returns or self.stores_count_as_loads:
                wave.outstanding["memory"].append(wave.clock if access[2] == "load" else None)
        elif name.startswith("ds_"):
            wave.outstanding["lds"].append(wave.clock if LDS_LOAD.match(name) else None)
        elif name == "s_endpgm":
            del self.waves[wave_name]

    def figures(self) -> list[float | None]:
        means = [statistics.fmean(distances) if distances else None for distances in self.distances.values()]
        return [*means, 100 * self.nop_cycles / self.instructions if self.instructions else None]


def report_waits(setting: Setting) -> None:
    """instructions between a load and its wait, and s_nop cycles in 100 instructions, beside the peer's"""

    def measure(compiler: Compiler, module: Path) -> list[float | None]:
        relocatable = setting.folder / "code.o"
        code = setting.folder / "code.hsaco"
        compiler.run(module, "-filetype=obj", "-o", str(relocatable))
        call("ld.lld-22", "-shared", relocatable, "-o", code)
        command = [str(setting.build / "bin/swell-check"), *compiler.flags, f"--code-object={code}", str(module)]
        command += ["--trace", f"--effort={setting.size}"]
        if (launches := module.with_suffix(".json")).exists():
            command += [f"--launch={launches}"]
        tally = Tally(setting.processor)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as checker:
            for line in checker.stderr or []:
                if step := TRACE_LINE.match(line):
                    tally.add(*step.groups())
        if checker.returncode < 0 or checker.returncode in (DIFFERS, REFUSED):
            raise subprocess.CalledProcessError(checker.returncode, command)
        return tally.figures()

    headings = [f"{side}{what}" for what in ("memory", "LDS", "s_nop") for side in ("", "peer's ")]
    table = Table("module", dict.fromkeys(headings, "{:.1f}"))
    rows = []
    for module, ours, theirs in side_by_side(setting, measure):
        rows.append([figure for pair in zip(ours, theirs, strict=True) for figure in pair])
        table.add(module.name, *rows[-1])
    columns = [[figure for figure in column if figure is not None] for column in zip(*rows, strict=True)]
    table.add("median", *(statistics.median(column) if column else None for column in columns))
    table.add("mean", *(statistics.fmean(column) if column else None for column in columns))
