// Conversions among the floating-point types, and from and to integers of any width. Each rounds only once.

#include "lower/float/float_builder.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"

#include <cmath>

namespace swell::lower {

using namespace ir;
using target::Opcode;

namespace {

// Between floating-point types.

Value lowerExtension(FloatBuilder& b, Value x) {
  Type to = b.origin.type;
  if (b.type(x).bits() == 16 && b.canWidenAtOnce(x))
    return b.widen(to, x);
  if (b.type(x) != f32 && to == f64)
    return b.widen(f64, b.widen(f32, x));
  if (b.type(x) == bf16)
    return b.builder.bitcast(f32, b.builder.shl(b.builder.cast(Op::AnyExt, i32, b.bitsOf(x)), 16));
  return {};
}

/// An f32 that rounds to the same half as the f64 `x`. Of the low dword only "is it zero" matters, and converting it as
/// an integer answers that in its top three bits: just those that an f32 keeps.
Value stickyF32ForHalf(FloatBuilder& b, Value x) {
  Value sticky = b.bitsOf(b.convert(Op::UiToFp, f32, b.builder.low(x)));
  return b.narrow(f32, b.builder.bitcast(f64, b.builder.pair(sticky, b.builder.high(x))));
}

/// The f64 `x` as an f32, rounded to odd: towards zero, with the lowest bit set if any was lost.
Value roundedToOdd(FloatBuilder& b, Value x) {
  Value nearest = b.narrow(f32, x);
  Value back = b.widen(f64, nearest);
  Value wentAway = b.builder.zext(i32, b.compare(Predicate::Ogt, b.abs(back), b.abs(x)));
  Value isInexact = b.builder.zext(i32, b.compare(Predicate::One, back, x));
  return b.builder.bitcast(f32, b.builder.bitOr(b.builder.sub(b.bitsOf(nearest), wentAway), isInexact));
}

Value f32ToBf16(FloatBuilder& b, Value x) {
  Builder& integer = b.builder;
  Value bits = b.bitsOf(x);
  Value lowestKept = integer.ternary(Op::BitExtractU, bits, integer.int32(16), integer.int32(1));
  Value rounded = integer.add(integer.add(bits, lowestKept), 0x7fff);
  if (!b.origin.has(flag::NoNans))
    rounded = b.select(b.compare(Predicate::Uno, x, x), integer.int32(-1), rounded);
  return integer.bitcast(bf16, integer.trunc(i16, integer.lshr(rounded, 16)));
}

Value lowerTruncation(FloatBuilder& b, Value x) {
  Type to = b.origin.type;
  if (b.type(x) == f32)
    return to == bf16 && (!b.has(Opcode::v_cvt_pk_bf16_f32) || b.origin.has(flag::KeepsDenormals)) ? f32ToBf16(b, x)
                                                                                                   : Value();
  if (to == f32)
    return {};
  return b.narrow(to, to == f16 ? stickyF32ForHalf(b, x) : roundedToOdd(b, x));
}

/// Rounds to nearest, and steps to the neighbour if that went the wrong way. The mode register stays as it is.
Value lowerDirectedTruncation(FloatBuilder& b, Value x) {
  enum Rounding { TowardZero, ToNearest, Upward, Downward };
  uint64_t rounding = b.origin.immediate;
  if (rounding > Downward)
    fail("llvm.fptrunc.round has no rounding mode ", rounding);
  Type to = b.origin.type;
  Value nearest = b.narrow(to, x);
  if (rounding == ToNearest)
    return nearest;

  Value back = b.widen(b.type(x), nearest);
  Value wentWrong = rounding == TowardZero ? b.compare(Predicate::Ogt, b.abs(back), b.abs(x))
                                           : b.compare(rounding == Upward ? Predicate::Olt : Predicate::Ogt, back, x);
  Value step = b.builder.int32(-1);
  if (rounding != TowardZero)
    step = b.select(b.compare(rounding == Upward ? Predicate::Ogt : Predicate::Olt, x, 0.0), b.builder.int32(1), step);
  Value neighbour = b.builder.add(b.bitsOf(nearest), b.builder.trunc(to.asInteger(), step));
  return b.select(wentWrong, b.builder.bitcast(to, neighbour), nearest);
}

// To integers.

/// Negates `magnitude` where the i32 `signBits` is negative.
Value withSignOf(Builder& builder, Value magnitude, Value signBits) {
  Value sign = builder.sext(builder.type(magnitude), builder.ashr(signBits, 31));
  return builder.sub(builder.bitXor(magnitude, sign), sign);
}

Value toInteger64(FloatBuilder& b, Value x, bool isSigned) {
  // The low half of a negative number could need more bits than an f32 has.
  bool viaMagnitude = isSigned && b.type(x) == f32;
  Value whole = b.emit(Op::FTrunc, {viaMagnitude ? b.abs(x) : x});
  Value scaled = b.type(x) == f32 ? b.mul(whole, 0x1p-32) : b.ldexp(whole, b.builder.int32(-32));
  Value high = b.emit(Op::Floor, {scaled});
  Value low = b.convert(Op::FpToUi, i32, b.fma(high, b.number(x, -0x1p32), whole));
  Value result = b.builder.pair(low, b.convert(isSigned && !viaMagnitude ? Op::FpToSi : Op::FpToUi, i32, high));
  return viaMagnitude ? withSignOf(b.builder, result, b.bitsOf(x)) : result;
}

/// Converts the top 64 bits, and shifts them into place.
Value toWideInteger(FloatBuilder& b, Value x, bool isSigned) {
  Builder& integer = b.builder;
  Type to = b.origin.type;
  Value shift = integer.binary(Op::SMax, integer.sub(b.exponent(x), 64), 0);
  Value top = toInteger64(b, b.ldexp(b.abs(x), integer.negate(shift)), false);
  Value magnitude = integer.shl(integer.zext(to, top), integer.zext(to, shift));
  return isSigned ? withSignOf(integer, magnitude, integer.dword(x, b.type(x).dwords() - 1)) : magnitude;
}

Value lowerToInteger(FloatBuilder& b, Value x, bool isSigned) {
  Op op = b.origin.op;
  Type to = b.origin.type;
  Type from = b.type(x);
  Op extension = isSigned ? Op::SExt : Op::ZExt;
  if (from == f16 && b.isNative(f16) && to.bits() <= 16)
    return to == i16 ? Value() : b.builder.trunc(to, b.convert(op, i16, x));
  if (from == f16)
    return b.builder.resize(to, b.convert(op, i32, b.widen(f32, x)), extension);
  if (from == bf16)
    return b.convert(op, to, b.widen(f32, x));
  if (to.bits() <= 32)
    return to == i32 ? Value() : b.builder.trunc(to, b.convert(op, i32, x));
  return to.bits() <= 64 ? b.builder.trunc(to, toInteger64(b, x, isSigned)) : toWideInteger(b, x, isSigned);
}

/// The hardware's conversions to i32 saturate, and make a NaN zero.
Value lowerToIntegerSaturating(FloatBuilder& b, Value x, bool isSigned) {
  Builder& integer = b.builder;
  Type to = b.origin.type;
  unsigned valueBits = to.bits() - isSigned;
  if (b.type(x).bits() == 16)
    return b.convert(b.origin.op, to, b.widen(f32, x));
  if (to == i32)
    return {};
  if (to.bits() < 32) {
    Value result =
        integer.binary(isSigned ? Op::SMin : Op::UMin, b.convert(b.origin.op, i32, x), lowBitMask(valueBits));
    return integer.trunc(to, isSigned ? integer.binary(Op::SMax, result, ~lowBitMask(valueBits)) : result);
  }

  double limit = std::ldexp(1.0, int(valueBits));
  Value largest = integer.lshr(integer.constant(to, ~uint64_t(0)), uint64_t(isSigned));
  Value result = b.convert(isSigned ? Op::FpToSi : Op::FpToUi, to, x);
  result = b.select(b.compare(Predicate::Oge, x, limit), largest, result);
  if (isSigned)
    result = b.select(b.compare(Predicate::Ole, x, -limit), integer.bitNot(largest), result);
  Value givesZero = isSigned ? b.compare(Predicate::Uno, x, x) : b.compare(Predicate::FUlt, x, 0.0);
  return b.select(givesZero, integer.constant(to, 0), result);
}

// From integers.

Value integer64ToF64(FloatBuilder& b, Value x) {
  Value high = b.ldexp(b.convert(b.origin.op, f64, b.builder.high(x)), b.builder.int32(32));
  return b.add(high, b.convert(Op::UiToFp, f64, b.builder.low(x)));
}

/// Shifts the significant bits into the high dword, with its lowest bit set if any stay below.
Value integer64ToF32(FloatBuilder& b, Value x, bool isSigned) {
  Builder& integer = b.builder;
  Value significant = integer.high(x);
  if (isSigned) {
    Value doubled = integer.ternary(Op::FunnelShr, significant, integer.low(x), integer.int32(31));
    significant = integer.bitXor(significant, doubled);
  }
  Value shift = integer.unary(Op::LeadingZeros, significant);
  Value normalised = integer.shl(x, integer.zext(i64, shift));
  Value sticky = integer.binary(Op::UMin, integer.low(normalised), 1);
  Value top = b.convert(b.origin.op, f32, integer.bitOr(integer.high(normalised), sticky));
  return b.ldexp(top, integer.sub(integer.int32(32), shift));
}

/// Converts the top `keptBits` significant bits, with the lowest set if any stay below, and scales the result.
Value fromWideInteger(FloatBuilder& b, Value x, bool isSigned, Type to, unsigned keptBits) {
  Builder& integer = b.builder;
  Type from = b.type(x);
  Value magnitude = isSigned ? integer.unary(Op::Abs, x) : x;
  Value zeros = integer.resize(i32, integer.unary(Op::LeadingZeros, magnitude));
  Value shift = integer.binary(Op::SMax, integer.sub(integer.int32(from.bits() - keptBits), zeros), 0);
  Value wideShift = integer.resize(from, shift);
  Value top = integer.lshr(magnitude, wideShift);
  Type kept = keptBits > 32 ? i64 : i32;
  Value sticky = integer.zext(kept, integer.icmp(Predicate::Ne, integer.shl(top, wideShift), magnitude));
  Value result = b.ldexp(b.convert(Op::UiToFp, to, integer.bitOr(integer.resize(kept, top), sticky)), shift);
  return isSigned ? b.select(integer.icmp(Predicate::Slt, x, 0), b.neg(result), result) : result;
}

Value lowerFromInteger(FloatBuilder& b, Value x, bool isSigned) {
  constexpr unsigned f32Precision = 24;
  Op op = b.origin.op;
  Type to = b.origin.type;
  unsigned bits = b.type(x).bits();
  auto extended = [&](Type type) { return b.builder.resize(type, x, isSigned ? Op::SExt : Op::ZExt); };
  if (bits == 1)
    return b.select(x, b.builder.floatConstant(to, isSigned ? -1 : 1), b.builder.floatConstant(to, 0));
  if (to == f16 && b.isNative(f16) && bits <= 16)
    return bits == 16 ? Value() : b.convert(op, f16, extended(i16));
  if (to == bf16 && bits > f32Precision)
    return b.narrow(to, fromWideInteger(b, x, isSigned, f32, f32Precision), flag::NoNans);
  // An integer that an f32 would round is too large for a half anyway.
  if (to.bits() == 16)
    return b.narrow(to, b.convert(op, f32, x), flag::NoNans);
  if (bits <= 32)
    return bits == 32 ? Value() : b.convert(op, to, extended(i32));
  if (bits <= 64)
    return to == f64 ? integer64ToF64(b, extended(i64)) : integer64ToF32(b, extended(i64), isSigned);
  return fromWideInteger(b, x, isSigned, to, to.bits());
}

} // namespace

Value lowerConversion(FloatBuilder& b, Value x) {
  Op op = b.origin.op;
  switch (op) {
  case Op::FpExt:
    return lowerExtension(b, x);
  case Op::FpTrunc:
    return lowerTruncation(b, x);
  case Op::FpTruncRound:
    return lowerDirectedTruncation(b, x);
  case Op::FpToSi:
  case Op::FpToUi:
    return lowerToInteger(b, x, op == Op::FpToSi);
  case Op::FpToSiSat:
  case Op::FpToUiSat:
    return lowerToIntegerSaturating(b, x, op == Op::FpToSiSat);
  default:
    return lowerFromInteger(b, x, op == Op::SiToFp);
  }
}

} // namespace swell::lower
