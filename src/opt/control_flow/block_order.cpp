// Orders the blocks so that loops and dominator subtrees are intervals, as partial linearisation needs (Moll and Hack,
// PLDI 2018). It assumes reverse post-order, and loops that have their preheader and latch.

#include "ir/analysis/layout_tree.h"
#include "opt/control_flow/shape.h"

#include <algorithm>
#include <tuple>

namespace swell::opt {

using namespace ir;

// Children in reverse post-order give a topological preorder. A child with one predecessor depends on no sibling, so
// those come first, the smallest subtree foremost: that puts a side exit ahead of the path that continues.
void orderBlocks(Function& function) {
  const DominatorTree& dominators = dominatorsOf(function);
  const LoopForest& loops = loopsOf(function);
  IndexMap<Block, Block> parents(function.blockCount());
  IndexMap<Block, uint32_t> sizes(function.blockCount(), 1);
  std::vector<Block> children;
  for (uint32_t index = function.blockCount(); index-- > 1;) {
    Block block(index);
    parents[block] = layoutParent(dominators, loops, block);
    sizes[parents[block]] += sizes[block];
    children.push_back(block);
  }

  auto rank = [&](Block block) {
    Block parent = parents[block];
    bool followsLoop = loops.isHeader(parent) && loops.depth(block) - loops.isHeader(block) < loops.depth(parent);
    bool isJoin = function[block].predecessors.size() > 1;
    bool isTaken = !isJoin && function[function[block].predecessors[0]].successors[0] == block;
    return std::tuple(parent, followsLoop, isJoin ? UINT32_MAX : sizes[block], !isTaken, block);
  };
  std::ranges::sort(children, {}, rank);

  // A parent has its place before its children are reached, as its own parent has a lower number still.
  std::vector<Block> order(function.blockCount(), Function::entry());
  IndexMap<Block, uint32_t> nextFree(function.blockCount(), 1);
  for (Block block : children) {
    uint32_t place = nextFree[parents[block]];
    nextFree[parents[block]] += sizes[block];
    nextFree[block] = place + 1;
    order[place] = block;
  }
  if (std::ranges::is_sorted(order))
    return;
  function.reorderBlocks(order);
  function.analyses = {};
}

} // namespace swell::opt
