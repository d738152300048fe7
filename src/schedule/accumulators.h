#pragma once

#include "mir/analysis/analyses.h"

namespace swell::schedule {

/// Moves values from VGPRs to accumulation registers where more than `vgprGoal` VGPRs are live. Those that only
/// matrix and memory instructions touch go first, as they need no copies. Returns how many accumulation registers
/// that takes, which is at most `most`.
unsigned moveToAccumulators(mir::Function& function, mir::Analyses& analyses, unsigned vgprGoal, unsigned most);

} // namespace swell::schedule
