"""Runs each expanded operation on edge and random values, and holds it to its bound against exact arithmetic."""

import decimal
import math
import operator
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path

import kernels

Number = float | int | Fraction


@dataclass(frozen=True)
class Float:
    name: str
    bits: int
    fraction_bits: int

    @property
    def bias(self) -> int:
        return 2 ** (self.bits - self.fraction_bits - 2) - 1

    def decode(self, word: int) -> float:
        exponent, fraction = divmod(word % 2 ** (self.bits - 1), 2**self.fraction_bits)
        if exponent > 2 * self.bias:
            magnitude = math.nan if fraction else math.inf
        else:
            significand = fraction + (exponent > 0) * 2**self.fraction_bits
            magnitude = math.ldexp(significand, max(exponent, 1) - self.bias - self.fraction_bits)
        return -magnitude if word >> (self.bits - 1) else magnitude

    def ulp(self, exact: Fraction) -> Fraction:
        exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
        exponent -= abs(exact) < Fraction(2) ** exponent
        return Fraction(2) ** (max(exponent, 1 - self.bias) - self.fraction_bits)

    def round(self, value: Number, to_integer: Callable[[Fraction], int] = round) -> float:
        if isinstance(value, float) and (value == 0 or not math.isfinite(value)):
            return value
        ulp = self.ulp(Fraction(value))
        rounded = to_integer(Fraction(value) / ulp) * ulp
        return math.copysign(math.inf if abs(rounded) >= 2 ** (self.bias + 1) else rounded, -1 if value < 0 else 1)

    def sample(self, generator: random.Random) -> int:
        """Extreme exponents, long runs of equal bits and near ties are all common. NaNs are quiet."""
        top = 2 * self.bias + 1
        near_one = min(max(self.bias + generator.randint(-26, 26) * generator.randint(0, 5) // 2, 0), top - 1)
        exponent = generator.choice([near_one] * 8 + [generator.randrange(top)] * 3 + [0, 0, 1, top - 1, top])
        kept = generator.choice([self.fraction_bits, generator.randint(0, self.fraction_bits), 0, 8, 11])
        dropped = max(self.fraction_bits - kept, 0)
        fraction = generator.getrandbits(self.fraction_bits) >> dropped << dropped
        fraction = (fraction + generator.choice([0, 0, 1, -1])) % 2**self.fraction_bits
        if exponent == top and fraction:
            fraction |= 2 ** (self.fraction_bits - 1)
        return (generator.getrandbits(1) * (top + 1) + exponent) << self.fraction_bits | fraction


@dataclass(frozen=True)
class Integer:
    bits: int
    signed: bool

    @property
    def name(self) -> str:
        return f"i{self.bits}"

    @property
    def least(self) -> int:
        return -(2 ** (self.bits - 1)) if self.signed else 0

    def decode(self, word: int) -> int:
        return (word - self.least) % 2**self.bits + self.least

    def sample(self, generator: random.Random) -> int:
        length = generator.randint(1, self.bits)
        dropped = max(length - generator.choice([length, 9, 12, 25, 54]), 0)
        value = (generator.getrandbits(length) >> dropped << dropped) + generator.choice([0, 0, 1, -1])
        return value * generator.choice([1, 1, -1]) % 2**self.bits


HALF, BRAIN = Float("half", 16, 10), Float("bfloat", 16, 7)
SINGLE, DOUBLE = Float("float", 32, 23), Float("double", 64, 52)
FLOATS = (HALF, BRAIN, SINGLE, DOUBLE)


@dataclass(frozen=True)
class Case:
    instruction: str
    result: Float | Integer
    operands: tuple[Float | Integer, ...]
    exact: Callable[..., Number | None]  # None where any result will do
    ulp: float = 0


def finite(*values: float) -> bool:
    return all(map(math.isfinite, values))


def divide(a: float, b: float) -> Number:
    if b == 0:
        return a * math.copysign(math.inf, b)
    return Fraction(a) / Fraction(b) if finite(a, b) and a else a / b


def fma(a: float, b: float, c: float) -> Number:
    if not finite(a, b, c):
        return c if finite(a, b) else a * b + c
    return Fraction(a) * Fraction(b) + Fraction(c) or a * b + c


def remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if finite(a) and b else math.nan


def exponential(base: float, a: float) -> float:
    return math.inf if a > 200 else math.exp(a) if base == math.e else base**a


def wide_exponential(base: int, a: float) -> Number:
    """A base of 0 stands for e."""
    if not abs(a) < 1100:
        return 0.0 if a < 0 else a * math.inf
    with decimal.localcontext(decimal.Context(prec=40)):
        return Fraction((decimal.Decimal(a) * (decimal.Decimal(base).ln() if base else 1)).exp())


def logarithm(function: Callable[[float], float], a: float) -> float:
    return function(a) if a > 0 else -math.inf if a == 0 else math.nan


def power(a: float, b: float) -> float | None:
    try:
        result = math.pow(a, b)
    except ValueError:
        return math.nan if a else None
    except OverflowError:
        return None
    return result if not finite(a, b) or 2**-12 < abs(result) < 2**12 else None


def round_away(a: float) -> float:
    return math.copysign(math.floor(abs(Fraction(a)) + Fraction(1, 2)), a) if finite(a) else a


def truncate(to: Integer, saturates: bool, a: float) -> int | None:
    whole = int(a) if finite(a) else 0 if math.isnan(a) else int(math.copysign(2**200, a))
    limited = min(max(whole, to.least), to.least + 2**to.bits - 1)
    return limited if saturates or (limited == whole and finite(a)) else None


def directed(to: Float, to_integer: Callable[[Fraction], int], a: float) -> float | None:
    return to.round(a, to_integer) if not finite(a) or abs(a) < 2 ** (to.bias + 1) else None


def extremum(pick: Callable[..., float], keeps_nans: bool, a: float, b: float) -> float:
    if math.isnan(a) or math.isnan(b):
        return math.nan if keeps_nans else b if math.isnan(a) else a
    return pick(a, b, key=lambda x: (x, math.copysign(1, x)))


def call(name: str, t: Float, count: int, exact: Callable[..., Number | None], ulp: float = 0, tail: str = "") -> Case:
    arguments = ", ".join(f"{t.name} %{n}" for n in "abc"[:count])
    return Case(f"call {t.name} @llvm.{name}({arguments}){tail}", t, (t,) * count, exact, ulp)


def arithmetic_cases() -> Iterator[Case]:
    def root(a: float) -> float:
        return math.nan if a < 0 else math.sqrt(a)

    def scale(a: float, n: int) -> Number:
        return Fraction(a) * Fraction(2) ** min(max(n, -3000), 3000) if finite(a) and a else a

    for t in FLOATS:
        yield Case(f"fdiv {t.name} %a, %b", t, (t, t), divide)
        yield Case(f"fdiv {t.name} 1.0, %a", t, (t,), partial(divide, 1.0))
        yield Case(f"frem {t.name} %a, %b", t, (t, t), remainder)
        yield Case(f"fadd {t.name} %a, %b", t, (t, t), lambda a, b: fma(a, 1.0, b))
        yield Case(f"call {t.name} @llvm.ldexp({t.name} %a, i64 %b)", t, (t, Integer(64, True)), scale)
        yield call("fma", t, 3, fma)
        yield call("sqrt", t, 1, root, 0.51 if t == HALF else 0)
        yield call("round", t, 1, round_away)
        yield call("copysign", t, 2, math.copysign)
        for name, pick in (("min", min), ("max", max)):
            yield call(f"{name}imum", t, 2, partial(extremum, pick, True))
            yield call(f"{name}imumnum", t, 2, partial(extremum, pick, False))
    yield Case("fdiv float %a, %b, !fpmath !{float 2.5}", SINGLE, (SINGLE, SINGLE), divide, 2.5)
    yield Case("fdiv float 1.0, %a, !fpmath !{float 1.0}", SINGLE, (SINGLE,), partial(divide, 1.0), 1)
    yield call("sqrt", SINGLE, 1, root, 1, ", !fpmath !{float 1.0}")
    yield call("pow", SINGLE, 2, power, 32)
    for t in (HALF, BRAIN, SINGLE):
        for suffix, base, inverse, ulp in (
            ("2", 2.0, math.log2, 1),
            ("", math.e, math.log, 3),
            ("10", 10.0, math.log10, 3),
        ):
            yield call(f"exp{suffix}", t, 1, partial(exponential, base), ulp)
            yield call(f"log{suffix}", t, 1, partial(logarithm, inverse), ulp)
    for suffix in "", "2", "10":
        yield call(f"exp{suffix}", DOUBLE, 1, partial(wide_exponential, int(suffix or 0)), 1)


def conversion_cases() -> Iterator[Case]:
    for t in FLOATS:
        for to in FLOATS:
            if to.bits != t.bits:
                yield Case(
                    f"{'fpext' if to.bits > t.bits else 'fptrunc'} {t.name} %a to {to.name}", to, (t,), operator.pos
                )
        for i in (Integer(bits, signed) for bits in (8, 16, 32, 64, 128) for signed in (False, True)):
            letter = "s" if i.signed else "u"
            yield Case(f"{letter}itofp {i.name} %a to {t.name}", t, (i,), operator.pos)
            yield Case(f"fpto{letter}i {t.name} %a to {i.name}", i, (t,), partial(truncate, i, False))
            yield Case(f"call {i.name} @llvm.fpto{letter}i.sat({t.name} %a)", i, (t,), partial(truncate, i, True))
    for t, to in ((SINGLE, HALF), (DOUBLE, HALF), (DOUBLE, SINGLE)):
        for mode, to_integer in (("upward", math.ceil), ("downward", math.floor), ("towardzero", math.trunc)):
            instruction = f'call {to.name} @llvm.fptrunc.round({t.name} %a, metadata !"round.{mode}")'
            yield Case(instruction, to, (t,), partial(directed, to, to_integer))


def is_right(case: Case, got: float, exact: Number | None) -> bool:
    if exact is None or isinstance(case.result, Integer):
        return exact is None or got == exact
    nearest = case.result.round(exact)
    if repr(got) == repr(float(nearest)):
        return True
    if not case.ulp or not finite(got, nearest) or exact == 0:
        return False
    # As AMD counts it: a bound of 1 ULP or more is from the correctly rounded value.
    reference = Fraction(nearest if case.ulp >= 1 else exact)
    return abs(Fraction(got) - reference) <= case.ulp * case.result.ulp(Fraction(exact))


def main(count: int, folder: Path, processors: list[str]) -> int:
    generator = random.Random(1)
    cases = [*arithmetic_cases(), *conversion_cases()]
    module, launches, expectations = "", [], []
    for index, case in enumerate(cases):
        name = f"case{index}"
        module += kernels.kernel(name, case.result.name, [t.name for t in case.operands], f"%r = {case.instruction}")
        columns = [(t, [t.sample(generator) for _ in range(count)]) for t in case.operands]
        inputs = [b"".join(word.to_bytes(t.bits // 8, "little") for word in words) for t, words in columns]
        launches.append(kernels.launch(name, count, case.result.bits // 8, inputs))
        rows = zip(*([t.decode(word) for word in words] for t, words in columns), strict=True)
        expectations.append([(row, case.exact(*row)) for row in rows])

    folder.mkdir(exist_ok=True)
    failures = 0
    for processor in processors:
        kernels.compile_module(module, processor, folder / "cases.hsaco")
        for case, expected, data in zip(
            cases, expectations, kernels.run(folder / "cases.hsaco", launches), strict=True
        ):
            size = case.result.bits // 8
            for index, (row, exact) in enumerate(expected):
                got = case.result.decode(int.from_bytes(data[index * size : (index + 1) * size], "little"))
                if not is_right(case, got, exact):
                    wanted = case.result.round(exact) if isinstance(case.result, Float) else exact
                    print(f"{processor}: {case.instruction} of {row} gives {got}, not {wanted}")
                    failures += 1
                    break
    print(f"{len(cases)} operations, {failures} wrong")
    return failures


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]) != 0)
