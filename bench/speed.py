"""Compile time and peak memory, beside another compiler's."""

import re
import statistics
import subprocess
from collections import Counter
from pathlib import Path

from inputs import Compiler


def pass_times(swell: Compiler, module: Path) -> dict[str, float]:
    report = swell.run(module, "-filetype=obj", "-o", "/dev/null", "-time-passes", "-j1").stderr
    return {name: float(time) for time, name in re.findall(r"^ *([\d.]+) ms +[\d.]+% +(\S+)$", report, re.M)}


def report_speed(swell: Compiler, peer: Compiler, modules: list[Path]) -> None:
    print(f"{'module':44}{'swell ms':>10}{'peer ms':>10}{'ratio':>8}{'swell MiB':>11}{'peer MiB':>10}")
    pairs = []
    profile: Counter[str] = Counter()
    for module in modules:
        try:
            theirs = peer.cost(module)
        except subprocess.CalledProcessError:
            continue
        ours = swell.cost(module, repeats=3)
        pairs.append((ours, theirs))
        profile.update({name: round(1000 * time) for name, time in pass_times(swell, module).items()})
        print(
            f"{module.name[-43:]:44}{1000 * ours.cpu_seconds:10.1f}{1000 * theirs.cpu_seconds:10.1f}"
            f"{theirs.cpu_seconds / ours.cpu_seconds:7.1f}x{ours.peak_mib:11.0f}{theirs.peak_mib:10.0f}"
        )

    print(f"\n{'pass':24}{'ms':>10}{'share':>8}")
    profile.pop("total", 0)
    for name, microseconds in profile.most_common():
        print(f"{name:24}{microseconds / 1000:10.1f}{microseconds / profile.total():8.1%}")

    total = sum(theirs.cpu_seconds for _, theirs in pairs) / sum(ours.cpu_seconds for ours, _ in pairs)
    median = statistics.median(theirs.cpu_seconds / ours.cpu_seconds for ours, theirs in pairs)
    peaks = [max(pair[side].peak_mib for pair in pairs) for side in (0, 1)]
    print(f"\nCPU time: {total:.1f}x as fast in total, median {median:.1f}x, over {len(pairs)} modules")
    print(f"peak memory: {peaks[0]:.0f} MiB against {peaks[1]:.0f} MiB")
