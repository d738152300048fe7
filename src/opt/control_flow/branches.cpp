// Removes the branches that a constant or an earlier branch decides, and the blocks that only pass control on. It
// assumes a shaped function, and leaves the folding itself to the shaping that follows.

#include "ir/analysis/conditions.h"
#include "ir/analysis/loops.h"
#include "opt/control_flow/cloner.h"
#include "opt/passes.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

constexpr size_t maxPredecessors = 32;

class BranchSimplification {
public:
  explicit BranchSimplification(Function& function) : function(function), loops(loopsOf(function)) {}

  bool run() {
    bool changed = false;
    for (Block block : function.blocks())
      changed |= function[block].successors.size() == 2 && decide(block);
    for (uint32_t index = function.blockCount(); index-- > 1;)
      changed |= isPassage(Block(index)) && bypass(Block(index));
    return changed;
  }

private:
  Value conditionOf(Block block) const { return function.operand(function.terminator(block), 0); }

  bool decide(Block block) {
    const Value branch = function.terminator(block);
    const Value condition = conditionOf(block);
    if (!function[condition].block)
      return true;
    if (function.op(condition) == Op::Xor && function.isConstant(function.operand(condition, 1), 1)) {
      function.setOperand(branch, 0, function.operand(condition, 0));
      std::swap(function[block].successors[0], function[block].successors[1]);
    }
    std::optional<bool> outcome = impliedIn(function, conditionOf(block), block);
    if (outcome)
      function.setOperand(branch, 0, function.constant(i1, *outcome));
    return outcome.has_value();
  }

  /// Whether the block holds nothing but a jump, and phis that only those of its successor use.
  bool isPassage(Block block) {
    if (function.op(function.firstNonPhi(block)) != Op::Br || loops.isHeader(block))
      return false;
    const Block target = function[block].successors[0];
    if (loops.isHeader(target) ||
        function[block].predecessors.size() + function[target].predecessors.size() > maxPredecessors)
      return false;
    if (function.op(function[block].first) != Op::Phi)
      return true;
    if (uses.size() == 0)
      uses = countUses(function);
    size_t otherUses = 0;
    for (Value phi : function.phis(block))
      otherUses += uses[phi];
    for (Value value : incomingValues(function, block, target))
      otherUses -= function[value].block == block;
    return otherUses == 0;
  }

  bool bypass(Block block) {
    const Block target = function[block].successors[0];
    bool changed = false;
    for (Block predecessor : llvm::to_vector(function[block].predecessors)) {
      Cloner::Values values = incomingValues(function, block, target);
      for (Value& value : values)
        if (function[value].block == block)
          value = function.operand(value, function.predecessorIndex(block, predecessor));
      if (!llvm::is_contained(function[predecessor].successors, target)) {
        for (Value value : values)
          if (value.index < uses.size())
            ++uses[value];
        connect(function, LooseEdge::detach(function, predecessor, block), target, values);
        changed = true;
      } else if (values == incomingValues(function, predecessor, target)) {
        // Both ways come to the same.
        const bool isDirect = function[predecessor].successors[0] == target;
        function.setOperand(function.terminator(predecessor), 0, function.constant(i1, isDirect));
        changed = true;
      }
    }
    return changed;
  }

  Function& function;
  const LoopForest& loops;
  IndexMap<Value, uint32_t> uses; ///< never too few; counted once a phi needs it
};

} // namespace

ChangedControlFlow simplifyBranches(Function& function) {
  return function.blockCount() > 1 && BranchSimplification(function).run();
}

} // namespace swell::opt
