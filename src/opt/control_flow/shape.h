#pragma once

#include "ir/function.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::opt {

/// Gives a function the shape that the analyses and selection rely on:
///  - every block is reachable, no block ends in a switch, and at most one returns;
///  - every loop has one header, one preheader that ends in a jump, and one latch that is in no inner loop;
///  - the blocks are in topological order but for back edges. A loop is the range from its header to its latch, and
///    dominator subtrees are contiguous, except that the blocks which leave a loop come after it.
/// It also folds constant branches and joins blocks that always run one after the other.
void shapeControlFlow(ir::Function& function);

/// Makes each value that leaves a divergent loop do so through a phi in the exit block.
void closeDivergentLoops(ir::Function& function);

// The steps of `shapeControlFlow`.

/// Replaces the switch that ends `block` by a tree of two-way branches.
void lowerSwitch(ir::Function& function, ir::Block block);

/// Gives each cycle with several entries a header that dispatches to them.
void makeReducible(ir::Function& function);

/// Renumbers the blocks of a function whose loops have their shape, and whose blocks are in reverse post-order.
void orderBlocks(ir::Function& function);

/// Sends the edges into `block` from the chosen predecessors through one new block, and returns that.
ir::Block gatherPredecessors(ir::Function& function, ir::Block block, llvm::function_ref<bool(ir::Block)> isChosen);

} // namespace swell::opt
