// Does 64-bit work on 32-bit halves, where known bits or the users allow. It assumes legal IR and known divergence.

#include "lower/rules/rules.h"

#include <bit>

namespace swell::lower {

using namespace ir;

namespace {

/// The i64 that `value` is a half of, or none.
Value wholeOf(const Function& function, Value value) {
  Value vector = function.operand(value, 0);
  if (function.op(vector) != Op::Bitcast || function.type(vector) != v2i32)
    return {};
  return function.type(function.operand(vector, 0)) == i64 ? function.operand(vector, 0) : Value();
}

/// Whether the halves of an i64 exist by themselves.
bool isMadeOfHalves(const Function& function, Value value) {
  Op op = function.op(value);
  return op == Op::Constant || op == Op::ZExt ||
         (op == Op::Bitcast && function.op(function.operand(value, 0)) == Op::BuildVector);
}

/// The low half has one spelling, so that equal ones merge.
Value truncateByHalves(Rewriter& rewriter, Value value) {
  Value source = rewriter.operand(value, 0);
  if (rewriter.function.type(source) != i64)
    return {};
  return rewriter.builder.trunc(rewriter.function.type(value), rewriter.builder.low(source));
}

/// The low half of a sum or a product depends on the low halves alone, and each half of a bitwise operation on its own.
Value halfOfOperation(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  Value whole = wholeOf(function, value);
  if (!whole)
    return {};
  unsigned index = unsigned(function[value].immediate);
  auto half = [&](unsigned position) { return builder.dword(rewriter.operand(whole, position), index); };
  auto onHalves = [&](Op op) {
    Value left = half(0);
    return builder.binary(op, left, half(1));
  };
  bool isOnlyUse = rewriter.hasOneUse(whole) && rewriter.hasOneUse(rewriter.operand(value, 0));
  if (!isOnlyUse)
    return {};
  switch (Op op = function.op(whole)) {
  case Op::And:
  case Op::Or:
  case Op::Xor:
    return onHalves(op);
  case Op::Add:
  case Op::PtrAdd:
  case Op::Sub:
    return index == 0 ? onHalves(op == Op::Sub ? op : Op::Add) : Value();
  case Op::MulWideU:
  case Op::MulWideS:
    return builder.emit(index == 0           ? Op::Mul
                        : op == Op::MulWideU ? Op::MulHiU
                                             : Op::MulHiS,
                        i32, function.operands(whole));
  case Op::Select: {
    Value ifTrue = half(1);
    return builder.select(rewriter.operand(whole, 0), ifTrue, half(2));
  }
  case Op::Shl:
  case Op::LShr:
  case Op::AShr: {
    uint64_t amount = rewriter.constantOperand(whole, op).value_or(0);
    if (amount == 0 || amount >= 32)
      return {};
    if (index == (op == Op::Shl ? 0 : 1))
      return rewriter.shift(op, half(0), amount);
    if (!function[whole].divergent)
      return {};
    Value high = builder.high(rewriter.operand(whole, 0));
    return builder.ternary(Op::FunnelShr, high, builder.low(rewriter.operand(whole, 0)),
                           builder.int32(op == Op::Shl ? 32 - amount : amount));
  }
  default:
    return {};
  }
}

/// A shift by a word or more moves one half into the other.
Value shiftAcrossHalves(Rewriter& rewriter, Value value) {
  Builder& builder = rewriter.builder;
  Op op = rewriter.function.op(value);
  uint64_t amount = rewriter.constantOperand(value, op).value_or(0);
  if (rewriter.function.type(value) != i64 || amount < 32 || amount >= 64)
    return {};
  Value source = rewriter.operand(value, 0);
  if (op == Op::Shl)
    return builder.pair(builder.int32(0), builder.shl(builder.low(source), amount - 32));
  return builder.cast(op == Op::AShr ? Op::SExt : Op::ZExt, i64, rewriter.shift(op, builder.high(source), amount - 32));
}

/// Bitwise work on values that come in halves is done on those, where zeros and constants can fold.
Value splitBitwise(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  Value a = rewriter.operand(value, 0);
  Value b = rewriter.operand(value, 1);
  if (function.type(value) != i64)
    return {};
  // The scalar unit does both halves at once, and the vector unit never.
  auto hasZeroHalf = [&](Value operand) {
    uint64_t bits = rewriter.known(operand).maybeOnes();
    return isMadeOfHalves(function, operand) && (bits >> 32 == 0 || bits << 32 == 0);
  };
  if (!function[value].divergent && !hasZeroHalf(a) && !hasZeroHalf(b))
    return {};
  Value halves[2];
  for (unsigned index : {0, 1}) {
    Value left = builder.dword(a, index);
    halves[index] = builder.binary(function.op(value), left, builder.dword(b, index));
  }
  return builder.pair(halves[0], halves[1]);
}

/// A pair whose high half is zero is an extension.
Value pairWithZero(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Value halves = rewriter.operand(value, 0);
  if (function.type(value) != i64 || function.op(halves) != Op::BuildVector || function.type(halves) != v2i32 ||
      !function.isConstant(rewriter.operand(halves, 1), 0))
    return {};
  return rewriter.builder.zext(i64, rewriter.operand(halves, 0));
}

/// An operation whose result fits in the low half.
Value narrowResult(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  if (function.type(value) != i64 || rewriter.known(value).unsignedWidth() > 32)
    return {};
  Op op = function.op(value);
  Value a = rewriter.operand(value, 0);
  Value b = rewriter.operand(value, 1);
  if (op == Op::MulWideU || op == Op::MulWideS)
    return builder.zext(i64, builder.mul(a, b));
  bool isShift = op == Op::Shl || op == Op::LShr;
  if (rewriter.known(a).unsignedWidth() > 32 || rewriter.known(b).unsignedWidth() > (isShift ? 5 : 32))
    return {};
  Value low = builder.low(a);
  return builder.zext(i64,
                      builder.binary(op, low, isShift ? b : builder.low(b), op == Op::Add ? flag::NoUnsignedWrap : 0));
}

/// A wide product by a power of two is a shift, which additions can take in.
Value scaleByPowerOfTwo(Rewriter& rewriter, Value value) {
  Op op = rewriter.function.op(value);
  uint64_t factor = rewriter.constantOperand(value, op).value_or(0);
  if (!std::has_single_bit(factor) || factor >> 31)
    return {};
  Value wide = rewriter.builder.cast(op == Op::MulWideS ? Op::SExt : Op::ZExt, i64, rewriter.operand(value, 0));
  return rewriter.shift(Op::Shl, wide, std::countr_zero(factor));
}

/// Numbers that both fit in 32 bits, in the same way, compare there.
Value narrowComparison(Rewriter& rewriter, Value value) {
  Value a = rewriter.operand(value, 0);
  Value b = rewriter.operand(value, 1);
  if (rewriter.function.type(a) != i64)
    return {};
  Predicate predicate = rewriter.function[value].predicate();
  KnownBits left = rewriter.known(a);
  KnownBits right = rewriter.known(b);
  bool fitSigned = left.signedWidth() <= 32 && right.signedWidth() <= 32;
  bool fitUnsigned = left.unsignedWidth() <= 32 && right.unsignedWidth() <= 32;
  if (!fitSigned && !fitUnsigned)
    return {};
  if (!fitSigned && isSigned(predicate))
    predicate = Predicate(unsigned(predicate) - unsigned(Predicate::Sgt) + unsigned(Predicate::Ugt));
  Value low = rewriter.builder.low(a);
  return rewriter.builder.icmp(predicate, low, rewriter.builder.low(b));
}

// clang-format off
constexpr Rule rules[] = {
    {Op::Trunc, truncateByHalves},     {Op::Extract, halfOfOperation},    {Op::Bitcast, pairWithZero},
    {Op::Shl, shiftAcrossHalves},      {Op::LShr, shiftAcrossHalves},     {Op::AShr, shiftAcrossHalves},
    {Op::And, splitBitwise},           {Op::Or, splitBitwise},            {Op::Xor, splitBitwise},
    {Op::Add, narrowResult},           {Op::Shl, narrowResult},           {Op::LShr, narrowResult},
    {Op::MulWideU, narrowResult},      {Op::MulWideS, narrowResult},
    {Op::MulWideU, scaleByPowerOfTwo}, {Op::MulWideS, scaleByPowerOfTwo},
    {Op::ICmp, narrowComparison},
};
// clang-format on

} // namespace

std::span<const Rule> narrowingRules() {
  return rules;
}

} // namespace swell::lower
