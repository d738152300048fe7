// One pass in topological order finds the dominators of a reducible graph. Jump pointers (Myers, 1983) make the search
// for a common ancestor logarithmic.

#include "ir/analysis/dominators.h"

#include <utility>

namespace swell::ir {

DominatorTree::DominatorTree(FlowGraph graph) : nodes(graph.size()) {
  nodes[Block(0)].parent = Block(0);
  nodes[Block(0)].jump = Block(0);
  for (Block block : graph.blocks()) {
    Block dominator;
    for (Block predecessor : graph.predecessors(block))
      if (predecessor < block)
        dominator = dominator ? commonDominator(dominator, predecessor) : predecessor;
    if (dominator)
      attach(block, dominator);
  }
  numberSubtrees();
}

void DominatorTree::attach(Block block, Block parent) {
  const Node& above = nodes[parent];
  const Node& far = nodes[above.jump];
  bool equalSpans = above.depth - far.depth == far.depth - nodes[far.jump].depth;
  nodes[block] = {parent, equalSpans ? far.jump : parent, above.depth + 1};
}

void DominatorTree::numberSubtrees() {
  // Each node first learns its offset from its parent.
  for (uint32_t index = nodes.size(); index-- > 1;) {
    Node& node = nodes[Block(index)];
    node.preorder = nodes[node.parent].size;
    nodes[node.parent].size += node.size;
  }
  for (uint32_t index = 1; index < nodes.size(); ++index)
    nodes[Block(index)].preorder += nodes[nodes[Block(index)].parent].preorder;
}

Block DominatorTree::commonDominator(Block a, Block b) const {
  if (depth(a) < depth(b))
    std::swap(a, b);
  while (depth(a) > depth(b))
    a = depth(nodes[a].jump) >= depth(b) ? nodes[a].jump : parent(a);
  while (a != b) {
    bool canJump = nodes[a].jump != nodes[b].jump;
    a = canJump ? nodes[a].jump : parent(a);
    b = canJump ? nodes[b].jump : parent(b);
  }
  return a;
}

Block DominatorTree::firstDominatorAfter(Block block, Block limit) const {
  while (parent(block) > limit)
    block = nodes[block].jump > limit ? nodes[block].jump : parent(block);
  return block;
}

const DominatorTree& dominatorsOf(const Function& function) {
  if (!function.analyses.dominators)
    function.analyses.dominators = std::make_shared<DominatorTree>(function);
  return *function.analyses.dominators;
}

} // namespace swell::ir
