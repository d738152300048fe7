#pragma once

#include "ir/analysis/loops.h"
#include "mir/function.h"

namespace swell::mir {

/// Code to run on an edge, in a block of its own.
struct EdgeCode {
  BlockId from;
  BlockId to;
  unsigned predecessorIndex; ///< of `from` in `to`
  std::vector<Instruction*> instructions;
};

/// Puts a block on each of these edges, in a place that keeps the block order valid. It renumbers the blocks.
void splitEdges(Function& function, const ir::LoopForest& loops, std::vector<EdgeCode> edges);

/// Inserts `instructions` before the block's terminator.
void insertAtEnd(Block& block, llvm::ArrayRef<Instruction*> instructions);

} // namespace swell::mir
