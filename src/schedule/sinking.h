#pragma once

#include "mir/analysis/analyses.h"

namespace swell::schedule {

/// Moves vector instructions, loads included, down towards the blocks that need them, where that takes their
/// results out of `crowded` blocks. Returns whether anything moved.
bool sinkPastCrowdedBlocks(mir::Function& function, mir::Analyses& analyses,
                           const IndexMap<mir::BlockId, bool>& crowded);

} // namespace swell::schedule
