// Comparisons and choices. No rule puts a wrap flag on what it builds.

#include "ir/fold.h"
#include "opt/rules/rewriter.h"

#include <bit>

namespace swell::opt {

using namespace ir;

namespace {

/// A choice between conditions, of which one is constant, is logic.
Value chooseCondition(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  if (function.type(value) != i1)
    return {};
  const Value condition = rewriter.operand(value, 0);
  for (unsigned side : {2, 1}) {
    const std::optional<uint64_t> fixed = function.constantBits(rewriter.operand(value, side));
    if (!fixed)
      continue;
    const Value test = (side == 1) == (*fixed == 1) ? condition : builder.bitNot(condition);
    return builder.binary(*fixed ? Op::Or : Op::And, test, rewriter.operand(value, 3 - side));
  }
  return {};
}

/// c ? 1 : 0 and c ? -1 : 0 are extensions of c.
Value chooseBit(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Type type = function.type(value);
  const Value ifTrue = rewriter.operand(value, 1);
  if (!type.isInteger() || !function.isConstant(rewriter.operand(value, 2), 0))
    return {};
  if (function.isConstant(ifTrue, 1))
    return rewriter.builder.zext(type, rewriter.operand(value, 0));
  return function.isConstant(ifTrue, ~uint64_t(0)) ? rewriter.builder.sext(type, rewriter.operand(value, 0)) : Value();
}

/// c ? (c ? a : b) : d  ->  c ? a : d, and likewise on the other side.
Value chooseTwice(Rewriter& rewriter, Value value) {
  const Value condition = rewriter.operand(value, 0);
  auto decided = [&](unsigned side) {
    const Value inner = rewriter.operand(value, side);
    const bool repeats = rewriter.function.op(inner) == Op::Select && rewriter.operand(inner, 0) == condition;
    return repeats ? rewriter.operand(inner, side) : inner;
  };
  if (decided(1) == rewriter.operand(value, 1) && decided(2) == rewriter.operand(value, 2))
    return {};
  return rewriter.builder.select(condition, decided(1), decided(2));
}

/// a >= b ? x : y  ->  a < b ? y : x, so that choices on opposite tests share one.
Value chooseOnLess(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value test = rewriter.operand(value, 0);
  const Predicate predicate = function[test].predicate();
  if (function.op(test) != Op::ICmp || (predicate != Predicate::Sge && predicate != Predicate::Uge))
    return {};
  const Value less = rewriter.builder.icmp(inverse(predicate), rewriter.operand(test, 0), rewriter.operand(test, 1));
  return rewriter.builder.select(less, rewriter.operand(value, 2), rewriter.operand(value, 1), function[value].flags);
}

/// An index such as that of an element of a tile: an aligned start, plus a step that is known to fit in its low zeros.
struct AlignedIndex {
  Value start;
  Value step;
};

AlignedIndex asAlignedIndex(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  if (function.op(value) == Op::Add || function.op(value) == Op::Or) {
    const AlignedIndex index{rewriter.operand(value, 0), rewriter.operand(value, 1)};
    const unsigned zeros = std::min(rewriter.known(index.start).trailingZeros(), function.type(value).bits() - 1);
    if (rewriter.known(index.step).unsignedWidth() <= zeros)
      return index;
  }
  return {value, function.constant(function.type(value), 0)};
}

/// Two indices with one start compare as their steps do, and a choice between them is one between the steps.
Value useSteps(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const bool isChoice = function.op(value) == Op::Select;
  const Type type = function.type(rewriter.operand(value, 1));
  if (!type.isInteger() || type.bits() > 64 || type == i1)
    return {};
  const AlignedIndex a = asAlignedIndex(rewriter, rewriter.operand(value, isChoice));
  const AlignedIndex b = asAlignedIndex(rewriter, rewriter.operand(value, isChoice + 1));
  if (a.start != b.start || !function.isConstant(b.step))
    return {};
  if (isChoice)
    return rewriter.builder.bitOr(a.start, rewriter.builder.select(rewriter.operand(value, 0), a.step, b.step));
  return rewriter.builder.icmp(function[value].predicate(), a.step, b.step);
}

/// a < b ? a : b is a minimum, and so on.
Value chooseExtremum(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value test = rewriter.operand(value, 0);
  const Value a = rewriter.operand(value, 1);
  const Value b = rewriter.operand(value, 2);
  if (function.op(test) != Op::ICmp || isEquality(function[test].predicate()) || function.type(value).bits() > 32)
    return {};
  const bool isStraight = rewriter.operand(test, 0) == a && rewriter.operand(test, 1) == b;
  if (!isStraight && (rewriter.operand(test, 0) != b || rewriter.operand(test, 1) != a))
    return {};
  const bool takesLower = evaluateComparison(function[test].predicate(), 0, 1, 2) == isStraight;
  if (isSigned(function[test].predicate()))
    return rewriter.builder.binary(takesLower ? Op::SMin : Op::SMax, a, b);
  return rewriter.builder.binary(takesLower ? Op::UMin : Op::UMax, a, b);
}

/// x < 0 ? -x : x is a magnitude, and so on.
Value chooseMagnitude(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value test = rewriter.operand(value, 0);
  if (rewriter.constantOperand(test, Op::ICmp) != 0u || !isSigned(function[test].predicate()))
    return {};
  const unsigned negativeSide = evaluateComparison(function[test].predicate(), 3, 0, 2) ? 1 : 2;
  const Value number = rewriter.operand(test, 0);
  const Value negation = rewriter.operand(value, negativeSide);
  const bool matches = rewriter.operand(value, 3 - negativeSide) == number && function.op(negation) == Op::Sub &&
                       function.isConstant(rewriter.operand(negation, 0), 0) && rewriter.operand(negation, 1) == number;
  return matches ? rewriter.builder.unary(Op::Abs, number) : Value();
}

/// (x & 2^a) == 0 ? 0 : 2^b moves a bit.
Value chooseByBit(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value test = rewriter.operand(value, 0);
  if (rewriter.constantOperand(test, Op::ICmp) != 0u || !isEquality(function[test].predicate()))
    return {};
  const unsigned clearSide = function[test].predicate() == Predicate::Eq ? 1 : 2;
  const Value bit = rewriter.operand(test, 0);
  const uint64_t to = function.constantBits(rewriter.operand(value, 3 - clearSide)).value_or(0);
  if (function.type(bit) != function.type(value) || !std::has_single_bit(to) ||
      !function.isConstant(rewriter.operand(value, clearSide), 0))
    return {};
  const uint64_t from = rewriter.known(bit).maybeOnes();
  if (!std::has_single_bit(from))
    return {};
  const int distance = std::countr_zero(to) - std::countr_zero(from);
  return rewriter.shift(distance > 0 ? Op::Shl : Op::LShr, bit, std::abs(distance));
}

/// ((a ^ b) & sext c) ^ a  ->  c ? b : a. OpenCL's `select` is written so.
Value chooseByMask(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  for (unsigned outer : {0, 1}) {
    const Value masked = rewriter.operand(value, outer);
    const Value a = rewriter.operand(value, 1 - outer);
    for (unsigned inner = 0; inner < 2 && function.op(masked) == Op::And; ++inner) {
      const Value mask = rewriter.operand(masked, inner);
      const Value both = rewriter.operand(masked, 1 - inner);
      if (function.op(mask) != Op::SExt || function.type(rewriter.operand(mask, 0)) != i1)
        continue;
      if (function.op(both) == Op::Xor && llvm::is_contained(function.operands(both), a))
        return rewriter.builder.select(rewriter.operand(mask, 0),
                                       rewriter.operand(both, rewriter.operand(both, 0) == a), a);
    }
  }
  return {};
}

/// A value that is one of two constants.
struct Choice {
  Value condition;
  uint64_t ifTrue = 1;
  uint64_t ifFalse = 0;
};

std::optional<Choice> asChoice(const Function& function, Value value) {
  const Op op = function.op(value);
  if (function.type(value) == i1)
    return Choice{value};
  if (function.type(value).bits() > 64)
    return std::nullopt;
  if ((op == Op::ZExt || op == Op::SExt) && function.type(function.operand(value, 0)) == i1)
    return Choice{function.operand(value, 0), op == Op::ZExt ? 1 : lowBitMask(function.type(value).bits())};
  if (op != Op::Select || !function.isConstant(function.operand(value, 1)) ||
      !function.isConstant(function.operand(value, 2)))
    return std::nullopt;
  return Choice{function.operand(value, 0), function[function.operand(value, 1)].immediate,
                function[function.operand(value, 2)].immediate};
}

/// An operation on a choice of constants, and on other constants, is a choice of its two results.
Value operateOnChoice(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  const Value chosen = rewriter.operand(value, 0);
  const bool isTest = function.type(value) == i1;
  if (!isTest && (function.op(chosen) != Op::Select || !rewriter.hasOneUse(chosen)))
    return {};
  const std::optional<Choice> choice = asChoice(function, chosen);
  auto resultFor = [&](uint64_t bits) {
    return evaluate(function, value,
                    [&](Value operand) { return operand == chosen ? bits : function.constantBits(operand); });
  };
  const std::optional<uint64_t> ifTrue = choice ? resultFor(choice->ifTrue) : std::nullopt;
  const std::optional<uint64_t> ifFalse = ifTrue ? resultFor(choice->ifFalse) : std::nullopt;
  if (!ifFalse || (!isTest && choice->condition == chosen))
    return {};
  const Type type = function.type(value);
  return rewriter.builder.select(choice->condition, function.constant(type, *ifTrue),
                                 function.constant(type, *ifFalse));
}

/// x - y == 0 and x ^ y == 0 compare x with y.
Value compareDifference(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value difference = rewriter.operand(value, 0);
  const Op op = function.op(difference);
  if (!isEquality(function[value].predicate()) || (op != Op::Sub && op != Op::Xor) ||
      !function.isConstant(rewriter.operand(value, 1), 0) || !rewriter.hasOneUse(difference))
    return {};
  return rewriter.builder.icmp(function[value].predicate(), rewriter.operand(difference, 0),
                               rewriter.operand(difference, 1));
}

/// x + a < b  ->  x < b - a, where neither the sum nor the difference wraps. An equality holds even if they do.
Value compareSum(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value sum = rewriter.operand(value, 0);
  const std::optional<uint64_t> a = rewriter.constantOperand(sum, Op::Add);
  const std::optional<uint64_t> b = rewriter.constantOperand(value, Op::ICmp);
  if (!a || !b || !rewriter.hasOneUse(sum))
    return {};
  const Predicate predicate = function[value].predicate();
  const unsigned bits = function.type(sum).bits();
  const bool differenceWraps = signExtend((*b ^ *a) & (*b ^ (*b - *a)), bits) < 0;
  const bool isExact = isSigned(predicate) ? rewriter.known.isSignedSum(sum) && !differenceWraps
                                           : rewriter.known.isUnsignedSum(sum) && *b >= *a;
  return isEquality(predicate) || isExact ? rewriter.builder.icmp(predicate, rewriter.operand(sum, 0), *b - *a)
                                          : Value();
}

/// The outcomes that satisfy a predicate, numbered as for floating point: 1 equal, 2 greater, 4 less, 8 unordered.
unsigned outcomesOf(Predicate predicate) {
  constexpr uint8_t integer[] = {1, 6, 2, 3, 4, 5, 2, 3, 4, 5};
  return predicate < Predicate::Eq ? unsigned(predicate) : integer[unsigned(predicate) - unsigned(Predicate::Eq)];
}

/// a < b | a == b  ->  a <= b, and so on. A floating-point result keeps the flags that both have.
Value joinComparisons(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value left = rewriter.operand(value, 0);
  const Value right = rewriter.operand(value, 1);
  const Op op = function.op(left);
  if ((op != Op::ICmp && op != Op::FCmp) || function.op(right) != op || !function[left].isPure() ||
      !function[right].isPure())
    return {};
  const Value a = rewriter.operand(left, 0);
  const Value b = rewriter.operand(left, 1);
  const bool isMirrored = rewriter.operand(right, 0) != a;
  if (rewriter.operand(right, isMirrored) != a || rewriter.operand(right, !isMirrored) != b)
    return {};
  const Predicate first = function[left].predicate();
  const Predicate second = isMirrored ? swapped(function[right].predicate()) : function[right].predicate();
  const unsigned outcomes =
      function.op(value) == Op::And ? outcomesOf(first) & outcomesOf(second) : outcomesOf(first) | outcomesOf(second);
  if (op == Op::ICmp && !isEquality(first) && !isEquality(second) && isSigned(first) != isSigned(second))
    return {};
  if (outcomes == 0 || outcomes == (op == Op::ICmp ? 7 : 15))
    return rewriter.builder.boolean(outcomes != 0);
  if (op == Op::FCmp)
    return rewriter.builder.fcmp(Predicate(outcomes), a, b, function[left].flags & function[right].flags);
  const Predicate ordering = isSigned(first) || isSigned(second) ? Predicate::Sgt : Predicate::Ugt;
  return rewriter.builder.icmp(outcomes == 1   ? Predicate::Eq
                               : outcomes == 6 ? Predicate::Ne
                                               : Predicate(unsigned(ordering) + outcomes - 2),
                               a, b);
}

/// a & (a | b)  ->  a, and a & (a & b)  ->  a & b; likewise with the operations exchanged.
Value absorb(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  for (unsigned side : {0, 1}) {
    const Value inner = rewriter.operand(value, side);
    const Value other = rewriter.operand(value, 1 - side);
    const Op op = function.op(inner);
    if ((op == Op::And || op == Op::Or) && llvm::is_contained(function.operands(inner), other))
      return op == function.op(value) ? inner : other;
  }
  return {};
}

// clang-format off
constexpr Rule rules[] = {
    {Op::Select, chooseCondition}, {Op::Select, chooseByBit},     {Op::Select, chooseBit},
    {Op::Select, chooseTwice},     {Op::Select, chooseExtremum},  {Op::Select, chooseMagnitude},
    {Op::Xor, chooseByMask},       {Op::ICmp, operateOnChoice},   {Op::Add, operateOnChoice},
    {Op::Mul, operateOnChoice},    {Op::Shl, operateOnChoice},    {Op::Trunc, operateOnChoice},
    {Op::ICmp, compareDifference}, {Op::ICmp, compareSum},        {Op::And, absorb},
    {Op::Or, absorb},              {Op::And, joinComparisons},    {Op::Or, joinComparisons},
    {Op::Select, chooseOnLess},    {Op::Select, useSteps},        {Op::ICmp, useSteps},
};
// clang-format on

} // namespace

std::span<const Rule> conditionRules() {
  return rules;
}

} // namespace swell::opt
