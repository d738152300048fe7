// Exponentials, logarithms, powers, sine and cosine, from the hardware's base-2 and whole-turn instructions.

#include "ir/intrinsics.h"
#include "lower/float_builder.h"
#include "support/error.h"

#include <cmath>
#include <numbers>

namespace swell::lower {

using namespace ir;

namespace {

constexpr double log2Of10 = std::numbers::ln10 / std::numbers::ln2;

/// An f32 product and what its rounding lost.
struct ExtendedProduct {
  Value head;
  Value tail;
};

ExtendedProduct extendedProduct(FloatBuilder& b, Value x, double factor) {
  Value factorHead = b.number(x, factor);
  Value head = b.mul(x, factorHead);
  Value error = b.fma(x, factorHead, b.neg(head));
  return {head, b.fma(x, b.number(x, factor - float(factor)), error)};
}

/// `v_exp_f32` flushes its result, so a denormal one is made larger and scaled back.
Value exp2(FloatBuilder& b, Value x) {
  if (b.type(x) == f16 || b.function.floatMode.f32.output == Denormals::Flush)
    return b.intrinsic(Intrinsic::exp2, {x});
  Value underflows = b.compare(Predicate::Olt, x, -126.0);
  Value raised = b.add(x, b.select(underflows, b.number(x, 64), b.number(x, 0)));
  Value power = b.intrinsic(Intrinsic::exp2, {raised});
  return b.ldexp(power, b.amountIf(underflows, -64));
}

Value exponential(FloatBuilder& b, Value x, double log2OfBase) {
  if (b.type(x) == f16)
    return b.narrow(f16, b.intrinsic(Intrinsic::exp2, {b.mul(b.widen(f32, x), log2OfBase)}));
  if (b.mayApproximate())
    return exp2(b, b.mul(x, log2OfBase, b.origin.flags));

  auto [head, tail] = extendedProduct(b, x, log2OfBase);
  Value whole = b.emit(Op::RoundEven, {head});
  Value power = b.intrinsic(Intrinsic::exp2, {b.add(b.sub(head, whole), tail)});
  Value result = b.ldexp(power, b.convert(Op::FpToSiSat, i32, whole));
  // Far out of range, the fraction means nothing.
  constexpr double limit = 256;
  result = b.select(b.compare(Predicate::FUge, head, -limit), result, b.number(x, 0));
  if (b.origin.has(flag::NoInfinities))
    return result;
  return b.select(b.compare(Predicate::FUle, head, limit), result, b.number(x, INFINITY));
}

/// `log2(x) * factor`. `v_log_f32` flushes its operand, so a denormal one is scaled up first.
Value logarithm(FloatBuilder& b, Value x, double factor) {
  constexpr int scaleBits = 32;
  Value isDenormal;
  if (b.type(x) == f32 && b.mayBeDenormal(x)) {
    isDenormal = b.compare(Predicate::Olt, x, 0x1p-126);
    x = b.ldexp(x, b.amountIf(isDenormal, scaleBits));
  }
  Value result = b.intrinsic(Intrinsic::log, {x});
  if (factor != 1 && (b.mayApproximate() || b.type(x) == f16)) {
    result = b.mul(result, factor, flag::AllowContract);
  } else if (factor != 1) {
    auto [head, tail] = extendedProduct(b, result, factor);
    Value sum = b.add(head, tail);
    result = b.origin.has(flag::NoInfinities)
                 ? sum
                 : b.select(b.compare(Predicate::Olt, b.abs(result), INFINITY), sum, result);
  }
  if (!isDenormal)
    return result;
  return b.sub(result, b.select(isDenormal, b.number(x, scaleBits * factor), b.number(x, 0)), flag::AllowContract);
}

Value isWhole(FloatBuilder& b, Value x) {
  return b.compare(Predicate::Oeq, b.emit(Op::FTrunc, {x}), x);
}

Value power(FloatBuilder& b, Value x, Value y) {
  if (b.type(x) == f16)
    return b.narrow(f16, power(b, b.widen(f32, x), b.widen(f32, y)));
  // In the legacy product, zero times anything is zero: pow(1, y) and pow(x, 0) are 1 even for a NaN.
  Value magnitude = exp2(b, b.intrinsic(Intrinsic::fmul_legacy, {y, logarithm(b, b.abs(x), 1)}));
  if (auto base = floatValue(b.function, x); base && !base->isNegative())
    return magnitude;

  constexpr uint64_t negativeAndFinite = 0x18;
  Value isInteger = isWhole(b, y);
  Value isOdd = b.builder.bitAnd(isInteger, b.builder.bitNot(isWhole(b, b.mul(y, 0.5))));
  Value result = b.select(isOdd, b.copySign(magnitude, x), magnitude);
  Value isNegative = b.builder.emit(Op::IsFpClass, i1, {x}, 0, negativeAndFinite);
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
    fail(name(b.origin.op), " on f64 has no instruction: call a device library's function");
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
