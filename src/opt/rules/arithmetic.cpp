// The integer arithmetic that a front end leaves as it was written. A rule that does not speak of wrap flags drops
// them.

#include "opt/rules/rewriter.h"

#include <llvm/ADT/APInt.h>

#include <bit>

namespace swell::opt {

using namespace ir;

namespace {

/// An operation on the bits of a constant. Zero has all its zeros, even where it may be poison.
Value countConstantBits(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  const std::optional<uint64_t> bits = function.constantBits(rewriter.operand(value, 0));
  if (!bits)
    return {};
  const Type type = function.type(value);
  const llvm::APInt number(type.bits(), *bits);
  switch (function.op(value)) {
    // clang-format off
  case Op::Abs: return function.constant(type, number.abs().getZExtValue());
  case Op::PopCount: return function.constant(type, number.popcount());
  case Op::LeadingZeros: return function.constant(type, number.countl_zero());
  case Op::TrailingZeros: return function.constant(type, number.countr_zero());
  case Op::BitReverse: return function.constant(type, number.reverseBits().getZExtValue());
  default: return function.constant(type, number.byteSwap().getZExtValue());
    // clang-format on
  }
}

/// A funnel shift by a constant is a constant if its words are, and else one to the right, as the machine has it.
Value funnelByConstant(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  const std::optional<uint64_t> amount = function.constantBits(rewriter.operand(value, 2));
  if (!amount)
    return {};
  const Value high = rewriter.operand(value, 0);
  const Value low = rewriter.operand(value, 1);
  const unsigned width = function.type(value).bits();
  const bool isLeft = function.op(value) == Op::FunnelShl;
  if (*amount % width == 0)
    return isLeft ? high : low;
  const unsigned right = isLeft ? width - *amount % width : *amount % width;
  if (function.isConstant(high) && function.isConstant(low))
    return builder.bitOr(builder.shl(high, width - right), builder.lshr(low, right));
  return isLeft ? builder.ternary(Op::FunnelShr, high, low, builder.constant(function.type(value), right)) : Value();
}

/// x / 2^n  ->  x >> n, and x % 2^n  ->  x & (2^n - 1). A signed quotient must be exact.
Value divideByPowerOfTwo(Rewriter& rewriter, Value value) {
  const Instruction& division = rewriter.function[value];
  const uint64_t divisor = rewriter.constantOperand(value, division.op).value_or(0);
  const Value dividend = rewriter.operand(value, 0);
  if (!std::has_single_bit(divisor))
    return {};
  if (division.op == Op::URem)
    return rewriter.builder.bitAnd(dividend, divisor - 1);
  if (division.op == Op::SDiv && (!division.has(flag::Exact) || signExtend(divisor, division.type.bits()) < 0))
    return {};
  return rewriter.builder.binary(division.op == Op::UDiv ? Op::LShr : Op::AShr, dividend,
                                 rewriter.amount(value, std::countr_zero(divisor)), division.flags & flag::Exact);
}

/// Numbers that are not negative divide as unsigned ones.
Value divideUnsigned(Rewriter& rewriter, Value value) {
  const Value a = rewriter.operand(value, 0);
  const Value b = rewriter.operand(value, 1);
  if (!rewriter.known(b).isNonNegative() || !rewriter.known(a).isNonNegative())
    return {};
  const Instruction& division = rewriter.function[value];
  return rewriter.builder.binary(division.op == Op::SDiv ? Op::UDiv : Op::URem, a, b, division.flags & flag::Exact);
}

/// x % y  ->  x, and x / y  ->  0, where x is below y.
Value divideSmaller(Rewriter& rewriter, Value value) {
  const Value a = rewriter.operand(value, 0);
  if (rewriter.known(a).maybeOnes() >= rewriter.known(rewriter.operand(value, 1)).ones)
    return {};
  return rewriter.function.op(value) == Op::URem ? a : rewriter.function.constant(rewriter.function.type(value), 0);
}

/// (x + y) - y  ->  x, for a pointer too, and likewise (x ^ y) ^ y.
Value takeBack(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const bool isXor = function.op(value) == Op::Xor;
  for (unsigned side = 0; side < (isXor ? 2 : 1); ++side) {
    const Value inner = rewriter.operand(value, side);
    const Op op = function.op(inner);
    if (isXor ? op != Op::Xor : op != Op::Add && op != Op::PtrAdd)
      continue;
    for (unsigned kept : {0, 1})
      if (rewriter.operand(inner, 1 - kept) == rewriter.operand(value, 1 - side))
        return rewriter.operand(inner, kept);
  }
  return {};
}

/// (x - y) + y  ->  x
Value addBack(Rewriter& rewriter, Value value) {
  for (unsigned side : {0, 1}) {
    const Value difference = rewriter.operand(value, side);
    if (rewriter.function.op(difference) == Op::Sub &&
        rewriter.operand(difference, 1) == rewriter.operand(value, 1 - side))
      return rewriter.operand(difference, 0);
  }
  return {};
}

/// x - (0 - y)  ->  x + y, and x - (x - y)  ->  y
Value subtractDifference(Rewriter& rewriter, Value value) {
  const Value difference = rewriter.operand(value, 1);
  if (rewriter.function.op(difference) != Op::Sub)
    return {};
  if (rewriter.operand(difference, 0) == rewriter.operand(value, 0))
    return rewriter.operand(difference, 1);
  return rewriter.function.isConstant(rewriter.operand(difference, 0), 0)
             ? rewriter.builder.add(rewriter.operand(value, 0), rewriter.operand(difference, 1))
             : Value();
}

/// x * -1  ->  0 - x
Value multiplyByMinusOne(Rewriter& rewriter, Value value) {
  return rewriter.function.isConstant(rewriter.operand(value, 1), ~uint64_t(0))
             ? rewriter.builder.negate(rewriter.operand(value, 0))
             : Value();
}

/// x ^ y  ->  x | y where no bit is in both. An address can take that as a sum.
Value disjointXor(Rewriter& rewriter, Value value) {
  const Value a = rewriter.operand(value, 0);
  const Value b = rewriter.operand(value, 1);
  const bool isDisjoint = !(rewriter.known(b).maybeOnes() & rewriter.known(a).maybeOnes());
  return isDisjoint ? rewriter.builder.bitOr(a, b, flag::Disjoint) : Value();
}

/// (x | y) & m  ->  x & m where y has no bit of m, and likewise for exclusive or.
Value maskOfDisjoint(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value inner = rewriter.operand(value, 0);
  const std::optional<uint64_t> mask = rewriter.constantOperand(value, Op::And);
  if (!mask || (function.op(inner) != Op::Or && function.op(inner) != Op::Xor))
    return {};
  for (unsigned side : {0, 1})
    if (!(rewriter.known(rewriter.operand(inner, 1 - side)).maybeOnes() & *mask))
      return rewriter.builder.bitAnd(rewriter.operand(inner, side), *mask);
  return {};
}

/// (x & a) | (x & b)  ->  x & (a | b), and likewise for exclusive or.
Value joinMasks(Rewriter& rewriter, Value value) {
  const Value a = rewriter.operand(value, 0);
  const Value b = rewriter.operand(value, 1);
  if (!rewriter.constantOperand(a, Op::And) || !rewriter.constantOperand(b, Op::And) ||
      rewriter.operand(a, 0) != rewriter.operand(b, 0))
    return {};
  const Value mask =
      rewriter.builder.binary(rewriter.function.op(value), rewriter.operand(a, 1), rewriter.operand(b, 1));
  return rewriter.builder.bitAnd(rewriter.operand(a, 0), mask);
}

/// (x + a) << n  ->  (x << n) + (a << n), so that neighbours share the shift. It keeps the unsigned wrap flag of both.
Value shiftSum(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value sum = rewriter.operand(value, 0);
  const uint64_t amount = rewriter.constantOperand(value, Op::Shl).value_or(UINT64_MAX);
  const std::optional<uint64_t> addend = rewriter.constantOperand(sum, Op::Add);
  // The promise of no signed wrap would be lost, and an index needs that to be widened.
  if (!addend || amount >= function.type(value).bits() || !rewriter.hasOneUse(sum) ||
      function[value].has(flag::NoSignedWrap))
    return {};
  const Flags flags = function[value].flags & function[sum].flags & flag::NoUnsignedWrap;
  const Value shifted = rewriter.builder.shl(rewriter.operand(sum, 0), rewriter.amount(value, amount), flags);
  return rewriter.builder.add(shifted, *addend << amount, flags);
}

/// The usual count of bits, by adding ever wider fields and gathering the bytes with a product.
Value countByFields(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const unsigned width = function.type(value).bits();
  // The left operand of `node`, if that is `op` with this constant.
  auto inner = [&](Value node, Op op, uint64_t constant) {
    return node && rewriter.constantOperand(node, op) == (constant & lowBitMask(width)) ? rewriter.operand(node, 0)
                                                                                        : Value();
  };
  // The x of `(x & mask) + (x >> shift & mask)`, in either order.
  auto summed = [&](Value sum, unsigned shift, std::optional<uint64_t> mask) {
    for (unsigned side = 0; sum && function.op(sum) == Op::Add && side < 2; ++side) {
      auto field = [&](unsigned index) {
        return mask ? inner(rewriter.operand(sum, index), Op::And, *mask) : rewriter.operand(sum, index);
      };
      if (field(side) && field(side) == inner(field(1 - side), Op::LShr, shift))
        return field(side);
    }
    return Value();
  };
  constexpr uint64_t bytes = 0x0101010101010101;
  if (width % 8 != 0 || width < 16)
    return {};
  const Value perByte = inner(inner(inner(value, Op::LShr, width - 8), Op::Mul, bytes), Op::And, 0x0f * bytes);
  const Value perPair = summed(summed(perByte, 4, std::nullopt), 2, 0x33 * bytes);
  if (!perPair || function.op(perPair) != Op::Sub)
    return {};
  const Value source = rewriter.operand(perPair, 0);
  const bool matches = inner(inner(rewriter.operand(perPair, 1), Op::And, 0x55 * bytes), Op::LShr, 1) == source;
  return matches ? rewriter.builder.unary(Op::PopCount, source) : Value();
}

/// A value whose bits all equal its sign is its own arithmetic shift.
Value shiftSigns(Rewriter& rewriter, Value value) {
  const KnownBits bits = rewriter.known(rewriter.operand(value, 0));
  return bits.signBits == bits.width ? rewriter.operand(value, 0) : Value();
}

// clang-format off
constexpr Rule rules[] = {
    {Op::Abs, countConstantBits},           {Op::PopCount, countConstantBits},  {Op::LeadingZeros, countConstantBits},
    {Op::TrailingZeros, countConstantBits}, {Op::BitReverse, countConstantBits},{Op::ByteSwap, countConstantBits},
    {Op::FunnelShl, funnelByConstant},      {Op::FunnelShr, funnelByConstant},
    {Op::UDiv, divideSmaller},              {Op::URem, divideSmaller},
    {Op::UDiv, divideByPowerOfTwo},         {Op::URem, divideByPowerOfTwo},     {Op::SDiv, divideByPowerOfTwo},
    {Op::SDiv, divideUnsigned},             {Op::SRem, divideUnsigned},
    {Op::Sub, takeBack},                    {Op::Xor, takeBack},                {Op::Add, addBack},
    {Op::Sub, subtractDifference},          {Op::Mul, multiplyByMinusOne},
    {Op::Or, joinMasks},                    {Op::Xor, joinMasks},               {Op::Xor, disjointXor},
    {Op::And, maskOfDisjoint},              {Op::AShr, shiftSigns},
    {Op::Shl, shiftSum},                    {Op::LShr, countByFields},
};
// clang-format on

} // namespace

std::span<const Rule> arithmeticRules() {
  return rules;
}

} // namespace swell::opt
