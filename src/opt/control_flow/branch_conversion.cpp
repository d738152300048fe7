// If-conversion: where the arms of a branch are short and may be speculated, both run and selects pick the results.
// Likewise two tests that share a target become one. It assumes a shaped function. Divergence only sets the budgets,
// so it may be a guess.

#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "opt/cost.h"
#include "opt/passes.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

/// How many instructions, selects included, may always run so that a branch can go. A divergent branch costs three
/// instructions or more, and seldom skips anything.
constexpr unsigned divergentBudget = 8;
constexpr unsigned uniformBudget = 3;
constexpr unsigned tooCostly = 1000;

/// Flattens triangles and diamonds from the inside out. What it empties becomes unreachable.
class BranchConversion {
public:
  explicit BranchConversion(Function& function) : function(function), loops(loopsOf(function)) {}

  bool run(bool mergesTests) {
    bool changed = false;
    for (uint32_t index = function.blockCount(); index-- > 0;) {
      const Block head(index);
      if (mergesTests && function[head].successors.size() == 2)
        changed |= mergeTests(head, 0) || mergeTests(head, 1);
      changed |= function[head].successors.size() == 2 && convert(head);
    }
    return changed;
  }

private:
  static constexpr size_t maxJoinPredecessors = 16;

  bool isArm(Block block) const {
    return function[block].predecessors.size() == 1 && function[block].successors.size() == 1 &&
           function[block].successors[0] > block;
  }

  bool convert(Block head) {
    // The way from `head` to the join goes through an arm, or straight there.
    Block ends[2];
    Block joins[2];
    for (unsigned side : {0, 1}) {
      Block successor = function[head].successors[side];
      ends[side] = isArm(successor) ? successor : head;
      joins[side] = isArm(successor) ? function[successor].successors[0] : successor;
    }
    Block join = joins[0];
    if (join != joins[1] || join <= head || function[join].predecessors.size() > maxJoinPredecessors)
      return false;

    Value branch = function.terminator(head);
    Value condition = function.operand(branch, 0);
    unsigned indices[2] = {function.predecessorIndex(join, ends[0]), function.predecessorIndex(join, ends[1])};
    unsigned budget = budgetFor(head);
    unsigned cost = costOfArm(ends[0], head, budget) + costOfArm(ends[1], head, budget);
    if (cost > budget || cost + costOfSelects(join, indices) > budget)
      return false;

    for (Block arm : ends)
      if (arm != head)
        moveInto(arm, branch);
    Builder builder(function, branch);
    for (Value phi : function.phis(join))
      function.setOperand(
          phi, indices[0],
          builder.select(condition, function.operand(phi, indices[0]), function.operand(phi, indices[1])));
    function[join].predecessors[indices[0]] = head;
    function.removePredecessor(join, indices[1]);
    function[head].successors.assign({join});
    builder.append({Op::Br, voidType}, {});
    function.remove(branch);
    return true;
  }

  unsigned budgetFor(Block block) const {
    return function[function.operand(function.terminator(block), 0)].divergent ? divergentBudget : uniformBudget;
  }

  /// Side `side` of `head` leads to a second test, and the other to a block that this test may lead to as well.
  bool mergeTests(Block head, unsigned side) {
    const Block second = function[head].successors[side];
    const Block common = function[head].successors[1 - side];
    const auto targets = function[second].successors;
    if (function[second].predecessors.size() != 1 || targets.size() != 2 || !llvm::is_contained(targets, common) ||
        loops.loopOf(second) != loops.loopOf(head) || function[common].predecessors.size() > maxJoinPredecessors)
      return false;
    const unsigned indices[2] = {function.predecessorIndex(common, second), function.predecessorIndex(common, head)};
    const unsigned budget = std::min(budgetFor(head), budgetFor(second));
    if (costOfArm(second, head, budget) + costOfSelects(common, indices) > budget)
      return false;

    const Value branch = function.terminator(head);
    const Value secondBranch = function.terminator(second);
    Builder builder(function, secondBranch);
    const Value first = function.operand(branch, 0);
    for (Value phi : function.phis(common))
      function.setOperand(
          phi, indices[0],
          builder.select(first, function.operand(phi, indices[side]), function.operand(phi, indices[1 - side])));
    const bool commonIf = targets[0] == common;
    const Value aligned = commonIf == (side == 1) ? first : builder.bitNot(first);
    function.setOperand(secondBranch, 0,
                        builder.binary(commonIf ? Op::Or : Op::And, aligned, function.operand(secondBranch, 0)));
    function.removePredecessor(common, indices[1]);
    absorb(head, second);
    return true;
  }

  /// Puts `second` in the place of the branch that ends `head`.
  void absorb(Block head, Block second) {
    function.remove(function.terminator(head));
    for (Value value : function.instructions(second))
      function.insert(value, head);
    function[head].successors = std::exchange(function[second].successors, {});
    for (Block successor : function[head].successors)
      function[successor].predecessors[function.predecessorIndex(successor, second)] = head;
    function[second].predecessors.clear();
    Builder builder(function);
    builder.insertAtEnd(second);
    builder.unreachable();
  }

  unsigned costOfArm(Block arm, Block head, unsigned budget) const {
    unsigned cost = 0;
    for (Value value = function[arm].first; arm != head && cost <= budget && function.next(value);
         value = function.next(value))
      cost += function[value].isSpeculatable() ? costOf(function[value]) : tooCostly;
    return cost;
  }

  unsigned costOfSelects(Block join, const unsigned (&indices)[2]) const {
    unsigned cost = 0;
    for (Value phi : function.phis(join)) {
      Type type = function.type(phi);
      const Value a = function.operand(phi, indices[0]);
      const Value b = function.operand(phi, indices[1]);
      // A choice between conditions is logic, which is cheap only where one is constant.
      const bool isCheap = type == i1 ? function.isConstant(a) || function.isConstant(b) : type.bits() <= 64;
      cost += a == b ? 0 : isCheap ? type.dwords() : tooCostly;
    }
    return cost;
  }

  void moveInto(Block arm, Value position) {
    for (Value value : function.instructions(arm))
      if (!function[value].isTerminator())
        function.insert(value, function[position].block, position);
    function[arm].predecessors.clear();
    function[arm].successors.clear();
  }

  Function& function;
  const LoopForest& loops;
};

} // namespace

ChangedControlFlow convertBranches(Function& function) {
  return BranchConversion(function).run(false);
}

ChangedControlFlow mergeAndConvertBranches(Function& function) {
  return BranchConversion(function).run(true);
}

} // namespace swell::opt
