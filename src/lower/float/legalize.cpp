// Decides which floating-point operations reach selection, and expands the simple ones among the rest.

#include "ir/intrinsics.h"
#include "lower/float/float.h"
#include "lower/float/float_builder.h"
#include "target/encoding/opcodes.h"

#include <cfloat>
#include <cmath>

namespace swell::lower {

using namespace ir;
using target::Feature;
using target::Opcode;

namespace {

/// A product and a sum of 16-bit values with a single rounding. An f32 sum could round onto a tie of the narrow type.
Value narrowFma(FloatBuilder& b, Operands operands) {
  Type type = b.origin.type;
  auto single = [&](unsigned index) { return b.widen(f32, operands[index]); };
  auto wide = [&](Value value) { return b.convert(Op::FpExt, f64, value); };
  if (type == f16) {
    Value product = wide(b.mul(single(0), single(1)));
    return b.narrow(type, b.add(product, wide(single(2))));
  }

  // Even f64 loses an addend that is far smaller than the product. It only breaks ties, so it can be made larger.
  Value product = b.mul(wide(single(0)), wide(single(1)));
  Value addend = wide(single(2));
  Value least = b.emit(Op::MinNum, {b.mul(b.abs(product), 0x1p-30), b.number(product, FLT_MAX)});
  Value isTiny = b.compare(Predicate::Olt, b.abs(addend), least);
  Value isLost = b.builder.bitAnd(isTiny, b.compare(Predicate::One, addend, 0.0));
  return b.narrow(type, b.add(product, b.select(isLost, b.copySign(least, addend), addend)));
}

/// An f32 of the same class as a 16-bit value, which a conversion would not keep for denormals and signalling NaNs.
Value sameClassInF32(FloatBuilder& b, Value x) {
  if (b.type(x) == bf16)
    return b.widen(f32, x);
  Builder& integer = b.builder;
  Value bits = integer.zext(i32, b.bitsOf(x));
  Value magnitude = integer.shl(integer.bitAnd(bits, 0x7fff), 13);
  Value topExponent = b.amountIf(integer.icmp(Predicate::Uge, magnitude, 0x7c00 << 13), 0x70000000);
  Value sign = integer.shl(integer.bitAnd(bits, 0x8000), 16);
  return integer.bitcast(f32, integer.bitOr(integer.bitOr(magnitude, topExponent), sign));
}

/// Computes in f32. It has over twice the precision of either narrow type, so rounding again does no harm.
Value promote(FloatBuilder& b, Operands operands) {
  llvm::SmallVector<Value, 3> wide;
  for (Value operand : operands)
    wide.push_back(b.type(operand).isFloat() ? b.widen(f32, operand) : operand);
  Instruction prototype = b.origin;
  if (!prototype.type.isFloat())
    return b.builder.emit(prototype, wide);
  prototype.type = f32;
  return b.narrow(b.origin.type, b.builder.emit(prototype, wide), b.origin.flags & flag::NoNans);
}

Value lowerMultiplyAdd(FloatBuilder& b, Operands operands) {
  Flags flags = b.origin.flags;
  if (b.isNative(b.origin.type))
    if (auto op = chooseMultiplyAdd(b.function, b.origin.type, operands, true))
      return b.emit(*op, operands, flags);
  return b.add(b.mul(operands[0], operands[1], flags), operands[2], flags);
}

/// Whether `value` is never a signalling NaN, nor a denormal that the mode would flush.
bool isCanonical(const Function& function, Value value, unsigned depth = 0) {
  constexpr unsigned maxDepth = 3;
  auto operandIs = [&](unsigned index) {
    return depth < maxDepth && isCanonical(function, function.operand(value, index), depth + 1);
  };
  switch (function.op(value)) {
  case Op::Constant: {
    auto constant = floatValue(function, value);
    return constant && !constant->isSignaling() && !constant->isDenormal();
  }
  case Op::FAdd:
  case Op::FSub:
  case Op::FMul:
  case Op::Fma:
  case Op::FMad:
  case Op::Canonicalize:
  case Op::Floor:
  case Op::Ceil:
  case Op::FTrunc:
  case Op::RoundEven:
  case Op::Ldexp:
  case Op::SiToFp:
  case Op::UiToFp:
    return function.floatMode.ieee;
  case Op::FNeg:
  case Op::FAbs:
  case Op::CopySign:
    return operandIs(0);
  case Op::MinNum:
  case Op::MaxNum:
    return operandIs(0) && operandIs(1);
  case Op::Select:
    return operandIs(1) && operandIs(2);
  default:
    return false;
  }
}

/// In IEEE mode, `v_min` and `v_max` give a NaN for a signalling operand, which must therefore be quieted first.
Value lowerMinimumNumber(FloatBuilder& b, Op machineOp, Value x, Value y) {
  if (b.has(Feature::IeeeModeBit) && b.function.floatMode.ieee && !b.origin.has(flag::NoNans)) {
    x = b.emit(Op::Canonicalize, {x});
    y = b.emit(Op::Canonicalize, {y});
  }
  return b.emit(machineOp, {x, y}, b.origin.flags);
}

Value lowerMinimum(FloatBuilder& b, Op ignoringNans, Value x, Value y) {
  if (b.origin.has(flag::NoNans))
    return b.emit(ignoringNans, {x, y}, b.origin.flags);
  if (b.has(Opcode::v_minimum_f32) || (b.origin.type == f32 && b.has(Opcode::v_minimum3_f32)))
    return {};
  Value number = b.emit(ignoringNans, {x, y});
  return b.select(b.compare(Predicate::Ord, x, y), number, b.number(x, NAN));
}

Value lowerRound(FloatBuilder& b, Value x) {
  if (b.origin.has(flag::Strict)) {
    Value whole = b.emit(Op::FTrunc, {x});
    Value goesAway = b.compare(Predicate::Oge, b.abs(b.sub(x, whole)), 0.5);
    return b.add(whole, b.copySign(b.select(goesAway, b.number(x, 1), b.number(x, 0)), x));
  }
  // Rounding to nearest carries a half over the next integer, and anything less stays below it.
  Value nearlyHalf = b.function.constant(b.type(x), b.function[b.number(x, 0.5)].immediate - 1);
  return b.emit(Op::FTrunc, {b.add(x, b.copySign(nearlyHalf, x))});
}

Value lowerLdexp(FloatBuilder& b, Value x, Value exponent) {
  Type wanted = b.type(x) == f16 ? i16 : i32;
  if (b.type(exponent) == wanted)
    return {};
  if (b.type(exponent).bits() > wanted.bits()) {
    uint64_t largest = lowBitMask(wanted.bits() - 1);
    exponent = b.builder.binary(Op::SMin, b.builder.binary(Op::SMax, exponent, ~largest), largest);
  }
  return b.emit(Op::Ldexp, {x, b.builder.resize(wanted, exponent, Op::SExt)}, b.origin.flags);
}

/// Rounds an f64 to an integer by adding a number whose last place is 1.
Value roundWithoutInstruction(FloatBuilder& b, Op op, Value x) {
  Value rounded = op == Op::FTrunc ? b.abs(x) : x;
  Value bias = b.copySign(b.number(x, 0x1p52), rounded);
  Value whole = b.sub(b.add(rounded, bias), bias);
  if (op == Op::Ceil)
    whole = b.select(b.compare(Predicate::Olt, whole, rounded), b.add(whole, b.number(x, 1)), whole);
  else if (op != Op::RoundEven)
    whole = b.select(b.compare(Predicate::Ogt, whole, rounded), b.sub(whole, b.number(x, 1)), whole);
  return b.select(b.compare(Predicate::Oge, b.abs(x), 0x1p52), x, b.copySign(whole, x));
}

/// gfx6 takes an infinity or a NaN apart like any number.
Value ifFinite(FloatBuilder& b, Value x, Value part, Value otherwise) {
  if (!b.has(Feature::FractBug))
    return part;
  return b.builder.select(b.compare(Predicate::Olt, b.abs(x), INFINITY), part, otherwise);
}

Value lowerFrexpExponent(FloatBuilder& b, Value x) {
  Value exponent = b.builder.intrinsic(Intrinsic::frexp_exp, b.type(x) == f16 ? i16 : i32, {x}, b.origin.flags);
  exponent = ifFinite(b, x, exponent, b.builder.constant(b.type(exponent), 0));
  return b.builder.resize(b.origin.type, exponent, Op::SExt);
}

/// Multiplies by repeated squaring.
Value lowerConstantPower(FloatBuilder& b, Value x, int64_t exponent) {
  Value power;
  for (uint64_t rest = exponent < 0 ? -uint64_t(exponent) : exponent; rest != 0; rest >>= 1) {
    if (rest & 1)
      power = power ? b.mul(power, x, b.origin.flags) : x;
    if (rest > 1)
      x = b.mul(x, x, b.origin.flags);
  }
  if (!power)
    return b.number(x, 1);
  return exponent < 0 ? b.emit(Op::FDiv, {b.number(x, 1), power}, b.origin.flags) : power;
}

Value lowerIntrinsic(FloatBuilder& b, Operands operands) {
  switch (b.origin.intrinsic()) {
  case Intrinsic::fdiv_fast:
    return lowerFastDivision(b, operands[0], operands[1]);
  case Intrinsic::rsq_clamp: {
    if (b.has(Opcode::v_rsq_clamp_f32))
      return {};
    Value largest = b.number(operands[0], b.origin.type == f32 ? FLT_MAX : DBL_MAX);
    Value bounded = b.emit(Op::MinNum, {b.intrinsic(Intrinsic::rsq, operands), largest});
    return b.emit(Op::MaxNum, {bounded, b.neg(largest)});
  }
  case Intrinsic::fmed3:
    return b.origin.type == f16 && !b.has(Opcode::v_med3_f16) ? promote(b, operands) : Value();
  default:
    return lowerEnvironmentAccess(b.builder, b.origin, operands);
  }
}

bool isNegation(const FloatBuilder& b, Value minuend) {
  if (b.origin.has(flag::Strict))
    return false;
  return isNumber(b.function, minuend, -0.0) ||
         (b.origin.has(flag::NoSignedZeros) && isNumber(b.function, minuend, 0.0));
}

/// An operation on a type that the processor computes in.
Value lowerNative(FloatBuilder& b, Operands operands) {
  Value x = operands[0];
  switch (b.origin.op) {
  case Op::Canonicalize:
    return isCanonical(b.function, x) ? x : Value();
  case Op::Minimum:
    return lowerMinimum(b, Op::MinNum, x, operands[1]);
  case Op::Maximum:
    return lowerMinimum(b, Op::MaxNum, x, operands[1]);
  case Op::MinimumNum:
    return lowerMinimumNumber(b, Op::MinNum, x, operands[1]);
  case Op::MaximumNum:
    return lowerMinimumNumber(b, Op::MaxNum, x, operands[1]);
  case Op::Round:
    return lowerRound(b, x);
  case Op::Ldexp:
    return lowerLdexp(b, x, operands[1]);
  case Op::FrexpMantissa:
    return ifFinite(b, x, b.intrinsic(Intrinsic::frexp_mant, {x}), x);
  case Op::Floor:
  case Op::Ceil:
  case Op::FTrunc:
  case Op::RoundEven:
    return b.type(x) == f64 && !b.has(Opcode::v_floor_f64) ? roundWithoutInstruction(b, b.origin.op, x) : Value();
  case Op::FrexpExponent:
    return lowerFrexpExponent(b, x);
  case Op::FDiv:
    return lowerDivision(b, x, operands[1]);
  case Op::Sqrt:
    return lowerSquareRoot(b, x);
  case Op::Exp:
  case Op::Exp2:
  case Op::Exp10:
  case Op::Log:
  case Op::Log2:
  case Op::Log10:
  case Op::Sin:
  case Op::Cos:
  case Op::Pow:
  case Op::PowI:
    return lowerElementaryFunction(b, operands);
  default:
    return {};
  }
}

} // namespace

bool keepsFloatPair(const Function& function, Op op, Type pair) {
  bool packs16Bit = pair.elementBits() == 16 && function.subtarget.has(Feature::PackedInstructions);
  bool packsHalves = packs16Bit && pair == v2f16;
  switch (op) {
  case Op::FAdd:
  case Op::FSub:
  case Op::FMul:
  case Op::Fma:
  case Op::FMulAdd:
    return packsHalves || (pair == v2f32 && function.subtarget.has(Feature::PackedFp32));
  case Op::Canonicalize:
  case Op::MinNum:
  case Op::MaxNum:
  case Op::MinimumNum:
  case Op::MaximumNum:
    return packsHalves;
  case Op::FNeg:
  case Op::FAbs:
  case Op::CopySign:
    return packs16Bit;
  default:
    return false;
  }
}

Value lowerFloat(Builder& builder, const Instruction& instruction, Operands operands) {
  FloatBuilder b(builder, instruction, operands.empty() ? voidType : builder.type(operands[0]));
  switch (instruction.op) {
  case Op::Intrinsic:
    return lowerIntrinsic(b, operands);
  case Op::FpExt:
  case Op::FpTrunc:
  case Op::FpTruncRound:
  case Op::FpToSi:
  case Op::FpToUi:
  case Op::FpToSiSat:
  case Op::FpToUiSat:
  case Op::SiToFp:
  case Op::UiToFp:
    return lowerConversion(b, operands[0]);
  case Op::FNeg:
  case Op::FAbs:
  case Op::CopySign:
    return {};
  case Op::FMulAdd:
    return lowerMultiplyAdd(b, operands);
  case Op::FSub:
    if (!isNegation(b, operands[0]))
      break;
    return instruction.type == v2f32
               ? builder.buildVector({b.neg(builder.extract(operands[1], 0)), b.neg(builder.extract(operands[1], 1))})
               : b.neg(operands[1]);
  case Op::PowI:
    if (auto exponent = builder.function.signedConstant(operands[1]))
      return lowerConstantPower(b, operands[0], *exponent);
    break;
  default:
    break;
  }

  if (b.isNative(b.type(operands[0])))
    return lowerNative(b, operands);
  if (instruction.op == Op::IsFpClass)
    return builder.emit(instruction, {sameClassInF32(b, operands[0])});
  if (instruction.op == Op::FDiv && instruction.type == f16)
    return lowerDivision(b, operands[0], operands[1]);
  return instruction.op == Op::Fma ? narrowFma(b, operands) : promote(b, operands);
}

} // namespace swell::lower
