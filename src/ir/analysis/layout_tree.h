#pragma once

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"

namespace swell::ir {

/// The parent of `block` in the tree whose preorder is the order of a shaped function's blocks. That is its immediate
/// dominator; but a block whose dominator lies in loops that it has left hangs from the header of the outermost.
inline Block layoutParent(const DominatorTree& dominators, const LoopForest& loops, Block block) {
  Block parent = dominators.parent(block);
  Block home = loops.isHeader(block) ? loops.parent(block) : loops.loopOf(block);
  for (Block loop = loops.loopOf(parent); loop != home; loop = loops.parent(loop))
    parent = loop;
  return parent;
}

} // namespace swell::ir
