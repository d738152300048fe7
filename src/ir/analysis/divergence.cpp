// Finds the values that may differ between lanes. Joins are found by propagating labels, as in Rosemann, Moll and Hack
// (POPL 2021). It assumes shaped control flow.

#include "ir/analysis/divergence.h"

#include "ir/analysis/layout_tree.h"
#include "ir/printer.h"
#include "support/error.h"
#include "support/multimap.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <queue>

namespace swell::ir {
namespace {

/// Finds where the lanes that a divergent branch parts meet again.
///
/// Each side of the branch sends a label along forward edges, and a block that gets two different ones is a join. A
/// subtree of the layout tree has one entrance, so a label skips from its root to the targets of the edges out of it.
class JoinFinder {
public:
  struct Result {
    llvm::SmallVector<Block, 8> joins;
    bool leavesLoop = false; ///< some lanes can leave the loop before all have met
  };

  JoinFinder(const Function& function, const LoopForest& loops)
      : loops(loops), frontiers(function.blockCount()), labels(function.blockCount()),
        budget(baseBudget + budgetPerBlock * int64_t(function.blockCount())) {
    const DominatorTree& dominators = dominatorsOf(function);
    IndexMap<Block, Block> parents(function.blockCount());
    for (Block block : function.blocks()) {
      parents[block] = layoutParent(dominators, loops, block);
      for (Block predecessor : function[block].predecessors)
        if (predecessor < block && !isExhausted())
          addToFrontiers(block, predecessor, parents);
    }
  }

  /// Whether a contrived graph has used up the time allowed, so that results are incomplete.
  bool isExhausted() const { return budget < 0; }

  /// `targets` has an entry for each side of a branch in `loop`.
  Result find(Block loop, std::span<const Block> targets) {
    Result result;
    auto reach = [&](Block block, uint32_t label) {
      --budget;
      if (loop && !loops.contains(loop, block)) {
        result.leavesLoop = true;
      } else if (labels[block] == noLabel) {
        labels[block] = label;
        pending.push(block);
      } else if (labels[block] != label && labels[block] != block.index) {
        labels[block] = block.index;
        result.joins.push_back(block);
      }
    };
    uint32_t side = labels.size();
    for (Block target : targets)
      reach(target, side++);
    while (!pending.empty()) {
      Block block = pending.top();
      pending.pop();
      if (!pending.empty() && !isExhausted())
        for (Block next : frontiers[block])
          reach(next, labels[block]);
      labels[block] = noLabel;
    }
    return result;
  }

private:
  /// Steps of propagation, which would be quadratic on a contrived graph.
  static constexpr int64_t baseBudget = 100000;
  static constexpr int64_t budgetPerBlock = 200;
  /// A join's label is its own number, and the labels of the sides follow those of all blocks. The entry is no join.
  static constexpr uint32_t noLabel = 0;

  void addToFrontiers(Block target, Block source, const IndexMap<Block, Block>& parents) {
    // The edge stays within the subtree of the target's parent, and leaves every subtree below that.
    for (Block root = source; root > parents[target]; root = parents[root], --budget) {
      if (!frontiers[root].empty() && *frontiers[root] == target)
        return;
      frontiers.add(root, target);
    }
  }

  const LoopForest& loops;
  IndexMultiMap<Block, Block> frontiers;
  IndexMap<Block, uint32_t> labels;
  std::priority_queue<Block, std::vector<Block>, std::greater<>> pending;
  int64_t budget;
};

/// The least solution of the rules in the header: one walk in order, then a work list for what flows backwards.
class Divergence {
public:
  explicit Divergence(const Function& function)
      : function(function), loops(loopsOf(function)), values(function.valueCount()),
        divergentLoops(function.blockCount()), joins(function.blockCount()), uniformUsers(function.valueCount()),
        outsideUsers(function.blockCount()), exits(function.blockCount()) {
    for (Block block : function.blocks())
      for (Block predecessor : function[block].predecessors)
        addExit(predecessor, block);
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        visit(value);
    propagate();
    if (finder && finder->isExhausted())
      assumeAllControlFlowDiverges();
  }

  bool isDivergent(Value value) const { return values[value]; }
  bool isDivergentLoop(Block header) const { return divergentLoops[header]; }

private:
  template <typename Action>
  void forEachLoopLeft(Block from, Block to, Action action) const {
    for (Block loop = loops.loopOf(from); loop && !loops.contains(loop, to); loop = loops.parent(loop))
      action(loop);
  }

