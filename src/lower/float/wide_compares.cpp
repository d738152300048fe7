// Where f64 runs at a sixteenth of the rate, so does its compare. The bits of positive numbers are in the order of
// their values, with the NaNs last, so a compare with a constant is one or two on integers.

#include "lower/float/float.h"
#include "lower/float/float_builder.h"

namespace swell::lower {

using namespace ir;

namespace {

constexpr uint64_t signBit = uint64_t(1) << 63;
constexpr uint64_t infinity = uint64_t(0x7ff) << 52;

/// The outcomes of a compare, as the bits of its predicate.
enum Outcome : unsigned { Equal = 1, Greater = 2, Less = 4, Unordered = 8, Any = 15 };

/// Whether `first <= bits < end`, or with `inverts` the opposite.
Value isInRange(Builder& b, Value bits, uint64_t first, uint64_t end, bool inverts) {
  auto below = [&](uint64_t bound, bool opposite) {
    const Predicate predicate = opposite ? Predicate::Uge : Predicate::Ult;
    return uint32_t(bound) == 0 ? b.icmp(predicate, b.high(bits), bound >> 32) : b.icmp(predicate, bits, bound);
  };
  if (end == first + 1)
    return b.icmp(inverts ? Predicate::Ne : Predicate::Eq, bits, first);
  const Value upper = below(end, inverts);
  return first == 0 ? upper : b.binary(inverts ? Op::Or : Op::And, below(first, !inverts), upper);
}

Value compareAsIntegers(Function& function, Value compare) {
  const std::optional<llvm::APFloat> bound = floatValue(function, function.operand(compare, 1));
  if (!bound || bound->isNaN() || (bound->isNegative() && !bound->isZero()) ||
      (!bound->isNormal() && !bound->isInfinity() && function.floatMode.f16f64.input != Denormals::Keep))
    return {};
  const bool inverts = unsigned(function[compare].predicate()) & Unordered;
  const unsigned outcomes = unsigned(function[compare].predicate()) ^ (inverts ? unsigned(Any) : 0);
  const uint64_t at = bound->bitcastToAPInt().getZExtValue() & ~signBit;
  Value x = function.operand(compare, 0);
  const bool ofMagnitude = function.op(x) == Op::FAbs;
  const bool ignoresSign = ofMagnitude || outcomes == (Less | Equal | Greater) || (at == 0 && outcomes == Equal);
  const bool isNegativeTest = !ofMagnitude && at == 0 && outcomes == Less;
  // The rest would take two ranges.
  const bool takesNegatives = outcomes & Less || (at == 0 && outcomes & Equal);
  if (!isNegativeTest &&
      (outcomes == 0 || (takesNegatives && !ignoresSign) || (outcomes == (Less | Greater) && at != infinity)))
    return {};

  Builder b(function, compare);
  Value bits = b.bitcast(i64, ofMagnitude ? function.operand(x, 0) : x);
  if (isNegativeTest)
    return isInRange(b, bits, signBit + 1, signBit + infinity + 1, inverts);
  if (ignoresSign)
    bits = b.pair(b.low(bits), b.bitAnd(b.high(bits), 0x7fffffff));
  const uint64_t first = outcomes & Less ? 0 : at + !(outcomes & Equal);
  const uint64_t end = outcomes & Greater && at != infinity ? infinity + 1 : at + bool(outcomes & Equal);
  return first < end ? isInRange(b, bits, first, end, inverts) : b.boolean(inverts);
}

} // namespace

void compareDoublesAsIntegers(Function& function) {
  if (function.subtarget.has(target::Feature::FullRateF64) || function.subtarget.has(target::Feature::HalfRateF64))
    return;
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (function.op(value) == Op::FCmp && !function[value].has(flag::Strict) &&
          function.type(function.operand(value, 0)) == f64)
        if (Value replacement = compareAsIntegers(function, value))
          function.replace(value, replacement);
}

} // namespace swell::lower
