// Finds natural loops by walking back from their latches, with union-find to step over inner ones (Tarjan, 1974).

#include "ir/analysis/loops.h"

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

LoopForest::LoopForest(const Function& function) : nodes(function.blockCount()) {
  IndexMap<Block, Block> enclosing(function.blockCount());
  std::vector<Block> pending;
  // Inner loops come first, so that each counts as one block in the walk back from the latches of an outer one.
  for (uint32_t index = function.blockCount(); index-- > 0;) {
    Block header(index);
    for (Block predecessor : function[header].predecessors) {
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
      pending.insert(pending.end(), function[block].predecessors.begin(), function[block].predecessors.end());
    }
  }
  std::ranges::reverse(allHeaders);

  for (Block block : function.blocks()) {
    Block around = isHeader(block) ? parent(block) : loopOf(block);
    nodes[block].depth = (around ? depth(around) : 0) + isHeader(block);
  }
}

const LoopForest& loopsOf(const Function& function) {
  if (!function.analyses.loops)
    function.analyses.loops = std::make_shared<LoopForest>(function);
  return *function.analyses.loops;
}

} // namespace swell::ir
