// What follows from the way that control took to a value.

#include "ir/analysis/conditions.h"
#include "ir/fold.h"
#include "opt/rules/rewriter.h"

#include <bit>

namespace swell::opt {

using namespace ir;

namespace {

constexpr unsigned maxDepth = 4;

/// A choice that an earlier branch has made.
Value chooseAsBranched(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const std::optional<bool> outcome = impliedIn(function, rewriter.operand(value, 0), function[value].block);
  return outcome ? rewriter.operand(value, *outcome ? 1 : 2) : Value();
}

/// c ? phi : y  ->  phi, where each way into the phi either has c or brings y; and likewise on the other side.
Value chooseJoined(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value condition = rewriter.operand(value, 0);
  for (unsigned side : {1, 2}) {
    const Value phi = rewriter.operand(value, side);
    if (function.op(phi) != Op::Phi || function[phi].operandCount() != 2)
      continue;
    const Block join = function[phi].block;
    const Value other = rewriter.operand(value, 3 - side);
    auto agrees = [&](unsigned edge) {
      const Block from = function[join].predecessors[edge];
      return from < join &&
             (rewriter.operand(phi, edge) == other || impliedOnEdge(function, condition, from, join) == (side == 1));
    };
    if (agrees(0) && agrees(1))
      return phi;
  }
  return {};
}

std::optional<uint64_t> evaluateWith(const Function& function, Value value, Value phi, uint64_t bits, unsigned depth) {
  if (value == phi)
    return bits;
  if (depth == maxDepth || function.isConstant(value))
    return function.constantBits(value);
  return evaluate(function, value,
                  [&](Value operand) { return evaluateWith(function, operand, phi, bits, depth + 1); });
}

/// A loop's variable that each round takes back to its first value, such as the index into a ring of one buffer.
Value steadyVariable(Rewriter& rewriter, Value phi) {
  const Function& function = rewriter.function;
  for (unsigned edge = 0; edge < 2 && function[phi].operandCount() == 2; ++edge) {
    const std::optional<uint64_t> start = function.constantBits(rewriter.operand(phi, edge));
    if (start && evaluateWith(function, rewriter.operand(phi, 1 - edge), phi, *start, 0) == start)
      return rewriter.operand(phi, edge);
  }
  return {};
}

/// Whether at most one bit is set. `assumed` is a phi of which that is being proved.
bool hasAtMostOneBit(const Function& function, Value value, Value assumed, unsigned depth) {
  if (value == assumed || function.isConstant(value))
    return value == assumed || std::has_single_bit(function[value].immediate);
  const Op op = function.op(value);
  if (depth == maxDepth)
    return false;
  if (op == Op::Shl || op == Op::LShr || op == Op::ZExt || op == Op::Trunc)
    return hasAtMostOneBit(function, function.operand(value, 0), assumed, depth + 1);
  return op == Op::Phi && function[value].operandCount() == 2 &&
         llvm::all_of(function.operands(value),
                      [&](Value operand) { return hasAtMostOneBit(function, operand, value, depth + 1); });
}

/// x % y  ->  x & (y - 1), where y doubles or halves from round to round, as in a reduction. A signed x is not
/// negative.
Value remainderByStride(Rewriter& rewriter, Value value) {
  const Value a = rewriter.operand(value, 0);
  const Value b = rewriter.operand(value, 1);
  if (!hasAtMostOneBit(rewriter.function, b, {}, 0) ||
      (rewriter.function.op(value) == Op::SRem && !rewriter.known(a).isNonNegative()))
    return {};
  return rewriter.builder.bitAnd(a, rewriter.builder.add(b, ~uint64_t(0)));
}

// clang-format off
constexpr Rule rules[] = {
    {Op::Select, chooseAsBranched, true}, {Op::Select, chooseJoined, true}, {Op::Phi, steadyVariable},
    {Op::URem, remainderByStride},        {Op::SRem, remainderByStride},
};
// clang-format on

} // namespace

std::span<const Rule> phiRules() {
  return rules;
}

} // namespace swell::opt
