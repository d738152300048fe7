#pragma once

#include "ir/analysis/flow_graph.h"
#include "ir/function.h"

namespace swell::ir {

/// Which blocks lie on every path to which. The blocks must be numbered in topological order but for back edges.
class DominatorTree {
public:
  explicit DominatorTree(FlowGraph graph);

  /// The immediate dominator. That of the entry is the entry.
  Block parent(Block block) const { return nodes[block].parent; }
  unsigned depth(Block block) const { return nodes[block].depth; }
  /// A block dominates itself.
  bool dominates(Block dominator, Block block) const {
    return nodes[block].preorder - nodes[dominator].preorder < nodes[dominator].size;
  }
  /// The block's position in a depth-first walk of the tree.
  uint32_t preorder(Block block) const { return nodes[block].preorder; }
  /// The deepest block that dominates both.
  Block commonDominator(Block a, Block b) const;
  /// The highest dominator of `block` that comes after `limit`, as `block` itself must.
  Block firstDominatorAfter(Block block, Block limit) const;

private:
  struct Node {
    Block parent;
    Block jump; ///< a farther ancestor, spaced so that any ancestor is a logarithmic number of steps away
    uint32_t depth = 0;
    uint32_t preorder = 0;
    uint32_t size = 1;
  };

  void attach(Block block, Block parent);
  void numberSubtrees();

  IndexMap<Block, Node> nodes;
};

/// The function's tree, which is built when first asked for.
const DominatorTree& dominatorsOf(const Function& function);

} // namespace swell::ir
