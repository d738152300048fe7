#!/usr/bin/env python3
"""Measures swellc beside llc-22, or beside another build of swellc. See docs/performance.md."""

import argparse
import tempfile
from pathlib import Path

from inputs import ROOT, Compiler, find_modules
from quality import report_quality
from speed import report_speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "quality"])
    parser.add_argument("inputs", nargs="*", type=Path, help=".ll, .bc or .cl files, or folders (bench/kernels)")
    parser.add_argument("--mcpu", default="gfx1100")
    parser.add_argument("--level", default="3", choices="0123", help="swellc's -O level; the peer runs at -O3")
    parser.add_argument("--flag", action="append", default=[], help="one more flag for both compilers")
    parser.add_argument("--swellc", default=str(ROOT / "build/bin/swellc"))
    parser.add_argument("--peer", default="llc-22", help="the compiler to compare with")
    args = parser.parse_intermixed_args()

    flags = ("-mtriple=amdgcn-amd-amdhsa", f"-mcpu={args.mcpu}", *args.flag)
    swell = Compiler(args.swellc, (*flags, f"-O{args.level}"))
    peer = Compiler(args.peer, (*flags, "-O3"))
    with tempfile.TemporaryDirectory() as folder:
        modules = find_modules(args.inputs or [ROOT / "bench/kernels"], args.mcpu, Path(folder))
        if not modules:
            parser.error("no module was found")
        if args.measure == "speed":
            report_speed(swell, peer, modules)
        else:
            report_quality(swell, peer, modules, args.mcpu)


if __name__ == "__main__":
    main()
