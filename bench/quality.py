"""Static measures of the generated code."""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from setting import Compiler, Setting, call
from table import Table, geometric_mean, side_by_side

INSTRUCTION = re.compile(r"^\s+((?:s|v|ds|t?buffer|global|flat|scratch|image)_\w+)([^;\n]*)", re.M)
BOOKKEEPING = re.compile(r"s_(wait|nop|delay_alu|clause|code_end)")
BRANCH = re.compile(r"s_(c?branch|setpc|swappc|endpgm)")
MOVE = re.compile(r"[sv]_(dual_)?mov|v_accvgpr")
MEASURES = ["instructions", "moves", "cycles", "VGPRs", "1/occupancy", "scratch"]
# Added to both sides, so that a ratio exists where one of them has none.
LEAST_MOVES = 1
LEAST_SCRATCH = 64


def modelled_cycles(instructions: list[tuple[str, str]], processor: str) -> float:
    """What llvm-mca gives one wave that runs straight through the code."""
    text = "\n".join(name + rest for name, rest in instructions if not BRANCH.match(name) and "@" not in rest)
    flags = ["-iterations=1", "-all-views=false", "-summary-view", "-skip-unsupported-instructions=any"]
    report = call("llvm-mca-22", "-mtriple=amdgcn", f"-mcpu={processor}", *flags, text=f"s_nop 0\n{text}").stdout
    return float(re.findall(r"Total Cycles: +(\d+)", report)[0])


def qualities(setting: Setting) -> Iterator[tuple[Path, list[float | None]]]:
    """For each module and measure, swell's figure over the peer's."""

    def measure(compiler: Compiler, module: Path) -> list[float]:
        assembly = compiler.run(module, "-o", "-").stdout
        instructions = INSTRUCTION.findall(assembly)

        def remarks(name: str) -> list[int]:
            return [int(number) for number in re.findall(rf"^; {name}: (\d+)", assembly, re.M)]

        return [
            sum(not BOOKKEEPING.match(name) for name, _ in instructions),
            LEAST_MOVES + sum(bool(MOVE.match(name)) for name, _ in instructions),
            modelled_cycles(instructions, setting.processor),
            statistics.fmean(remarks("NumVgprs") or [0]),
            1 / statistics.geometric_mean(remarks("Occupancy") or [1]),
            LEAST_SCRATCH + sum(remarks("ScratchSize")),
        ]

    for module, ours, theirs in side_by_side(setting, measure):
        yield module, [a / b if a and b else None for a, b in zip(ours, theirs, strict=True)]


def report_quality(setting: Setting) -> None:
    """counts and modelled cycles, as swell's over the peer's; below 1 is better"""
    table = Table("module", dict.fromkeys(MEASURES, "{:.3f}"))
    rows = []
    for module, row in qualities(setting):
        rows.append(row)
        table.add(module.name, *row)
    columns = [list(column) for column in zip(*rows, strict=True)]
    table.add("geometric mean", *map(geometric_mean, columns))
    table.add("modules better", *(sum(ratio < 1 for ratio in column if ratio) for column in columns), form="{}")
    table.add("modules worse", *(sum(ratio > 1 for ratio in column if ratio) for column in columns), form="{}")
