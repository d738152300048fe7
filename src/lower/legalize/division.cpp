// Exact integer division. A variable divisor takes a floating-point reciprocal and Newton's method, after Rodeheffer's
// "Software Integer Division" (2008). A constant one takes a multiplication, after Granlund and Montgomery (PLDI 1994).
// Known bits pick the narrowest sequence. Divisions of more than 64 bits are loops by now.

#include "ir/intrinsics.h"
#include "lower/legalize/legalizer.h"
#include "support/error.h"

#include <llvm/Support/DivisionByConstantInfo.h>

namespace swell::lower {

using namespace ir;

namespace {

/// Dividends of up to this many bits are divided in f32 alone.
constexpr unsigned shortDividendBits = 20;

Value number(Builder& b, double value) {
  return b.floatConstant(f32, value);
}

Value toFloat(Builder& b, Value value) {
  return b.cast(Op::UiToFp, f32, value);
}

Value reciprocal(Builder& b, Value value) {
  return b.intrinsic(Intrinsic::rcp, f32, {value});
}

/// (x + 1/2) / y is further from any integer than 2^-21 of itself, which is more than all the rounding errors.
Value shortQuotient(Builder& b, Value x, Value y) {
  Value centred = b.binary(Op::FAdd, toFloat(b, x), number(b, 0.5));
  return b.cast(Op::FpToUi, i32, b.binary(Op::FMul, centred, reciprocal(b, toFloat(b, y))));
}

/// About 20 bits of 2^width / y. The scale is short of 2^width by more than the rounding errors, so that the
/// estimate is never too large.
Value estimateInverse(Builder& b, Value y) {
  if (b.type(y) == i32)
    return b.cast(Op::FpToUi, i32, b.binary(Op::FMul, reciprocal(b, toFloat(b, y)), number(b, 0x1p32 - 0x1p11)));
  Value upper = toFloat(b, b.high(y));
  Value divisor = b.ternary(Op::Fma, upper, number(b, 0x1p32), toFloat(b, b.low(y)));
  Value inverse = b.binary(Op::FMul, reciprocal(b, divisor), number(b, 0x1p64 - 0x1p44));
  Value high = b.unary(Op::FTrunc, b.binary(Op::FMul, inverse, number(b, 0x1p-32)));
  Value low = b.cast(Op::FpToUi, i32, b.ternary(Op::Fma, high, number(b, -0x1p32), inverse));
  return b.pair(low, b.cast(Op::FpToUi, i32, high));
}

/// Rodeheffer's method: Newton steps bring the inverse so close that the quotient is at most two short.
Value divideUnsigned(Builder& b, Value x, Value y, bool wantsRemainder) {
  Value inverse = estimateInverse(b, y);
  Value negated = b.negate(y);
  for (unsigned step = 0; step < b.type(x).dwords(); ++step)
    inverse = b.add(inverse, b.binary(Op::MulHiU, inverse, b.mul(negated, inverse)));
  Value quotient = b.binary(Op::MulHiU, x, inverse);
  Value remainder = b.sub(x, b.mul(quotient, y));
  for (unsigned correction = 0; correction < 2; ++correction) {
    Value isShort = b.icmp(Predicate::Uge, remainder, y);
    quotient = b.add(quotient, b.zext(b.type(x), isShort));
    Value reduced = b.sub(remainder, y);
    remainder = b.type(x) == i32 ? b.binary(Op::UMin, remainder, reduced) : b.select(isShort, reduced, remainder);
  }
  return wantsRemainder ? remainder : quotient;
}

Value unsignedQuotientByConstant(Builder& b, Value x, uint64_t divisor, unsigned dividendBits) {
  Type type = b.type(x);
  if (std::has_single_bit(divisor))
    return b.lshr(x, std::countr_zero(divisor));
  if (divisor > lowBitMask(dividendBits) / 2)
    return b.zext(type, b.icmp(Predicate::Uge, x, divisor));
  // For a short dividend, the rounded-up inverse is exact enough in one fast multiplication.
  for (unsigned shift = 0; type == i32 && dividendBits < 24 && shift < 32; ++shift) {
    const uint64_t inverse = (uint64_t(1) << shift) / divisor + 1;
    const uint64_t excess = inverse * divisor - (uint64_t(1) << shift);
    if (inverse >> 24 == 0 && (inverse * lowBitMask(dividendBits)) >> 32 == 0 &&
        (excess * lowBitMask(dividendBits)) >> shift == 0)
      return b.lshr(b.binary(Op::Mul24U, x, inverse), shift);
  }
  auto magic = llvm::UnsignedDivisionByConstantInfo::get(llvm::APInt(type.bits(), divisor), type.bits() - dividendBits);
  Value quotient = b.binary(Op::MulHiU, b.lshr(x, magic.PreShift), magic.Magic.getZExtValue());
  if (magic.IsAdd)
    quotient = b.add(b.lshr(b.sub(x, quotient), 1), quotient);
  return b.lshr(quotient, magic.PostShift);
}

Value signedQuotientByConstant(Builder& b, Value x, int64_t divisor) {
  unsigned bits = b.type(x).bits();
  uint64_t magnitude = divisor < 0 ? -uint64_t(divisor) : divisor;
  if (std::has_single_bit(magnitude)) {
    unsigned shift = std::countr_zero(magnitude);
    if (shift > 0)
      x = b.add(x, b.lshr(shift > 1 ? b.ashr(x, bits - 1) : x, bits - shift));
    return divisor < 0 ? b.negate(b.ashr(x, shift)) : b.ashr(x, shift);
  }
  auto magic = llvm::SignedDivisionByConstantInfo::get(llvm::APInt(bits, divisor, /*isSigned=*/true));
  Value quotient = b.binary(Op::MulHiS, x, magic.Magic.getZExtValue());
  if (magic.Magic.isNegative() != (divisor < 0))
    quotient = b.binary(divisor > 0 ? Op::Add : Op::Sub, quotient, x);
  return b.add(b.ashr(quotient, magic.ShiftAmount), b.lshr(quotient, bits - 1));
}

/// Without a remainder, dividing is multiplying by the inverse of the divisor's odd part.
Value exactQuotientByConstant(Builder& b, Value x, uint64_t divisor, bool isSigned) {
  unsigned bits = b.type(x).bits();
  unsigned shift = std::countr_zero(divisor);
  uint64_t odd = isSigned ? uint64_t(signExtend(divisor, bits) >> shift) : divisor >> shift;
  uint64_t inverse = llvm::APInt(64, odd).multiplicativeInverse().getZExtValue();
  return b.mul(b.binary(isSigned ? Op::AShr : Op::LShr, x, shift, flag::Exact), inverse);
}

Value remainderFrom(Builder& b, Value quotient, Value x, Value y) {
  if (auto divisor = b.function.constantBits(y); divisor && std::has_single_bit(*divisor))
    return b.sub(x, b.shl(quotient, std::countr_zero(*divisor)));
  return b.sub(x, b.mul(quotient, y));
}

/// A remainder that fits in 24 bits needs no more of the product. The last step also tells its users how short it is.
Value remainderByConstant(Builder& b, Value quotient, Value x, Value y, bool isSigned) {
  const uint64_t divisor = b.function[y].immediate;
  const unsigned width = std::bit_width(divisor - 1) + isSigned;
  if (b.type(x) != i32 || std::has_single_bit(divisor) || divisor >> 23)
    return remainderFrom(b, quotient, x, y);
  const Value difference = b.add(b.binary(Op::Mul24S, quotient, -divisor), x);
  return isSigned ? b.ashr(b.shl(difference, 32 - width), 32 - width) : b.bitAnd(difference, lowBitMask(width));
}

/// The dividend has at most `xBits` bits, and the divisor `yBits`.
Value divideMagnitudes(Builder& b, Value x, Value y, unsigned xBits, unsigned yBits, bool wantsRemainder) {
  if (b.type(x) == i64 && xBits <= 32 && yBits <= 32) {
    Value dividend = b.trunc(i32, x);
    return b.zext(i64, divideMagnitudes(b, dividend, b.trunc(i32, y), xBits, yBits, wantsRemainder));
  }
  Value quotient;
  if (auto divisor = b.function.constantBits(y)) {
    if (wantsRemainder && std::has_single_bit(*divisor))
      return b.bitAnd(x, *divisor - 1);
    quotient = unsignedQuotientByConstant(b, x, *divisor, xBits);
    return wantsRemainder ? remainderByConstant(b, quotient, x, y, false) : quotient;
  } else if (b.function.op(y) == Op::Shl && b.function.isConstant(b.function.operand(y, 0), 1)) {
    return wantsRemainder ? b.bitAnd(x, b.sub(y, 1)) : b.lshr(x, b.function.operand(y, 1));
  } else if (b.type(x) == i64 && xBits <= 32) {
    Value dividend = b.low(x);
    Value result = divideMagnitudes(b, dividend, b.low(y), xBits, 32, wantsRemainder);
    Value isHuge = b.icmp(Predicate::Ne, b.high(y), 0);
    return b.zext(i64, b.select(isHuge, wantsRemainder ? dividend : b.int32(0), result));
  } else if (b.type(x) == i32 && xBits <= shortDividendBits) {
    quotient = shortQuotient(b, x, y);
  } else {
    return divideUnsigned(b, x, y, wantsRemainder);
  }
  return wantsRemainder ? remainderFrom(b, quotient, x, y) : quotient;
}

} // namespace

Value expandDivision(Builder& b, KnownBitsAnalysis& known, const Instruction& instruction, Value x, Value y) {
  Type type = instruction.type;
  bool isSigned = instruction.op == Op::SDiv || instruction.op == Op::SRem;
  bool wantsRemainder = instruction.op == Op::URem || instruction.op == Op::SRem;
  if (type.bits() > 64)
    internalError("a division of ", type, " was not expanded");
  if (b.function.isConstant(y, 0))
    return b.undef(type);
  if (b.function.isConstant(y) && instruction.has(flag::Exact))
    return exactQuotientByConstant(b, x, b.function[y].immediate, isSigned);

  KnownBits dividend = known(x);
  KnownBits divisor = known(y);
  if (!isSigned || (dividend.isNonNegative() && divisor.isNonNegative()))
    return divideMagnitudes(b, x, y, dividend.unsignedWidth(), divisor.unsignedWidth(), wantsRemainder);
  // One bit is spare, for the quotient of the most negative number and -1.
  if (type == i64 && dividend.signedWidth() <= (b.function.isConstant(y) && !b.function.isConstant(y, -1) ? 32 : 31) &&
      divisor.signedWidth() <= 32) {
    Value narrow = b.trunc(i32, x);
    return b.sext(i64, b.binary(instruction.op, narrow, b.trunc(i32, y)));
  }
  if (auto constant = b.function.signedConstant(y)) {
    Value quotient = signedQuotientByConstant(b, x, *constant);
    return wantsRemainder ? remainderByConstant(b, quotient, x, y, true) : quotient;
  }

  auto magnitude = [&](Value value, KnownBits bits) { return bits.isNonNegative() ? value : b.unary(Op::Abs, value); };
  Value xMagnitude = magnitude(x, dividend);
  Value result = divideMagnitudes(b, xMagnitude, magnitude(y, divisor), dividend.signedWidth(), divisor.signedWidth(),
                                  wantsRemainder);
  Value zero = b.constant(type, 0);
  Value signs = b.bitXor(dividend.isNonNegative() ? zero : x, wantsRemainder || divisor.isNonNegative() ? zero : y);
  Value sign = b.ashr(signs, type.bits() - 1);
  return b.sub(b.bitXor(result, sign), sign);
}

} // namespace swell::lower
