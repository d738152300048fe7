// Division, square roots and remainders. Selection makes the correctly rounded f32 and f64 quotients.

#include "ir/intrinsics.h"
#include "lower/float/float.h"
#include "lower/float/float_builder.h"

namespace swell::lower {

using namespace ir;

namespace {

/// The constant to multiply by in place of dividing.
Value constantReciprocal(FloatBuilder& b, Value divisor) {
  auto constant = floatValue(b.function, divisor);
  if (!constant || !constant->isNormal())
    return {};
  llvm::APFloat reciprocal(constant->getSemantics(), 1);
  bool isExact = reciprocal.divide(*constant, llvm::APFloat::rmNearestTiesToEven) == llvm::APFloat::opOK;
  if (!reciprocal.isNormal() || !(isExact || b.origin.has(flag::AllowReciprocal) || b.mayApproximate()))
    return {};
  return b.function.constant(b.type(divisor), reciprocal.bitcastToAPInt().getZExtValue());
}

bool isUnit(const FloatBuilder& b, Value value) {
  return isNumber(b.function, value, 1) || isNumber(b.function, value, -1);
}

Value timesReciprocal(FloatBuilder& b, Value dividend, Value reciprocal) {
  if (isUnit(b, dividend))
    return isNumber(b.function, dividend, 1) ? reciprocal : b.neg(reciprocal);
  return b.mul(dividend, reciprocal, b.origin.flags);
}

/// The hardware's reciprocal, within 1 ULP. In f32 it flushes denormals.
Value machineReciprocal(FloatBuilder& b, Value x) {
  const Instruction& source = b.function[x];
  bool mayMerge = b.origin.flags & source.flags & (flag::AllowContract | flag::ApproximateFunctions);
  if (source.is(Intrinsic::sqrt) && mayMerge)
    return b.intrinsic(Intrinsic::rsq, {b.function.operand(x, 0)});
  return b.intrinsic(Intrinsic::rcp, {x});
}

/// The f32 reciprocal within 1 ULP, in any mode.
Value reciprocal(FloatBuilder& b, Value x) {
  if (b.f32Mode().flushes() || b.function[x].is(Intrinsic::sqrt))
    return machineReciprocal(b, x);
  Value inverse = b.intrinsic(Intrinsic::rcp, {b.mantissa(x)});
  return b.ldexp(inverse, b.builder.negate(b.exponent(x)));
}

Value divideF32(FloatBuilder& b, Value dividend, Value divisor) {
  if (b.mayApproximate())
    return timesReciprocal(b, dividend, machineReciprocal(b, divisor));
  if (b.tolerates(1) && (isUnit(b, dividend) || b.origin.has(flag::AllowReciprocal)))
    return timesReciprocal(b, dividend, reciprocal(b, divisor));
  if (!b.tolerates(2.5))
    return {};
  if (b.f32Mode().flushes())
    return lowerFastDivision(b, dividend, divisor);
  Value inverse = b.intrinsic(Intrinsic::rcp, {b.mantissa(divisor)});
  Value quotient = b.mul(b.mantissa(dividend), inverse);
  Value exponent = b.exponent(dividend);
  return b.ldexp(quotient, b.builder.sub(exponent, b.exponent(divisor)));
}

/// One step of Newton's method on `estimate`, for `dividend / divisor`.
Value refineQuotient(FloatBuilder& b, Value dividend, Value divisor, Value estimate, Value inverse) {
  Value residual = b.fma(b.neg(divisor), estimate, dividend);
  return b.fma(residual, inverse, estimate);
}

Value divideF64(FloatBuilder& b, Value dividend, Value divisor) {
  if (!b.mayApproximate())
    return {};
  Value inverse = b.intrinsic(Intrinsic::rcp, {divisor});
  for (unsigned step = 0; step < 2; ++step)
    inverse = refineQuotient(b, b.number(divisor, 1), divisor, inverse, inverse);
  if (isUnit(b, dividend))
    return timesReciprocal(b, dividend, inverse);
  Value estimate = b.mul(dividend, inverse);
  Value quotient = refineQuotient(b, dividend, divisor, estimate, inverse);
  // The refinement makes every zero positive.
  return b.origin.has(flag::NoSignedZeros) ? quotient : b.copySign(quotient, estimate);
}

/// A quotient of halves is either a tie or at least two f32 ULP from one, so an f32 quotient within 1 ULP rounds right.
Value divideF16(FloatBuilder& b, Value dividend, Value divisor) {
  bool isNative = b.isNative(f16);
  bool mayInvert = b.origin.has(flag::AllowReciprocal) || isUnit(b, dividend);
  if (isNative && (b.mayApproximate() || (mayInvert && b.tolerates(1))))
    return timesReciprocal(b, dividend, machineReciprocal(b, divisor));

  Value wideDividend = b.widen(f32, dividend);
  Value wideDivisor = b.widen(f32, divisor);
  Value inverse = b.intrinsic(Intrinsic::rcp, {wideDivisor});
  Value quotient = isNumber(b.function, dividend, 1) ? inverse : b.mul(wideDividend, inverse);
  if (b.mayApproximate() || b.tolerates(1) || isUnit(b, dividend))
    return b.narrow(f16, quotient);
  quotient = refineQuotient(b, wideDividend, wideDivisor, quotient, inverse);
  if (isNative)
    return b.intrinsic(Intrinsic::div_fixup, {b.narrow(f16, quotient), divisor, dividend});
  return b.narrow(f16, b.intrinsic(Intrinsic::div_fixup, {quotient, wideDivisor, wideDividend}));
}

/// The hardware's root is within 1 ULP, so the right one is that or a neighbour. The sign of `x - root * neighbour`
/// tells which; for zeros, infinities and NaNs neither test holds.
Value exactRootF32(FloatBuilder& b, Value x) {
  // Scaling keeps those differences clear of the denormals, whatever the mode.
  Value isSmall = b.compare(Predicate::Olt, x, 0x1p-64);
  Value scaled = b.select(isSmall, b.mul(x, 0x1p96), x);
  Value estimate = b.intrinsic(Intrinsic::sqrt, {scaled});
  Value root = estimate;
  for (auto [step, isBetter] : {std::pair(-1, Predicate::Ole), std::pair(1, Predicate::Ogt)}) {
    Value neighbour = b.builder.bitcast(f32, b.builder.add(b.bitsOf(estimate), uint64_t(step)));
    Value difference = b.fma(b.neg(neighbour), estimate, scaled);
    root = b.select(b.compare(isBetter, difference, 0.0), neighbour, root);
  }
  return b.select(isSmall, b.mul(root, 0x1p-48), root);
}

Value rootF32(FloatBuilder& b, Value x) {
  if (b.mayApproximate() || (b.tolerates(1) && !b.mayBeDenormal(x)))
    return b.intrinsic(Intrinsic::sqrt, {x}, b.origin.flags);
  if (!b.tolerates(1))
    return exactRootF32(b, x);
  Value isDenormal = b.compare(Predicate::Olt, x, 0x1p-126);
  Value root = b.intrinsic(Intrinsic::sqrt, {b.ldexp(x, b.amountIf(isDenormal, 32))});
  return b.ldexp(root, b.amountIf(isDenormal, -16));
}

/// One step of Goldschmidt's method from the hardware's reciprocal root, then two of Newton's. Most processors are slow
/// at f64, so the tests and the scaling of normal numbers work on high dwords.
Value rootF64(FloatBuilder& b, Value x) {
  Builder& builder = b.builder;
  auto exponentBits = [](int exponent) { return exponent * (1 << 20); };
  auto scale = [&](Value normal, Value bits) {
    return builder.bitcast(f64, builder.pair(builder.low(normal), builder.add(builder.high(normal), bits)));
  };
  Value isSmall = builder.icmp(Predicate::Ult, builder.high(x), exponentBits(1023 - 767));
  Value scaled = b.ldexp(x, b.amountIf(isSmall, 256));
  Value inverse = b.intrinsic(Intrinsic::rsq, {scaled});
  Value root = b.mul(scaled, inverse);
  Value halfInverse = scale(inverse, builder.int32(exponentBits(-1)));
  Value error = b.fma(b.neg(halfInverse), root, b.number(x, 0.5));
  root = b.fma(root, error, root);
  halfInverse = b.fma(halfInverse, error, halfInverse);
  for (unsigned step = 0; step < 2; ++step)
    root = refineQuotient(b, scaled, root, root, halfInverse);
  root = scale(root, b.amountIf(isSmall, exponentBits(-128)));
  // Zeros and infinity are their own roots. Only their reciprocal roots have an exponent of all ones or all zeros, with
  // no fraction; adding one to such an exponent leaves at most its lowest bit.
  Value rest = builder.bitAnd(builder.add(builder.high(inverse), exponentBits(1)), 0x7fefffff);
  Value isOwnRoot = builder.icmp(Predicate::Eq, rest, 0);
  return b.select(isOwnRoot, scaled, root);
}

/// Whether any element of the integer `vector` is positive.
Value anyPositive(Builder& builder, Value vector) {
  Value largest = builder.extract(vector, 0);
  for (unsigned lane = 1; lane < builder.type(vector).lanes(); ++lane)
    largest = builder.binary(Op::SMax, largest, builder.extract(vector, lane));
  return builder.icmp(Predicate::Sgt, largest, 0);
}

/// Long division of the mantissas, many bits at a time. Each step takes away a multiple of the divisor, exactly; the
/// multiple need only be near the quotient. A zero divisor or an infinite dividend makes a NaN on the way.
void expandRemainder(Function& function, Value remainder) {
  Block before = function[remainder].block;
  Block after = function.splitBlock(remainder);
  Block loop = function.addBlock();
  Builder builder(function, remainder);
  Type type = function.type(remainder);
  FloatBuilder b(builder, function[remainder], type);
  Type wide = type.elementBits() == 16 ? type.withElement(f32) : type;
  uint64_t bitsPerStep = wide.element() == f32 ? 18 : 44;

  builder.insertAtEnd(before);
  Value x = b.widen(wide, function.operand(remainder, 0));
  Value y = b.widen(wide, function.operand(remainder, 1));
  Value dividend = b.mantissa(b.abs(x));
  Value divisor = b.mantissa(b.abs(y));
  Value inverse = b.emit(Op::FDiv, {b.number(y, 1), divisor}, flag::ApproximateFunctions);
  Value scale = b.exponent(y);
  Value distance = builder.sub(b.exponent(x), scale);
  builder.br(loop);

  builder.insertAtEnd(loop);
  Value partial = builder.phi(loop, wide, {dividend});
  Value bitsLeft = builder.phi(loop, function.type(distance), {distance});
  Value step = builder.binary(Op::SMin, bitsLeft, bitsPerStep);
  Value shifted = b.ldexp(partial, step);
  Value multiple = b.emit(Op::RoundEven, {b.mul(shifted, inverse)});
  Value rest = b.fma(b.neg(multiple), divisor, shifted);
  Value stillLeft = builder.sub(bitsLeft, step);
  function.addOperand(partial, rest);
  function.addOperand(bitsLeft, stillLeft);
  builder.condBr(anyPositive(builder, stillLeft), loop, after);

  builder.insertBefore(remainder);
  Value isNegative = b.compare(Predicate::Olt, rest, 0.0);
  Value magnitude = b.ldexp(b.select(isNegative, b.add(rest, divisor), rest), scale);
  Value result = b.copySign(magnitude, x);
  result = b.select(b.compare(Predicate::Olt, b.abs(x), b.abs(y)), x, result);
  function.replace(remainder, b.narrow(type, result));
}

} // namespace

Value lowerDivision(FloatBuilder& b, Value dividend, Value divisor) {
  if (Value inverse = constantReciprocal(b, divisor))
    return b.mul(dividend, inverse, b.origin.flags);
  Type type = b.origin.type;
  return (type == f32 ? divideF32 : type == f64 ? divideF64 : divideF16)(b, dividend, divisor);
}

Value lowerFastDivision(FloatBuilder& b, Value dividend, Value divisor) {
  // The reciprocal of a huge divisor would be flushed.
  Value isHuge = b.compare(Predicate::Ogt, b.abs(divisor), 0x1p96);
  Value scale = b.select(isHuge, b.number(divisor, 0x1p-32), b.number(divisor, 1));
  Value inverse = b.intrinsic(Intrinsic::rcp, {b.mul(divisor, scale)});
  return b.mul(scale, b.mul(dividend, inverse));
}

Value lowerSquareRoot(FloatBuilder& b, Value x) {
  if (b.type(x) == f16)
    return b.intrinsic(Intrinsic::sqrt, {x}, b.origin.flags);
  return b.type(x) == f32 ? rootF32(b, x) : rootF64(b, x);
}

opt::ChangedControlFlow expandRemainders(Function& function) {
  // Backwards, so that splitting a block moves each instruction only once.
  std::vector<Value> remainders;
  for (Block block : function.blocks())
    for (Value value : function.reversedInstructions(block))
      if (function.op(value) == Op::FRem)
        remainders.push_back(value);
  for (Value remainder : remainders)
    expandRemainder(function, remainder);
  return !remainders.empty();
}

} // namespace swell::lower
