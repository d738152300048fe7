"""A plugin for pytest that takes a sample of the cases, and logs each outcome as soon as it is known."""

import os
import signal
from collections import defaultdict
from typing import Any

import pytest


def pytest_collection_modifyitems(items: list[Any]) -> None:
    """Keeps the listed cases; or else so many of each test's, spread evenly, that the log has not settled."""
    if listed := os.environ.get("SAMPLE_CASES"):
        with open(listed) as file:
            names = set(file.read().splitlines())
        items[:] = [item for item in items if item.name in names]
        return
    most = int(os.environ["SAMPLE_MOST"]) or len(items)
    tests = defaultdict(list)
    for item in items:
        tests[item.originalname].append(item)
    with open(os.environ["SAMPLE_LOG"]) as log:
        outcomes = {name: outcome for name, outcome, _ in (line.split("\t", 2) for line in log)}
    chosen = [
        cases[index] for cases in tests.values() for index in sorted({n * len(cases) // most for n in range(most)})
    ]
    items[:] = [item for item in chosen if outcomes.get(item.name, "failed") == "failed"]


def pytest_runtest_call() -> None:
    """Some cases are sized for a GPU, and would take hours."""
    signal.signal(signal.SIGPROF, lambda *_: pytest.skip("too long"))
    signal.setitimer(signal.ITIMER_PROF, float(os.environ["SAMPLE_SECONDS"]))


def pytest_runtest_makereport() -> None:
    signal.setitimer(signal.ITIMER_PROF, 0)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "call" or not report.passed:
        crash = getattr(report.longrepr, "reprcrash", None)
        cause = crash.message.partition("\n")[0] if crash else ""
        outcome = "too long" if report.skipped and "Skipped: too long" in report.longreprtext else report.outcome
        with open(os.environ["SAMPLE_LOG"], "a") as log:
            print(report.nodeid.partition("::")[2], outcome, cause, sep="\t", file=log)
