#pragma once

#include "mir/analysis/analyses.h"
#include "schedule/graph.h"

namespace swell::schedule {

/// Moves vector instructions down to their users, where that takes their results past a `crowded` block. Returns
/// whether any moved.
bool sinkPastCrowdedBlocks(mir::Function& function, mir::Analyses& analyses,
                           const IndexMap<mir::BlockId, bool>& crowded);

/// Moves out of loops the invariants that selection made, such as copies of constants, as far as `spare` registers of
/// each block allow. Returns how many each block has given up for them.
IndexMap<mir::BlockId, Pressure> hoistIntoSpareRegisters(mir::Function& function, const mir::LoopForest& loops,
                                                         const IndexMap<mir::BlockId, Pressure>& spare);

} // namespace swell::schedule
