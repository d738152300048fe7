"""Counts the f32 quotients of a shared divisor that differ from the host's."""

import math
import random
import sys
from array import array
from pathlib import Path

import kernels

SPECIAL = [0.0, -0.0, math.inf, -math.inf, math.nan, 2.0**-149, 2.0**-126, 3.4028234663852886e38, 1.0, -3.0]
BODY = """%one = insertelement <2 x float> poison, float {divisor}, i32 0
  %both = shufflevector <2 x float> %one, <2 x float> poison, <2 x i32> zeroinitializer
  %r = fdiv <2 x float> %a, %both"""


def quotient(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def case(generator: random.Random, constant: float | None) -> tuple[list[float], float]:
    kind = generator.randrange(3)
    if kind == 0:
        return generator.choices(SPECIAL, k=2), constant or generator.choice(SPECIAL)
    if kind == 1:
        *dividends, divisor = array("f", generator.randbytes(12))
        return dividends, constant or divisor
    divisor = constant or 2.0 * generator.randrange(1, 1000)
    return [generator.randrange(1, 1000, 2) * 2.0**-150 * divisor for _ in range(2)], divisor


def main(processor: str, count: int, folder: Path) -> None:
    generator = random.Random(1)
    folder.mkdir(exist_ok=True)
    for label, constant in (("variable", None), ("constant", 98.0)):
        cases = [case(generator, constant) for _ in range(count)]
        dividends = array("f", [each for pair, _ in cases for each in pair])
        divisors = array("f", [divisor for _, divisor in cases])
        wanted = array("f", [quotient(each, divisors[index // 2]) for index, each in enumerate(dividends)])

        module = kernels.kernel(
            "divide", "<2 x float>", ["<2 x float>", "float"], BODY.format(divisor=constant or "%b")
        )
        kernels.compile_module(module, processor, folder / "shared.s", "asm")
        kernels.compile_module(module, processor, folder / "shared.hsaco")
        launch = kernels.launch("divide", count, 8, [dividends.tobytes(), divisors.tobytes()])
        got = array("f", kernels.run(folder / "shared.hsaco", [launch])[0])
        wrong = sum(g.hex() != w.hex() for g, w in zip(got, wanted, strict=True))
        assembly = (folder / "shared.s").read_text()
        uses = " and ".join(f"{assembly.count(name)} {name}" for name in ("v_rcp", "v_div_scale"))
        print(f"{label}: {wrong} of {len(wanted)} differ, with {uses}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
