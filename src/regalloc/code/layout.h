#pragma once

#include "mir/code.h"

namespace swell::regalloc {

/// How a block ends, before its branches are written.
struct Ending {
  target::Opcode taken{}; ///< the branch to successor 0, where there are two
  uint32_t location = 0;
};

/// Writes the branches that take each block to its successors, with as few as the order of blocks allows, and
/// removes the blocks that are then empty or out of reach.
void layOutBranches(mir::Code& code, const IndexMap<mir::BlockId, Ending>& endings);

} // namespace swell::regalloc
