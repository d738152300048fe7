// Jump threading: where the way into a small block decides its branch, that way gets a copy of the block. This undoes
// how front ends write `&&`, the switches after their clean-up code, and a row of `if`s on one condition. It assumes a
// shaped function.

#include "ir/analysis/conditions.h"
#include "ir/analysis/loops.h"
#include "ir/fold.h"
#include "opt/control_flow/duplication.h"
#include "opt/cost.h"
#include "opt/passes.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

constexpr uint64_t maxCopiedCost = 6;
constexpr unsigned maxDepth = 4;
constexpr size_t maxSearchedBlocks = 32;

class Threading {
public:
  explicit Threading(Function& function)
      : function(function), dominators(dominatorsOf(function)), loops(loopsOf(function)) {}

  bool run() {
    for (Block block : function.blocks())
      if (isCandidate(block))
        chooseEdges(block);
    if (edges.empty())
      return false;
    Duplication duplication(function);
    for (auto [predecessor, verdict] : edges) {
      duplication.select(verdict.block, verdict.block);
      duplication.copy(duplication.cut(predecessor), verdict);
    }
    duplication.finish();
    return true;
  }

private:
  bool isCandidate(Block block) const {
    return function[block].successors.size() == 2 && function[block].predecessors.size() > 1 &&
           !loops.isHeader(block) && costOf(function, block) <= maxCopiedCost && !hasConvergentCode(function, block);
  }

  void chooseEdges(Block block) {
    const size_t count = edges.size();
    const Block loop = loops.loopOf(block);
    const Value condition = function.operand(function.terminator(block), 0);
    for (auto [index, predecessor] : llvm::enumerate(function[block].predecessors)) {
      const std::optional<uint64_t> bit = valueOnEdge(condition, block, unsigned(index), 0);
      const std::optional<bool> outcome = bit ? *bit != 0 : impliedOnEdge(function, condition, predecessor, block);
      if (!outcome)
        continue;
      const Block target = function[block].successors[!*outcome];
      // This edge would be decided all the same if only the others were taken away.
      if (loop && !loops.contains(loop, target) && followsConvergentCode(predecessor, loop))
        return edges.resize(count);
      if (!loops.isHeader(target))
        edges.push_back({predecessor, {block, *outcome}});
    }
  }

  std::optional<uint64_t> valueOnEdge(Value value, Block block, unsigned edge, unsigned depth) const {
    if (function[value].block != block || depth == maxDepth)
      return function.constantBits(value);
    if (function.op(value) == Op::Phi)
      return function.constantBits(function.operand(value, edge));
    return evaluate(function, value, [&](Value operand) { return valueOnEdge(operand, block, edge, depth + 1); });
  }

  /// Whether what only leads to `block` may be convergent. If that code left the loop, the lanes of different rounds
  /// would run it together.
  bool followsConvergentCode(Block block, Block loop) const {
    llvm::SmallVector<Block, maxSearchedBlocks> blocks{block};
    for (size_t index = 0; index < blocks.size(); ++index) {
      if (dominators.dominates(blocks[index], loops.latch(loop)))
        continue;
      if (blocks.size() > maxSearchedBlocks || hasConvergentCode(function, blocks[index]))
        return true;
      for (Block predecessor : function[blocks[index]].predecessors)
        if (!llvm::is_contained(blocks, predecessor))
          blocks.push_back(predecessor);
    }
    return false;
  }

  Function& function;
  const DominatorTree& dominators;
  const LoopForest& loops;
  std::vector<std::pair<Block, Cloner::Verdict>> edges; ///< each by its predecessor
};

} // namespace

ChangedControlFlow threadJumps(Function& function) {
  return function.blockCount() > 1 && Threading(function).run();
}

} // namespace swell::opt
