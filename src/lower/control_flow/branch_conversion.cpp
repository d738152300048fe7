// If-conversion: where the arms of a branch are short and may be speculated, both run and selects pick the results. It
// assumes legal IR, whose instructions cost about one each, and known divergence.

#include "ir/builder.h"
#include "lower/control_flow/control_flow.h"

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

/// How many instructions, selects included, may always run so that a branch can go. A divergent branch costs three
/// instructions or more, and seldom skips anything.
constexpr unsigned divergentBudget = 8;
constexpr unsigned uniformBudget = 3;
constexpr unsigned tooCostly = 1000;

unsigned costOf(const Instruction& instruction) {
  if (!instruction.isSpeculatable())
    return tooCostly;
  switch (instruction.op) {
  case Op::Bitcast:
  case Op::Extract:
  case Op::BuildVector:
  case Op::Trunc:
  case Op::AnyExt:
  case Op::FNeg:
  case Op::FAbs:
    return 0;
  case Op::FDiv:
  case Op::Sqrt:
    return tooCostly;
  default:
    return instruction.type.dwords();
  }
}

/// Flattens triangles and diamonds from the inside out. What it empties becomes unreachable.
class BranchConversion {
public:
  explicit BranchConversion(Function& function) : function(function) {}

  bool run() {
    bool changed = false;
    for (uint32_t index = function.blockCount(); index-- > 0;)
      changed |= function[Block(index)].successors.size() == 2 && convert(Block(index));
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
    unsigned budget = function[condition].divergent ? divergentBudget : uniformBudget;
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

  unsigned costOfArm(Block arm, Block head, unsigned budget) const {
    unsigned cost = 0;
    for (Value value = function[arm].first; arm != head && cost <= budget && function.next(value);
         value = function.next(value))
      cost += costOf(function[value]);
    return cost;
  }

  unsigned costOfSelects(Block join, const unsigned (&indices)[2]) const {
    unsigned cost = 0;
    for (Value phi : function.phis(join)) {
      Type type = function.type(phi);
      if (function.operand(phi, indices[0]) != function.operand(phi, indices[1]))
        cost += type.bits() > 64 || type == i1 ? tooCostly : type.dwords();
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
};

} // namespace

opt::ChangedControlFlow convertBranches(Function& function) {
  return BranchConversion(function).run();
}

} // namespace swell::lower
