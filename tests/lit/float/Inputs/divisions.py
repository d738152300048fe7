"""Counts the f32 quotients of a flushing function that differ from the host's, with and without its mode switches."""

import random
import re
import sys
from array import array
from pathlib import Path

import kernels

SMALLEST_NORMAL = 2.0**-126


def operands(count: int, generator: random.Random) -> array:
    """Normal numbers, half of them with an exponent near either end."""
    exponents = [*range(1, 255), *range(1, 33)] + [*range(1, 33), *range(223, 255)] * 3
    words = array("I", generator.randbytes(4 * count))
    chosen = generator.choices(exponents, k=count)
    return array("f", array("I", [w & 0x807FFFFF | e << 23 for w, e in zip(words, chosen, strict=True)]).tobytes())


def main(processor: str, count: int, folder: Path) -> None:
    generator = random.Random(1)
    dividends, divisors = operands(count, generator), operands(count, generator)
    # A double has over twice the precision of an f32, so rounding its quotient again is exact.
    exact = [n / d for n, d in zip(dividends, divisors, strict=True)]
    wanted = array("f", exact)
    launches = [kernels.launch("divide", count, 4, [dividends.tobytes(), divisors.tobytes()])]

    folder.mkdir(exist_ok=True)
    flushing = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'
    module = kernels.kernel("divide", "float", ["float", "float"], "%r = fdiv float %a, %b", flushing)
    kernels.compile_module(module, processor, folder / "divide.s", "asm")
    assembly = (folder / "divide.s").read_text()
    without_switches = re.sub(r"^\s*(s_denorm_mode|s_setreg_imm32_b32).*\n", "", assembly, flags=re.MULTILINE)

    for label, text in (("as compiled", assembly), ("without switches", without_switches)):
        target = ("-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}")
        kernels.tool("llvm-mc", *target, "-filetype=obj", "-o", folder / "divide.o", stdin=text)
        kernels.tool("ld.lld", "-shared", folder / "divide.o", "-o", folder / "divide.hsaco")
        got = array("f", kernels.run(folder / "divide.hsaco", launches)[0])
        wrong = sum(
            g != w and (g != 0 or abs(e) >= SMALLEST_NORMAL) for g, w, e in zip(got, wanted, exact, strict=True)
        )
        print(f"{label}: {wrong} of {count} differ")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
