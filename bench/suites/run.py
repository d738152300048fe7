#!/usr/bin/env python3
"""Runs other projects' tests on the emulator, on swell's code with fallback off. What fails runs again on LLVM's code.

The exit status is 1 if a case fails with swell's code alone, or if none passes. docs/verification.md has the method.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NO_TESTS_LEFT = 5  # pytest's status

# For each case: passed, failed, skipped or too long, and the cause.
Outcomes = dict[str, tuple[str, str]]
# Runs all cases on swell's code, or else the given ones on LLVM's.
Suite = Callable[[argparse.Namespace, str, Path, Collection[str] | None], Outcomes]


def run_triton(options: argparse.Namespace, mcpu: str, folder: Path, again: Collection[str] | None) -> Outcomes:
    """Triton's test_core.py. This Python needs swell, Triton, PyTorch and pytest."""
    log, listed = folder / "log", folder / "cases"
    if options.resume and not again:
        log = options.resume / f"{mcpu}.log"
        log.touch()
    else:
        log.write_text("")
    listed.write_text("\n".join(again or []))
    environment = os.environ | {
        "SWELL_TRITON": "0" if again else "1",
        "SWELL_TRITON_DEVICE": " ".join([mcpu, *options.flag]),
        "PYTHONPATH": str(HERE),
        "SAMPLE_MOST": str(options.most),
        "SAMPLE_CASES": str(listed) if again else "",
        "SAMPLE_SECONDS": str(options.seconds),
        "SAMPLE_LOG": str(log),
    }
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", "-rN", "-psample", "-pno:cacheprovider"]
    done = subprocess.run([*command, options.path, "--device=cpu", "-k", options.only], env=environment)
    if done.returncode not in (0, 1, NO_TESTS_LEFT):
        raise SystemExit(f"pytest ended with status {done.returncode}")
    return {
        name: (outcome, cause)
        for name, outcome, cause in (line.split("\t", 2) for line in log.read_text().splitlines())
    }


def run_program(options: argparse.Namespace, mcpu: str, label: str, *command: str | Path) -> Outcomes:
    """A program that prints `name(parameters): OK` for each case. A report fails the case that it comes before."""
    runner = ["prlimit", f"--cpu={options.seconds}:", "--core=0", options.build / "bin/swell-run", f"--mcpu={mcpu}"]
    runner += ["--keep-going", "--unwritten-reads=ignore", *options.flag, "--"]
    done = subprocess.run(
        [*runner, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    outcomes: Outcomes = {}
    cause = ""
    for line in re.sub(r"\x1b\[[0-9;]*m", "", done.stdout).splitlines():
        if report := re.search("swell-run: error: (.*)", line):
            cause = cause or report[1]
        elif case := re.search(r" (\w+\(.*\)): .*(OK|FAIL|not supported)", line):
            outcome = (
                "skipped" if case[2] == "not supported" else "passed" if case[2] == "OK" and not cause else "failed"
            )
            if outcomes.get(case[1], ("passed",))[0] != "failed":
                outcomes[case[1]] = outcome, cause or line[: case.start()].strip()
            cause = ""
    if done.returncode == -signal.SIGXCPU:
        outcomes[f"{label}(the rest)"] = "too long", ""
    elif done.returncode not in (0, 1) or cause:
        outcomes[f"{label}(the rest)"] = "failed", cause or f"the program ended with status {done.returncode}"
    return outcomes


def run_ggml(options: argparse.Namespace, mcpu: str, folder: Path, again: Collection[str] | None) -> Outcomes:
    """ggml's test-backend-ops, built for HIP through swell-launch; and as --peer, built without it."""
    if again and not options.peer:
        return {}
    operations = sorted({name.partition("(")[0] for name in again}) if again else options.only.split(",")
    outcomes: Outcomes = {}
    for operation in operations:
        command = [options.peer if again else options.path, "test", *(["-o", operation] if operation else [])]
        outcomes |= run_program(options, mcpu, operation, *command, "-p", options.parameters)
    return outcomes


def run_rocprim(options: argparse.Namespace, mcpu: str, folder: Path, again: Collection[str] | None) -> Outcomes:
    """rocPRIM's sorts, scans and reductions, from librocprim-dev. The path is that of ROCm's device bitcode."""
    launcher = [] if again else [options.build / "bin/swell-launch"]
    flags = ["-O3", "-w", f"--offload-arch={mcpu}", f"--rocm-device-lib-path={options.path}"]
    flags += [f"--include={ROOT}/tests/integration/hip/compat.h", f"--include={HERE}/rocprim_compat.h"]
    subprocess.run(
        [*launcher, "clang++-22", *flags, "-c", HERE / "primitives.hip", "-o", folder / "main.o"], check=True
    )
    subprocess.run(["clang++-22", folder / "main.o", "-lamdhip64", "-o", folder / "primitives"], check=True)
    return run_program(options, mcpu, "primitives", folder / "primitives")


SUITES: dict[str, Suite] = {"triton": run_triton, "ggml": run_ggml, "rocprim": run_rocprim}


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"\n  {name:9}{suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"suites:{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("suite", choices=SUITES)
    add("path", type=Path)
    add("--mcpu", default="gfx942,gfx1100", help="the processors (default: %(default)s)")
    add("--only", default="", help="triton: an expression for pytest's -k; ggml: operations, with commas between them")
    add("--most", type=int, default=0, help="triton: at most so many cases of each test")
    add("--resume", type=Path, help="triton: a folder that keeps outcomes; only what has failed runs again")
    add("--seconds", type=int, default=600, help="CPU time for a case of Triton's, or a program (default: 600)")
    add("--parameters", default="", help="ggml: a regular expression for the cases' parameters")
    add("--peer", type=Path, help="ggml: the program as LLVM compiles it")
    add("--flag", action="append", default=[], help="one for the emulator, as in --flag=--no-lds-races")
    add("--build", type=Path, default=ROOT / "build", help="the build of swell to use (default: build)")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    os.environ["SWELL_STRICT"] = "1"
    status = 0
    for mcpu in options.mcpu.split(","):
        with tempfile.TemporaryDirectory() as folder:
            ours = SUITES[options.suite](options, mcpu, Path(folder), None)
            failed = [name for name, (outcome, _) in ours.items() if outcome == "failed"]
            theirs = SUITES[options.suite](options, mcpu, Path(folder), failed) if failed else {}
        # A case that LLVM's code has not been seen to fail counts against swell.
        alone = [name for name in failed if theirs.get(name, ("unknown",))[0] != "failed"]
        for name in failed:
            print(f"{'with swell alone' if name in alone else 'with both'}: {name}: {ours[name][1]}")
        print(*(f"too long: {name}\n" for name, (outcome, _) in ours.items() if outcome == "too long"), sep="", end="")
        both = len(failed) - len(alone)
        counts = Counter(outcome for outcome, _ in ours.values())
        print(
            f"{options.suite}, {mcpu}: {counts['passed']} pass, {counts['skipped']} skipped, "
            f"{counts['too long']} too long, {both} fail with both compilers, {len(alone)} fail with swell alone",
            flush=True,
        )
        status |= bool(alone) or not counts["passed"]
    return status


if __name__ == "__main__":
    sys.exit(main())
