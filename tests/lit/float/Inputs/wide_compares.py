"""Compares f64 values, and their magnitudes, with constants under every predicate."""

import itertools
import math
import operator
import struct
import sys
from array import array
from pathlib import Path

import kernels

RELATIONS = {"eq": operator.eq, "gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
PREDICATES = [order + name for order in "ou" for name in [*RELATIONS, "ne"]] + ["ord", "uno"]
BOUNDS = [0.0, 0.1, 2.0, math.inf, -2.0]


def bits_of(number: float) -> int:
    return struct.unpack("Q", struct.pack("d", number))[0]


def holds(predicate: str, x: float, bound: float) -> bool:
    if math.isnan(x):
        return predicate[0] == "u"
    return predicate == "ord" or (predicate != "uno" and RELATIONS.get(predicate[1:], operator.ne)(x, bound))


def main(processor: str, folder: Path) -> None:
    near = [(bits_of(abs(bound)) + step) % 2**63 for bound in BOUNDS[:4] for step in (-(2**32), -1, 0, 1, 2, 2**32)]
    words = array("Q", [word | sign << 63 for word in near for sign in (0, 1)]).tobytes().ljust(64 * 8, b"\0")
    cases = list(itertools.product(PREDICATES, BOUNDS, ("%a", "%magnitude")))
    module = "".join(
        kernels.kernel(
            f"k{index}",
            "i8",
            ["double"],
            f"%magnitude = call double @llvm.fabs.f64(double %a)\n"
            f"  %holds = fcmp {predicate} double {operand}, 0x{bits_of(bound):016X}\n  %r = zext i1 %holds to i8",
        )
        for index, (predicate, bound, operand) in enumerate(cases)
    )
    folder.mkdir(exist_ok=True)
    kernels.compile_module(module, processor, folder / "compares.s", "asm")
    kernels.compile_module(module, processor, folder / "compares.hsaco")
    results = kernels.run(
        folder / "compares.hsaco", [kernels.launch(f"k{i}", 64, 1, [words]) for i in range(len(cases))]
    )
    wrong = sum(
        got != holds(predicate, x if operand == "%a" else abs(x), bound)
        for (predicate, bound, operand), result in zip(cases, results, strict=True)
        for x, got in zip(array("d", words), result, strict=True)
    )
    converted = len(cases) - (folder / "compares.s").read_text().count("_f64_e")
    print(f"{wrong} of {64 * len(cases)} differ; {converted} of {len(cases)} compares are on integers")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
