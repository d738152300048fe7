#include "ir/analysis/conditions.h"

#include "ir/analysis/dominators.h"

namespace swell::ir {
namespace {

constexpr unsigned maxDominators = 16;

std::optional<bool> impliedByBranch(const Function& function, Value condition, Block from, Block to) {
  if (function[from].successors.size() != 2)
    return std::nullopt;
  const bool holds = function[from].successors[0] == to;
  const Value tested = function.operand(function.terminator(from), 0);
  const bool settlesBoth = function.op(tested) == (holds ? Op::And : Op::Or);
  const bool settles = tested == condition || (settlesBoth && llvm::is_contained(function.operands(tested), condition));
  return settles ? std::optional(holds) : std::nullopt;
}

} // namespace

std::optional<bool> impliedIn(const Function& function, Value condition, Block block) {
  const DominatorTree& dominators = dominatorsOf(function);
  for (unsigned step = 0; step < maxDominators && block > function[condition].block; ++step) {
    const Block parent = dominators.parent(block);
    if (function[block].predecessors.size() == 1)
      if (std::optional<bool> outcome = impliedByBranch(function, condition, parent, block))
        return outcome;
    block = parent;
  }
  return std::nullopt;
}

std::optional<bool> impliedOnEdge(const Function& function, Value condition, Block from, Block to) {
  const std::optional<bool> outcome = impliedByBranch(function, condition, from, to);
  return outcome ? outcome : impliedIn(function, condition, from);
}

} // namespace swell::ir
