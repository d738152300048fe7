"""Static measures of the generated code, beside another compiler's."""

import re
import statistics
import subprocess
from pathlib import Path

from inputs import Compiler

INSTRUCTION = re.compile(r"^\s+((?:s|v|ds|buffer|global|flat|scratch)_\w+)([^;\n]*)", re.M)
BOOKKEEPING = re.compile(r"s_(wait|nop|delay_alu|clause|code_end)")
BRANCH = re.compile(r"s_(c?branch|setpc|swappc|endpgm)")


def modelled_cycles(instructions: list[tuple[str, str]], processor: str) -> float:
    """What llvm-mca gives one wave that runs straight through the code."""
    text = "\n".join(name + rest for name, rest in instructions if not BRANCH.match(name) and "@" not in rest)
    command = ["llvm-mca-22", "-mtriple=amdgcn", f"-mcpu={processor}", "-iterations=1", "-all-views=false"]
    command += ["-summary-view", "-skip-unsupported-instructions=any"]
    report = subprocess.run(command, input=text, capture_output=True, text=True).stdout
    found = re.search(r"Total Cycles: +(\d+)", report)
    return float(found[1]) if found else 0


def measures(compiler: Compiler, module: Path, processor: str) -> dict[str, float]:
    assembly = compiler.run(module, "-o", "-").stdout
    instructions = INSTRUCTION.findall(assembly)

    def remarks(name: str) -> list[int]:
        return [int(number) for number in re.findall(rf"^; {name}: (\d+)", assembly, re.M)]

    return {
        "instructions": sum(not BOOKKEEPING.match(name) for name, _ in instructions),
        "moves": 1 + sum(bool(re.match(r"[sv]_(dual_)?mov|v_accvgpr", name)) for name, _ in instructions),
        "cycles": modelled_cycles(instructions, processor),
        "VGPRs": statistics.fmean(remarks("NumVgprs") or [0]),
        "1/occupancy": 1 / statistics.geometric_mean(remarks("Occupancy") or [1]),
        "scratch": 64 + sum(remarks("ScratchSize")),
    }


def report_quality(swell: Compiler, peer: Compiler, modules: list[Path], processor: str) -> None:
    """Prints swell's figure over the peer's: below 1 is better."""
    ratios: dict[str, list[float]] = {}
    for module in modules:
        try:
            theirs = measures(peer, module, processor)
        except subprocess.CalledProcessError:
            continue
        ours = measures(swell, module, processor)
        if not ratios:
            ratios = {name: [] for name in ours}
            print(f"{'module':44}" + "".join(f"{name:>13}" for name in ours))
        row = {name: ours[name] / theirs[name] for name in ours if ours[name] and theirs[name]}
        for name, ratio in row.items():
            ratios[name].append(ratio)
        print(f"{module.name[-43:]:44}" + "".join(f"{row.get(name, float('nan')):13.2f}" for name in ours))
    means = (statistics.geometric_mean(column or [1]) for column in ratios.values())
    print(f"{'geometric mean':44}" + "".join(f"{mean:13.3f}" for mean in means))
