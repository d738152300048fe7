"""The emulator's speed, with all its checks on."""

import json
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from setting import ROOT, Cost, Setting, best_of, call, cost_of
from table import Table

MATRIX_OPERATIONS = 2 * 16**3


@dataclass(frozen=True)
class Workload:
    source: str
    kernel: str
    grid: list[int]
    block: list[int]
    arguments: list[dict[str, Any]]
    operations: int = 0


def zeros(size: int) -> dict[str, Any]:
    return {"buffer": "", "size": size}


def integer(value: int) -> dict[str, Any]:
    return {"value": {"i32": value}}


def workloads(setting: Setting) -> list[Workload]:
    side, order, products = 16 * setting.sized(64), 64 * setting.sized(12), setting.sized(16_000)
    image = [zeros(side * side), zeros(side * side), integer(side), integer(side)]
    matrices = [*[zeros(4 * order * order)] * 3, integer(order)]
    hashes = 256 * setting.sized(2048)
    found = [
        Workload(
            "examples/mandelbrot.cl", "mandelbrot", [side] * 2, [16, 16], [zeros(4 * side**2), *image[2:], integer(200)]
        ),
        Workload(
            "bench/kernels/hash.cl", "mix32", [hashes], [256], [zeros(64 * hashes + 2**16), zeros(32 * hashes + 2**16)]
        ),
        Workload("bench/kernels/gemm.cl", "gemm_f32_4", [order // 4] * 2, [16, 16], matrices),
    ]
    if re.match(r"gfx(908|90a|94|95|11|12)", setting.processor):
        groups, lanes = 32, 64 if setting.processor.startswith("gfx9") else 32
        arguments = [zeros(32 * groups * lanes), integer(products)]
        operations = groups * products * MATRIX_OPERATIONS
        found.append(
            Workload("bench/workloads/matrix.cl", "products", [groups * lanes], [lanes], arguments, operations)
        )
    return found


def prepare(setting: Setting, workload: Workload) -> tuple[list[str], list[str]]:
    """The commands that run it, and one work-group of it."""
    module, code = (Path(setting.folder, workload.kernel + suffix) for suffix in (".bc", ".hsaco"))
    call(ROOT / "scripts/opencl-to-ir", ROOT / workload.source, f"-mcpu={setting.processor}", "-o", module)
    setting.swell.run(module, "-filetype=hsaco", f"-o={code}")

    def command(name: str, grid: list[int]) -> list[str]:
        launch = code.with_suffix(f".{name}.json")
        shape = {"grid": grid, "block": workload.block}
        launch.write_text(json.dumps({"kernel": workload.kernel, **shape, "args": workload.arguments}))
        return [str(setting.build / "bin/swell-run"), str(code), f"--launch={launch}", "--show=0"]

    return command("whole", workload.grid), command("one", workload.block)


def wall_seconds_of_two(command: list[str]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: call(*command), range(2)))
    return time.perf_counter() - start


def report_emulator(setting: Setting) -> None:
    """swell-run's wave instructions a second on one thread, and its gain from a second"""
    columns = {"M instructions": "{:.1f}", "M a second": "{:.1f}", "GFLOP/s": "{:.1f}"}
    # Two separate runs at once show what the machine itself gains from a second core.
    table = Table("kernel", columns | dict.fromkeys(("2 threads", "2 processes"), "{:.2f}x"))
    for workload in workloads(setting):
        whole, start = prepare(setting, workload)
        instructions, first = (int(call(*command).stdout.split()[1]) for command in (whole, start))
        # They take turns, so that a change in the machine's speed meets them all.
        commands = [start, [*whole, "--threads=1"], [*whole, "--threads=2"]]
        rounds, process_gains = [], []
        for _ in range(setting.repeats):
            rounds.append([cost_of(command, subprocess.DEVNULL) for command in commands])
            process_gains.append(2 * rounds[-1][1].wall_seconds / wall_seconds_of_two(commands[1]))
        fixed, one, two = (best_of(list(costs)) for costs in zip(*rounds, strict=True))
        if one.cpu_seconds < 1.5 * fixed.cpu_seconds or two.wall_seconds < 1.2 * fixed.wall_seconds:
            # A difference would be mostly noise, so start-up counts.
            fixed, first = Cost(0, 0, 0), 0
        rate = (1 - first / instructions) / (one.cpu_seconds - fixed.cpu_seconds)
        gain = statistics.median(
            (single.wall_seconds - fixed.wall_seconds) / (double.wall_seconds - fixed.wall_seconds)
            for _, single, double in rounds
        )
        millions = instructions / 1e6
        figures = millions, millions * rate, workload.operations / 1e9 * rate or None
        table.add(workload.kernel, *figures, gain, statistics.median(process_gains))
