#!/usr/bin/env python3
"""Measures swell, beside a peer: llc-22, or another build of swellc. docs/performance.md has the method."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from emulation import report_emulator
from figures import report_figures
from inputs import make_inputs
from integrations import report_hip, report_triton
from library import report_library
from quality import report_quality
from scaling import print_chart, report_scaling, write_shapes
from setting import ROOT, Setting
from shapes import SHAPES
from sources import report_sources
from speed import report_speed, report_threads
from waits import report_waits

MEASURES: dict[str, Callable[[Setting], None]] = {
    "inputs": make_inputs,
    "figures": report_figures,
    "speed": report_speed,
    "threads": report_threads,
    "library": report_library,
    "scaling": report_scaling,
    "chart": print_chart,
    "shapes": write_shapes,
    "quality": report_quality,
    "waits": report_waits,
    "emulator": report_emulator,
    "triton": report_triton,
    "hip": report_hip,
    "sources": report_sources,
}


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"\n  {name:9}{measure.__doc__}" for name, measure in MEASURES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"measures:{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("measure", choices=MEASURES, metavar="MEASURE")
    add("inputs", nargs="*", type=Path, help=".ll, .bc or .cl files, or folders (default: bench/kernels)")
    add("--mcpu", default="gfx1100", help="the processor (default: %(default)s)")
    add("--level", default="3", choices="0123", help="swellc's -O level; the peer runs at -O3")
    add("--flag", action="append", default=[], help="one more flag for both, as in --flag=-fp-contract=fast")
    add("--optimize", action="store_true", help="the inputs are unoptimised: swellc optimises, and opt runs before llc")
    add("--build", type=Path, default=ROOT / "build", help="the build of swell to measure (default: build)")
    add("--peer", type=Path, default="llc-22", help="the compiler to compare with (default: %(default)s)")
    add("--shape", action="append", default=[], choices=SHAPES, metavar="NAME", help="only this generated shape")
    add("--size", type=float, default=1, help="a factor on the size of generated inputs, or the share of ggml")
    add("--repeats", type=int, default=3, choices=range(1, 100), metavar="N", help="take the best of so many runs")
    return parser.parse_intermixed_args()


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        setting = Setting(
            build=arguments.build.resolve(),
            processor=arguments.mcpu,
            level=arguments.level,
            flags=arguments.flag,
            optimizes=arguments.optimize,
            peer_program=arguments.peer,
            inputs=arguments.inputs or [ROOT / "bench/kernels"],
            shapes=arguments.shape,
            size=arguments.size,
            repeats=arguments.repeats,
            folder=Path(folder),
        )
        try:
            MEASURES[arguments.measure](setting)
        except subprocess.CalledProcessError as error:
            raise SystemExit(f"failed: {' '.join(map(str, error.cmd))}\n{error.stderr or ''}") from None
        except OSError as error:
            raise SystemExit(error) from None


if __name__ == "__main__":
    main()
