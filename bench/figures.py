"""The README's table."""

import statistics
from dataclasses import replace

from inputs import PROCESSORS, SUITES
from quality import MEASURES, qualities
from setting import Setting
from speed import in_total, speeds
from table import Table, geometric_mean


def report_figures(setting: Setting) -> None:
    """the README's table: compile time and code quality beside the peer's, on what `inputs` has made"""
    folder = setting.build / "inputs"
    if not (folder / "arguments.txt").exists():
        raise SystemExit(f"{folder} is not complete: run scripts/figures")
    columns = {"modules": "{}", "swell ms": "{:.0f}", "peer ms": "{:.0f}", "in total": "{:.1f}x"}
    columns |= {"swell MiB": "{:.0f}", "peer MiB": "{:.0f}", "median": "{:.1f}x"}
    table = Table(" and ".join(PROCESSORS), columns | dict.fromkeys(MEASURES, "{:.2f}"))
    for suite in SUITES:
        times, ratios = [], []
        for processor in PROCESSORS:
            modules = sorted(folder.glob(f"{suite.folder}/*.{processor}.*"))[:: max(1, round(1 / setting.size))]
            flags = [*suite.flags(processor), *setting.flags]
            part = replace(setting, processor=processor, flags=flags, optimizes=suite.optimizes, inputs=modules)
            times += [row for _, row in speeds(part)]
            ratios += [row for _, row in qualities(part)]
        median = statistics.median(row.ratio for row in times)
        means = (geometric_mean(list(column)) for column in zip(*ratios, strict=True))
        table.add(suite.title, len(times), *in_total(times), median, *means)