  /// The edges to one block come in a row. A loop that has it already has handed it on to those around.
  void addExit(Block from, Block to) {
    for (Block loop = loops.loopOf(from); loop && !loops.contains(loop, to); loop = loops.parent(loop)) {
      if (!exits[loop].empty() && *exits[loop] == to)
        return;
      exits.add(loop, to);
    }
  }

  void visit(Value value) {
    const Instruction& instruction = function[value];
    Traits traits = instruction.traits();
    if (traits & trait::Uniform)
      return;
    bool isVectorArgument = instruction.op == Op::Argument && !function.isKernel() &&
                            !function.signature.parameters[instruction.immediate].inRegister;
    std::span<const Value> operands = function.operands(value);
    if (isVectorArgument || traits & trait::Divergent ||
        std::ranges::any_of(operands, [&](Value operand) { return values[operand]; })) {
      values[value] = true;
      if (instruction.op == Op::Phi || instruction.op == Op::CondBr || !uniformUsers[value].empty())
        pending.push_back(value);
      return;
    }
    for (Value operand : operands) {
      Block definition = function[operand].block;
      if (!definition)
        continue;
      uniformUsers.add(operand, value);
      forEachLoopLeft(definition, instruction.block, [&](Block loop) { outsideUsers.add(loop, value); });
    }
  }

  void mark(Value value) {
    if (!values[value])
      pending.push_back(value);
    values[value] = true;
  }

  void propagate() {
    while (!pending.empty()) {
      Value value = pending.back();
      pending.pop_back();
      for (Value user : uniformUsers[value])
        mark(user);
      if (function.op(value) == Op::CondBr)
        partLanes(function[value].block);
    }
  }

  /// Follows a divergent branch, and the exits of each loop that it makes divergent, which act as one such branch.
  void partLanes(Block block) {
    if (!finder)
      finder.emplace(function, loops);
    llvm::SmallVector<Block, 4> targets(function[block].successors.begin(), function[block].successors.end());
    for (Block loop = loops.loopOf(block);; loop = loops.parent(loop)) {
      JoinFinder::Result result = finder->find(loop, targets);
      for (Block join : result.joins)
        markJoin(join);
      if (!result.leavesLoop || divergentLoops[loop])
        return;
      markLoop(loop);
      targets.clear();
      for (Block exit : exits[loop])
        targets.push_back(exit);
    }
  }

  void markJoin(Block block) {
    if (joins[block])
      return;
    joins[block] = true;
    for (Value phi : function.phis(block))
      mark(phi);
  }

  void markLoop(Block header) {
    divergentLoops[header] = true;
    for (Value user : outsideUsers[header])
      mark(user);
    for (Block exit : exits[header])
      markJoin(exit);
  }

  void assumeAllControlFlowDiverges() {
    for (Block block : function.blocks()) {
      if (loops.isHeader(block))
        markLoop(block);
      else
        markJoin(block);
    }
    propagate();
  }

  const Function& function;
  const LoopForest& loops;
  std::optional<JoinFinder> finder; ///< from the first divergent branch on
  IndexMap<Value, uint8_t> values;
  IndexMap<Block, uint8_t> divergentLoops;
  IndexMap<Block, uint8_t> joins;
  IndexMultiMap<Value, Value> uniformUsers; ///< those that were uniform when first seen
  IndexMultiMap<Block, Value> outsideUsers; ///< of a loop's values
  IndexMultiMap<Block, Block> exits;        ///< the targets of the edges out of a loop
  std::vector<Value> pending;
};

} // namespace

void analyzeDivergence(Function& function) {
  if (function.analyses.form >= Form::Divergent)
    return;
  function.analyses.form = Form::Divergent;
  Divergence divergence(function);
  for (Block block : function.blocks()) {
    function[block].divergentLoop = divergence.isDivergentLoop(block);
    for (Value value : function.instructions(block))
      function[value].divergent = divergence.isDivergent(value);
  }
}

void verifyDivergence(const Function& function) {
  Divergence divergence(function);
  for (Block block : function.blocks()) {
    if (divergence.isDivergentLoop(block) && !function[block].divergentLoop)
      internalError("the divergent loop at block ", block.index, " is marked uniform");
    for (Value value : function.instructions(block))
      if (divergence.isDivergent(value) && !function[value].divergent)
        internalError("a divergent value is marked uniform: ", print(function, value));
  }
}

} // namespace swell::ir
