// Identities of scalar integers that hold on any target. A rule that does not speak of wrap flags drops them.

#include "opt/rules/rewriter.h"

#include <bit>
#include <utility>

namespace swell::opt {

using namespace ir;

namespace {

/// An operation whose bits are all known is a constant.
Value knownConstant(Rewriter& rewriter, Value value) {
  KnownBits bits = rewriter.known(value);
  return bits.isConstant() ? rewriter.function.constant(rewriter.function.type(value), bits.ones) : Value();
}

/// The promises not to wrap that two additions of constants both make, and that hold for the sum of those too.
Flags commonWrapFlags(const Function& function, Value outer, Value inner, Value both) {
  auto isNegative = [&](Value constant) { return *function.signedConstant(constant) < 0; };
  const bool sign = isNegative(function.operand(inner, 1));
  const bool overflows = sign == isNegative(function.operand(outer, 1)) && sign != isNegative(both);
  return function[outer].flags & function[inner].flags & (overflows ? flag::NoUnsignedWrap : ~Flags(0));
}

/// (x op a) op b  ->  x op (a op b). A sum keeps the wrap flags that both have.
Value gatherConstants(Rewriter& rewriter, Value value) {
  Op op = rewriter.function.op(value);
  Value inner = rewriter.operand(value, 0);
  if (!rewriter.constantOperand(value, op) || !rewriter.constantOperand(inner, op))
    return {};
  Value both =
      rewriter.builder.binary(op == Op::PtrAdd ? Op::Add : op, rewriter.operand(inner, 1), rewriter.operand(value, 1));
  const Flags flags = op == Op::Add || op == Op::PtrAdd ? commonWrapFlags(rewriter.function, value, inner, both) : 0;
  return rewriter.builder.binary(op, rewriter.operand(inner, 0), both, flags);
}

/// The wrap flags of `value`, without the signed one if its constant is the lowest number, which has no opposite.
Flags flagsUnlessLowest(const Function& function, Value value) {
  const bool isLowest =
      function.isConstant(function.operand(value, 1), uint64_t(1) << (function.type(value).bits() - 1));
  return function[value].flags & (isLowest ? flag::NoUnsignedWrap : flag::NoUnsignedWrap | flag::NoSignedWrap);
}

/// x - a  ->  x + -a, which keeps the signed wrap flag.
Value subtractConstant(Rewriter& rewriter, Value value) {
  std::optional<uint64_t> constant = rewriter.constantOperand(value, Op::Sub);
  if (!constant)
    return {};
  return rewriter.builder.add(rewriter.operand(value, 0), -*constant,
                              flagsUnlessLowest(rewriter.function, value) & flag::NoSignedWrap);
}

/// x + (0 - y)  ->  x - y
Value addNegation(Rewriter& rewriter, Value value) {
  for (unsigned side : {1, 0}) {
    Value negation = rewriter.operand(value, side);
    if (rewriter.function.op(negation) == Op::Sub && rewriter.function.isConstant(rewriter.operand(negation, 0), 0))
      return rewriter.builder.sub(rewriter.operand(value, 1 - side), rewriter.operand(negation, 1));
  }
  return {};
}

/// An addition to a constant pointer is an ordinary one, which keeps its constant on the right.
Value offsetFromConstant(Rewriter& rewriter, Value value) {
  Value pointer = rewriter.operand(value, 0);
  return rewriter.function.isConstant(pointer) ? rewriter.builder.add(rewriter.operand(value, 1), pointer) : Value();
}

/// x * 2^n  ->  x << n, which keeps the wrap flags.
Value multiplyByPowerOfTwo(Rewriter& rewriter, Value value) {
  uint64_t factor = rewriter.constantOperand(value, Op::Mul).value_or(0);
  if (!std::has_single_bit(factor))
    return {};
  return rewriter.builder.shl(rewriter.operand(value, 0), rewriter.amount(value, std::countr_zero(factor)),
                              flagsUnlessLowest(rewriter.function, value));
}

/// (x * a) << b  ->  x * (a << b), and (x << a) * b  ->  x * (b << a)
Value scaleProduct(Rewriter& rewriter, Value value) {
  Op op = rewriter.function.op(value);
  Value inner = rewriter.operand(value, 0);
  std::optional<uint64_t> outerConstant = rewriter.constantOperand(value, op);
  std::optional<uint64_t> innerConstant = rewriter.constantOperand(inner, op == Op::Shl ? Op::Mul : Op::Shl);
  if (!outerConstant || !innerConstant || !rewriter.hasOneUse(inner) || rewriter.function.type(value) != i32)
    return {};
  auto [factor, shift] =
      op == Op::Shl ? std::pair(*innerConstant, *outerConstant) : std::pair(*outerConstant, *innerConstant);
  return rewriter.builder.mul(rewriter.operand(inner, 0), factor << (shift & 31));
}

/// x & y  ->  x where y keeps all that x may have, and x | y  ->  x where y adds nothing.
Value idleOperand(Rewriter& rewriter, Value value) {
  if (rewriter.function.type(value) == i1)
    return {};
  bool isAnd = rewriter.function.op(value) == Op::And;
  for (unsigned side : {0, 1}) {
    KnownBits kept = rewriter.known(rewriter.operand(value, side));
    KnownBits other = rewriter.known(rewriter.operand(value, 1 - side));
    if (isAnd ? !(kept.maybeOnes() & ~other.ones) : !(other.maybeOnes() & ~kept.ones))
      return rewriter.operand(value, side);
  }
  return {};
}

/// The logic of `condition`, a few steps deep, with `truth` in the place of `given`.
Value assume(Rewriter& rewriter, Value condition, Value given, bool truth, unsigned depth) {
  if (condition == given)
    return rewriter.builder.boolean(truth);
  const Op op = rewriter.function.op(condition);
  if (depth == 0 || !isBitwise(op) || !rewriter.hasOneUse(condition))
    return condition;
  const Value left = assume(rewriter, rewriter.operand(condition, 0), given, truth, depth - 1);
  const Value right = assume(rewriter, rewriter.operand(condition, 1), given, truth, depth - 1);
  const bool isSame = left == rewriter.operand(condition, 0) && right == rewriter.operand(condition, 1);
  return isSame ? condition : rewriter.builder.binary(op, left, right);
}

/// In p & q, p matters only where q holds; and in p | q, only where it fails.
Value assumeOtherCondition(Rewriter& rewriter, Value value) {
  constexpr unsigned depth = 2;
  const Op op = rewriter.function.op(value);
  for (unsigned side = 0; side < 2 && rewriter.function.type(value) == i1; ++side) {
    const Value own = rewriter.operand(value, side);
    const Value other = rewriter.operand(value, 1 - side);
    if (const Value simpler = assume(rewriter, own, other, op == Op::And, depth); simpler != own)
      return rewriter.builder.binary(op, simpler, other);
  }
  return {};
}

/// ((x << a) op c) << b  ->  (x << (a + b)) op (c << b), for bitwise operations.
Value shiftThroughLogic(Rewriter& rewriter, Value value) {
  Value logic = rewriter.operand(value, 0);
  Op op = rewriter.function.op(logic);
  if (!isBitwise(op) || !rewriter.constantOperand(logic, op) || !rewriter.hasOneUse(logic))
    return {};
  Value inner = rewriter.operand(logic, 0);
  std::optional<uint64_t> second = rewriter.constantOperand(value, Op::Shl);
  std::optional<uint64_t> first = rewriter.constantOperand(inner, Op::Shl);
  if (!first || !second || !rewriter.hasOneUse(inner) || *first + *second >= rewriter.function.type(value).bits())
    return {};
  Value shifted = rewriter.shift(Op::Shl, rewriter.operand(inner, 0), *first + *second);
  return rewriter.builder.binary(op, shifted, *rewriter.constantOperand(logic, op) << *second);
}

/// (x << a) << b  ->  x << (a + b), and likewise to the right.
Value joinShifts(Rewriter& rewriter, Value value) {
  Op op = rewriter.function.op(value);
  Value inner = rewriter.operand(value, 0);
  std::optional<uint64_t> second = rewriter.constantOperand(value, op);
  std::optional<uint64_t> first = rewriter.constantOperand(inner, op);
  if (!first || !second || *first + *second >= rewriter.function.type(value).bits())
    return {};
  return rewriter.shift(op, rewriter.operand(inner, 0), *first + *second);
}

/// Opposite shifts are one shift, where the first loses no bit.
Value cancelShifts(Rewriter& rewriter, Value value) {
  Op op = rewriter.function.op(value);
  Value inner = rewriter.operand(value, 0);
  Op innerOp = rewriter.function.op(inner);
  if (op == Op::Shl ? innerOp != Op::LShr && innerOp != Op::AShr : innerOp != Op::Shl)
    return {};
  std::optional<uint64_t> second = rewriter.constantOperand(value, op);
  std::optional<uint64_t> first = rewriter.constantOperand(inner, innerOp);
  if (!first || !second)
    return {};
  Value source = rewriter.operand(inner, 0);
  KnownBits bits = rewriter.known(source);
  bool isLossless = op == Op::Shl    ? bits.trailingZeros() >= *first || rewriter.function[inner].has(flag::Exact)
                    : op == Op::LShr ? bits.unsignedWidth() + *first <= bits.width
                                     : bits.signBits > *first;
  if (!isLossless)
    return {};
  return *first > *second ? rewriter.shift(innerOp, source, *first - *second)
                          : rewriter.shift(op, source, *second - *first);
}

/// ((x >> a) & m) << b  ->  (x >> (a - b)) & (m << b), unless the first two are one bit field.
Value scaleMaskedShift(Rewriter& rewriter, Value value) {
  Value masked = rewriter.operand(value, 0);
  uint64_t up = rewriter.constantOperand(value, Op::Shl).value_or(0);
  if (rewriter.function.type(value) != i32 || up == 0 || up >= 32)
    return {};
  std::optional<uint64_t> mask = rewriter.constantOperand(masked, Op::And);
  Value shifted = mask ? rewriter.operand(masked, 0) : masked;
  uint64_t down = rewriter.constantOperand(shifted, Op::LShr).value_or(0);
  bool isField = !mask || std::has_single_bit(*mask + 1);
  if (down != up && (down < up || isField || !rewriter.hasOneUse(masked) || !rewriter.hasOneUse(shifted)))
    return {};
  Value source = rewriter.builder.lshr(rewriter.operand(shifted, 0), down - up);
  return rewriter.builder.bitAnd(source, (mask.value_or(UINT32_MAX) & UINT32_MAX >> (down & 31)) << up);
}

/// The sign of a number that is not negative need not be copied.
Value shiftInZeros(Rewriter& rewriter, Value value) {
  Value source = rewriter.operand(value, 0);
  return rewriter.known(source).isNonNegative() ? rewriter.builder.lshr(source, rewriter.operand(value, 1)) : Value();
}

Value extendWithZeros(Rewriter& rewriter, Value value) {
  Value source = rewriter.operand(value, 0);
  return rewriter.known(source).isNonNegative() ? rewriter.builder.zext(rewriter.function.type(value), source)
                                                : Value();
}

/// Cutting a value and extending it again is nothing, if it fitted.
Value extendTruncation(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Value narrow = rewriter.operand(value, 0);
  if (function.op(narrow) != Op::Trunc || function.type(rewriter.operand(narrow, 0)) != function.type(value))
    return {};
  Value original = rewriter.operand(narrow, 0);
  KnownBits bits = rewriter.known(original);
  unsigned width = function.type(narrow).bits();
  if ((function.op(value) == Op::SExt ? bits.signedWidth() : bits.unsignedWidth()) <= width)
    return original;
  return function.op(value) == Op::ZExt && function.type(value) == i32
             ? rewriter.builder.bitAnd(original, lowBitMask(width))
             : Value();
}

/// A comparison that the ranges of its operands decide.
Value decideComparison(Rewriter& rewriter, Value value) {
  Predicate predicate = rewriter.function[value].predicate();
  KnownBits a = rewriter.known(rewriter.operand(value, 0));
  KnownBits b = rewriter.known(rewriter.operand(value, 1));
  if (isEquality(predicate))
    return (a.ones & b.zeros) || (a.zeros & b.ones) ? rewriter.builder.boolean(predicate == Predicate::Ne) : Value();
  if (isSigned(predicate) && !(a.isNonNegative() && b.isNonNegative()))
    return {};
  // Each ordering is `a < b` or its negation, with the operands one way or the other.
  bool isStrict = predicate == Predicate::Ult || predicate == Predicate::Ugt || predicate == Predicate::Slt ||
                  predicate == Predicate::Sgt;
  Predicate strict = isStrict ? predicate : inverse(predicate);
  if (strict == Predicate::Ugt || strict == Predicate::Sgt)
    std::swap(a, b);
  if (a.maybeOnes() < b.ones)
    return rewriter.builder.boolean(isStrict);
  return a.ones >= b.maybeOnes() ? rewriter.builder.boolean(!isStrict) : Value();
}

/// Comparing a widened condition with zero gives the condition back.
Value compareCondition(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Predicate predicate = function[value].predicate();
  Value widened = rewriter.operand(value, 0);
  Op op = function.op(widened);
  if (!isEquality(predicate) || !function.isConstant(rewriter.operand(value, 1), 0) ||
      (op != Op::ZExt && op != Op::SExt) || function.type(rewriter.operand(widened, 0)) != i1)
    return {};
  Value condition = rewriter.operand(widened, 0);
  return predicate == Predicate::Ne ? condition : rewriter.builder.bitNot(condition);
}

/// Widening the test of a value that is zero or one gives the value.
Value widenBitTest(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Value test = rewriter.operand(value, 0);
  if (rewriter.constantOperand(test, Op::ICmp) != 0u || function[test].predicate() != Predicate::Ne)
    return {};
  Value bit = rewriter.operand(test, 0);
  return function.type(bit) == function.type(value) && rewriter.known(bit).maybeOnes() == 1 ? bit : Value();
}

/// !(a < b)  ->  a >= b
Value invertComparison(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Value comparison = rewriter.operand(value, 0);
  Op op = function.op(comparison);
  if ((op != Op::ICmp && op != Op::FCmp) || !function.isConstant(rewriter.operand(value, 1), 1) ||
      !rewriter.hasOneUse(comparison) || !function[comparison].isPure())
    return {};
  Instruction opposite = function[comparison];
  opposite.immediate = uint64_t(inverse(opposite.predicate()));
  return rewriter.builder.emit(opposite, function.operands(comparison));
}

/// !c ? a : b  ->  c ? b : a
Value selectOnNegation(Rewriter& rewriter, Value value) {
  Value condition = rewriter.operand(value, 0);
  if (rewriter.constantOperand(condition, Op::Xor) != 1u)
    return {};
  return rewriter.builder.select(rewriter.operand(condition, 0), rewriter.operand(value, 2), rewriter.operand(value, 1),
                                 rewriter.function[value].flags);
}

/// c ? a : undef  ->  a
Value selectUndefined(Rewriter& rewriter, Value value) {
  for (unsigned side : {1, 2})
    if (rewriter.function.op(rewriter.operand(value, side)) == Op::Undef)
      return rewriter.operand(value, 3 - side);
  return {};
}

/// A minimum or maximum that the ranges of its operands decide.
Value decideExtremum(Rewriter& rewriter, Value value) {
  Op op = rewriter.function.op(value);
  for (unsigned side : {0, 1}) {
    KnownBits lower = rewriter.known(rewriter.operand(value, side));
    KnownBits higher = rewriter.known(rewriter.operand(value, 1 - side));
    if (lower.maybeOnes() <= higher.ones && (op == Op::UMin || op == Op::UMax || higher.isNonNegative()))
      return rewriter.operand(value, op == Op::UMin || op == Op::SMin ? side : 1 - side);
  }
  return {};
}

/// umin(smax(x, a), b)  ->  smin(smax(x, a), b), which is a median, where nothing is negative.
Value signedClamp(Rewriter& rewriter, Value value) {
  Value raised = rewriter.operand(value, 0);
  Value limit = rewriter.operand(value, 1);
  if (rewriter.function.op(raised) != Op::SMax || !rewriter.known(raised).isNonNegative() ||
      !rewriter.known(limit).isNonNegative())
    return {};
  return rewriter.builder.binary(Op::SMin, raised, limit);
}

/// A funnel shift by whole words, or of a zero word, is something plainer.
Value plainFunnelShift(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  std::optional<uint64_t> amount = function.constantBits(rewriter.operand(value, 2));
  if (!amount || function.type(value) != i32)
    return {};
  unsigned bits = *amount & 31;
  if (bits == 0 || function.isConstant(rewriter.operand(value, 0), 0))
    return rewriter.builder.lshr(rewriter.operand(value, 1), bits);
  return function.isConstant(rewriter.operand(value, 1), 0)
             ? rewriter.builder.shl(rewriter.operand(value, 0), 32 - bits)
             : Value();
}

// clang-format off
constexpr Rule rules[] = {
    {Op::And, knownConstant},       {Op::Shl, knownConstant},       {Op::LShr, knownConstant},
    {Op::Extract, knownConstant},   {Op::MulHiU, knownConstant},    {Op::BitExtractU, knownConstant},
    {Op::FunnelShr, plainFunnelShift},
    {Op::Add, gatherConstants},     {Op::PtrAdd, gatherConstants},  {Op::Mul, gatherConstants},
    {Op::And, gatherConstants},     {Op::Or, gatherConstants},      {Op::Xor, gatherConstants},
    {Op::Sub, subtractConstant},    {Op::Add, addNegation},         {Op::PtrAdd, offsetFromConstant},
    {Op::Mul, multiplyByPowerOfTwo},{Op::Mul, scaleProduct},        {Op::Shl, scaleProduct},
    {Op::And, idleOperand},         {Op::Or, idleOperand},
    {Op::Shl, joinShifts},          {Op::LShr, joinShifts},         {Op::AShr, joinShifts},
    {Op::Shl, cancelShifts},        {Op::LShr, cancelShifts},       {Op::AShr, cancelShifts},
    {Op::AShr, shiftInZeros},       {Op::SExt, extendWithZeros},
    {Op::ZExt, extendTruncation},   {Op::SExt, extendTruncation},
    {Op::ICmp, decideComparison},   {Op::ICmp, compareCondition},   {Op::Xor, invertComparison},
    {Op::Select, selectOnNegation}, {Op::Select, selectUndefined},
    {Op::UMin, decideExtremum},     {Op::UMax, decideExtremum},
    {Op::SMin, decideExtremum},     {Op::SMax, decideExtremum},
    {Op::UMin, signedClamp},        {Op::Shl, scaleMaskedShift},    {Op::ZExt, widenBitTest},
    {Op::And, assumeOtherCondition},{Op::Or, assumeOtherCondition}, {Op::Shl, shiftThroughLogic},
};
// clang-format on

} // namespace

std::span<const Rule> algebraRules() {
  return rules;
}

} // namespace swell::opt
