// Value numbering for the phis of two branches on one condition, as gated SSA allows (Tu and Padua, PLDI 1995). If
// both sides compute the same, the later phi equals the earlier. A sine and a cosine of one number reduce their
// argument in such branches, and afterwards share their polynomials too. It assumes a shaped function.

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "opt/passes.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

/// These bound the comparison of two phis' values, and the phis that one is compared with.
constexpr unsigned maxDepth = 128;
constexpr unsigned phisTried = 16;

/// A join that the two sides of one branch lead to, each through one block at most.
struct Gate {
  Block join;
  Value condition;
  unsigned trueSide = 0; ///< among the join's predecessors
};

class GatedPhis {
public:
  explicit GatedPhis(Function& function)
      : function(function), dominators(dominatorsOf(function)), loops(loopsOf(function)) {}

  bool run() {
    llvm::SmallDenseMap<uint32_t, Gate, 16> gates;
    bool changed = false;
    for (Block block : function.blocks()) {
      const Gate gate = gateOf(block);
      if (!gate.join)
        continue;
      Gate& earlier = gates[gate.condition.index];
      if (earlier.join && dominators.dominates(earlier.join, block) &&
          loops.loopOf(earlier.join) == loops.loopOf(block))
        changed |= mergePhis(gate, earlier);
      else
        earlier = gate;
    }
    return changed;
  }

private:
  Gate gateOf(Block join) const {
    const auto& predecessors = function[join].predecessors;
    const Block head = dominators.parent(join);
    if (predecessors.size() != 2 || function.op(function[join].first) != Op::Phi ||
        function[head].successors.size() != 2)
      return {};
    auto isSide = [&](Block end, unsigned side) {
      const Block start = function[head].successors[side];
      return end == head ? start == join : start == end && function[end].predecessors.size() == 1;
    };
    for (unsigned trueSide : {0, 1})
      if (isSide(predecessors[trueSide], 0) && isSide(predecessors[1 - trueSide], 1))
        return {join, function.operand(function.terminator(head), 0), trueSide};
    return {};
  }

  static auto describe(const Instruction& each) {
    return std::tuple(each.op, each.type, each.immediate, each.flags, each.accuracy, each.knownLeadingZeros,
                      each.operandCount(), each.memory.space, each.memory.sourceSpace);
  }

  bool areEqual(Value one, Value other, unsigned depth) {
    if (one == other || equals.lookup(one.index) == other)
      return true;
    const Instruction& first = function[one];
    const Instruction& second = function[other];
    if (depth > maxDepth || !first.block || !first.isPure() || first.op == Op::Phi || first.op == Op::Freeze ||
        describe(first) != describe(second))
      return false;
    for (auto [left, right] : llvm::zip(function.operands(one), function.operands(other)))
      if (!areEqual(left, right, depth + 1))
        return false;
    equals[one.index] = other;
    return true;
  }

  bool mergePhis(const Gate& gate, const Gate& earlier) {
    bool changed = false;
    for (Value phi : function.phis(gate.join)) {
      unsigned tried = 0;
      for (Value candidate : function.phis(earlier.join)) {
        auto agreesOn = [&](unsigned side) {
          return areEqual(function.operand(phi, gate.trueSide ^ side),
                          function.operand(candidate, earlier.trueSide ^ side), 0);
        };
        if (++tried > phisTried)
          break;
        if (agreesOn(0) && agreesOn(1)) {
          function.replace(phi, candidate);
          changed = true;
          break;
        }
      }
    }
    return changed;
  }

  Function& function;
  const DominatorTree& dominators;
  const LoopForest& loops;
  llvm::DenseMap<uint32_t, Value> equals;
};

} // namespace

void mergeGatedPhis(Function& function) {
  if (function.blockCount() > 4 && GatedPhis(function).run())
    removeDeadCode(function);
}

} // namespace swell::opt
