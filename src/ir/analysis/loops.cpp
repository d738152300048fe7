// Finds natural loops by walking back from their latches, with union-find to step over inner ones (Tarjan, 1974).

#include "ir/analysis/loops.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace swell::ir {
namespace {

/// The header of the outermost loop found so far around `block`, or else `block`.
Block outermost(IndexMap<Block, Block>& enclosing, Block block) {
  while (Block above = enclosing[block]) {
    if (enclosing[above])
      enclosing[block] = enclosing[above];
    block = enclosing[block];
  }
  return block;
}

} // namespace

LoopForest::LoopForest(FlowGraph graph) : nodes(graph.size()) {
  IndexMap<Block, Block> enclosing(graph.size());
  std::vector<Block> pending;
  // Inner loops come first, so that each counts as one block in the walk back from the latches of an outer one.
  for (uint32_t index = graph.size(); index-- > 0;) {
    Block header(index);
    for (Block predecessor : graph.predecessors(header)) {
      (predecessor < header ? nodes[header].preheader : nodes[header].latch) = predecessor;
      if (predecessor >= header)
        pending.push_back(predecessor);
    }
    if (pending.empty())
      continue;
    nodes[header].loop = header;
    allHeaders.push_back(header);
    while (!pending.empty()) {
      Block block = outermost(enclosing, pending.back());
      pending.pop_back();
      if (block == header)
        continue;
      enclosing[block] = header;
      (isHeader(block) ? nodes[block].parent : nodes[block].loop) = header;
      llvm::append_range(pending, graph.predecessors(block));
    }
  }
  std::ranges::reverse(allHeaders);

  for (Block block : graph.blocks()) {
    Block around = isHeader(block) ? parent(block) : loopOf(block);
    nodes[block].depth = (around ? depth(around) : 0) + isHeader(block);
  }
}

const LoopForest& loopsOf(const Function& function) {
  if (!function.analyses.loops)
    function.analyses.loops = std::make_shared<LoopForest>(function);
  return *function.analyses.loops;
}

LoopForest LoopForest::ofLayout(FlowGraph graph) {
  LoopForest loops;
  loops.nodes.resize(graph.size());
  Block current;
  for (Block block : graph.blocks()) {
    while (current && block > loops.latch(current))
      current = loops.parent(current);
    Node& node = loops.nodes[block];
    for (Block predecessor : graph.predecessors(block))
      (predecessor < block ? node.preheader : node.latch) = predecessor;
    node.depth = (current ? loops.depth(current) : 0) + bool(node.latch);
    if (node.latch) {
      node.parent = std::exchange(current, block);
      loops.allHeaders.push_back(block);
    }
    node.loop = current;
  }
  return loops;
}

Block LoopForest::outermostLoopLeft(Block inside, Block outside) const {
  Block left;
  for (Block loop = loopOf(inside); loop && !contains(loop, outside); loop = parent(loop))
    left = loop;
  return left;
}

} // namespace swell::ir
