// Exponentials, logarithms, powers, sine and cosine, from the hardware's base-2 and whole-turn instructions.

#include "ir/intrinsics.h"
#include "lower/float/float_builder.h"
#include "support/error.h"

#include <cmath>
#include <numbers>

namespace swell::lower {

using namespace ir;

namespace {

constexpr double log2Of10 = std::numbers::ln10 / std::numbers::ln2;

/// A positive constant as the sum of two f32. Both are positive, so that an infinity times each does not cancel.
struct SplitConstant {
  Value head;
  Value tail;
};

SplitConstant split(FloatBuilder& b, double constant) {
  float head = float(constant);
  if (head > constant)
    head = std::nextafter(head, 0.0f);
  return {b.builder.floatConstant(f32, head), b.builder.floatConstant(f32, constant - head)};
}

/// `v_exp_f32` flushes its result, so a denormal one is made larger and scaled back.
Value exp2(FloatBuilder& b, Value x) {
  if (b.type(x) == f16 || b.f32Mode().output == Denormals::Flush)
    return b.intrinsic(Intrinsic::exp2, {x});
  // Exactly 1 below -64, and else 0. Multiply-adds on it are fewer than choices, and can issue in pairs.
  Value distance = b.fma(x, b.number(x, -0x1p18), b.number(x, -0x1p24));
  Value isSmall = b.intrinsic(Intrinsic::fmed3, {distance, b.number(x, 0), b.number(x, 1)});
  Value power = b.intrinsic(Intrinsic::exp2, {b.fma(isSmall, b.number(x, 24), x)});
  return b.mul(power, b.fma(isSmall, b.number(x, 0x1p-24 - 1), b.number(x, 1)));
}

Value exponential(FloatBuilder& b, Value x, double log2OfBase) {
  if (b.type(x) == f16)
    return b.narrow(f16, b.intrinsic(Intrinsic::exp2, {b.mul(b.widen(f32, x), log2OfBase)}));
  if (b.mayApproximate())
    return exp2(b, b.mul(x, log2OfBase, b.origin.flags));

  // Beyond this limit the fraction grows instead, and overflows or underflows in its turn.
  Value limit = b.number(x, 256);
  auto [head, tail] = split(b, log2OfBase);
  Value whole = b.emit(Op::RoundEven, {b.intrinsic(Intrinsic::fmed3, {b.mul(x, head), b.neg(limit), limit})});
  Value fraction = b.fma(x, tail, b.fma(x, head, b.neg(whole)));
  Value power = b.intrinsic(Intrinsic::exp2, {fraction});
  return b.ldexp(power, b.convert(Op::FpToSiSat, i32, whole));
}

/// A constant as the sum of two f64.
struct WideConstant {
  double head;
  double tail = 0;
};

constexpr WideConstant ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
constexpr WideConstant ln10{0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53};
constexpr WideConstant log10Of2{0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};

/// No instruction helps with f64. The result is 2^n * e^r with |r| < 0.35, for which Taylor's series is short.
Value wideExponential(FloatBuilder& b, Value x, WideConstant logOf2, WideConstant lnOfBase) {
  constexpr double limit = 1100;
  constexpr int degree = 13;
  x = b.select(b.compare(Predicate::Ogt, x, limit), b.number(x, limit), x);
  x = b.select(b.compare(Predicate::Olt, x, -limit), b.number(x, -limit), x);
  Value n = b.emit(Op::RoundEven, {b.mul(x, 1 / logOf2.head)});
  Value r = b.fma(n, b.number(x, -logOf2.head), x);
  if (logOf2.tail != 0)
    r = b.fma(n, b.number(x, -logOf2.tail), r);
  if (lnOfBase.tail != 0)
    r = b.fma(r, b.number(x, lnOfBase.head), b.mul(r, lnOfBase.tail));
  std::array<double, degree + 1> factorials{1};
  for (int k = 1; k <= degree; ++k)
    factorials[k] = k * factorials[k - 1];
  Value sum = b.number(x, 1 / factorials[degree]);
  for (int k = degree - 1; k >= 0; --k)
    sum = b.fma(sum, r, b.number(x, 1 / factorials[k]));
  return b.ldexp(sum, b.convert(Op::FpToSiSat, i32, n));
}

Value lowerWideFunction(FloatBuilder& b, Value x) {
  switch (b.origin.op) {
  case Op::Exp:
    return wideExponential(b, x, ln2, {1});
  case Op::Exp2:
    return wideExponential(b, x, {1}, ln2);
  case Op::Exp10:
    return wideExponential(b, x, log10Of2, ln10);
  default:
    fail(name(b.origin.op), " on f64 has no instruction: call a device library's function");
  }
}

/// `log2(x) * factor`. `v_log_f32` flushes its operand, so a denormal one is scaled up first.
Value logarithm(FloatBuilder& b, Value x, double factor) {
  constexpr int scaleBits = 32;
  Value correction;
  if (b.type(x) == f32 && b.mayBeDenormal(x)) {
    Value isDenormal = b.compare(Predicate::Olt, x, 0x1p-126);
    x = b.ldexp(x, b.amountIf(isDenormal, scaleBits));
    correction = b.select(isDenormal, b.number(x, -scaleBits * factor), b.number(x, 0));
  }
  Value binary = b.intrinsic(Intrinsic::log, {x});
  auto timesAndCorrected = [&](Value constant, Flags flags) {
    return correction ? b.fma(binary, constant, correction) : b.mul(binary, constant, flags);
  };
  if (factor == 1)
    return correction ? b.add(binary, correction) : binary;
  if (b.mayApproximate() || b.type(x) == f16)
    return timesAndCorrected(b.number(x, factor), b.origin.flags);
  auto [head, tail] = split(b, factor);
  return b.fma(binary, head, timesAndCorrected(tail, 0));
}

Value isWhole(FloatBuilder& b, Value x) {
  return b.compare(Predicate::Oeq, b.emit(Op::FTrunc, {x}), x);
}

/// A comparison follows the mode, in which a denormal may be zero; a test of classes does not.
Value isNegativeAndFinite(FloatBuilder& b, Value x) {
  constexpr uint64_t negativeAndFinite = 0x18;
  if (b.f32Mode().input == Denormals::Keep)
    return b.builder.emit(Op::IsFpClass, i1, {x}, 0, negativeAndFinite);
  return b.builder.bitAnd(b.compare(Predicate::Olt, x, 0.0), b.compare(Predicate::Ogt, x, -INFINITY));
}

Value power(FloatBuilder& b, Value x, Value y) {
  if (b.type(x) == f16)
    return b.narrow(f16, power(b, b.widen(f32, x), b.widen(f32, y)));
  // In the legacy product, zero times anything is zero: pow(1, y) and pow(x, 0) are 1 even for a NaN.
  Value magnitude = exp2(b, b.intrinsic(Intrinsic::fmul_legacy, {y, logarithm(b, b.abs(x), 1)}));
  if (auto base = floatValue(b.function, x); base && !base->isNegative())
    return magnitude;

  Value isInteger = isWhole(b, y);
  Value isOdd = b.builder.bitAnd(isInteger, b.builder.bitNot(isWhole(b, b.mul(y, 0.5))));
  Value result = b.select(isOdd, b.copySign(magnitude, x), magnitude);
  Value isNegative = isNegativeAndFinite(b, x);
  return b.select(b.builder.bitAnd(isNegative, b.builder.bitNot(isInteger)), b.number(x, NAN), result);
}

Value trigonometric(FloatBuilder& b, Intrinsic which, Value radians) {
  Value turns = b.mul(radians, std::numbers::inv_pi / 2, b.origin.flags);
  if (b.has(target::Feature::TrigReducedRange))
    turns = b.intrinsic(Intrinsic::fract, {turns});
  return b.intrinsic(which, {turns});
}

} // namespace

Value lowerElementaryFunction(FloatBuilder& b, Operands operands) {
  Value x = operands[0];
  if (b.type(x) == f64)
    return lowerWideFunction(b, x);
  switch (b.origin.op) {
  case Op::Exp:
    return exponential(b, x, std::numbers::log2e);
  case Op::Exp2:
    return exp2(b, x);
  case Op::Exp10:
    return exponential(b, x, log2Of10);
  case Op::Log:
    return logarithm(b, x, std::numbers::ln2);
  case Op::Log2:
    return logarithm(b, x, 1);
  case Op::Log10:
    return logarithm(b, x, 1 / log2Of10);
  case Op::Sin:
    return trigonometric(b, Intrinsic::sin, x);
  case Op::Cos:
    return trigonometric(b, Intrinsic::cos, x);
  case Op::PowI:
    return b.narrow(b.type(x), power(b, b.widen(f32, x), b.convert(Op::SiToFp, f32, operands[1])));
  default:
    return power(b, x, operands[1]);
  }
}

} // namespace swell::lower
