#pragma once

#include "mir/analysis/analyses.h"
#include "regalloc/register_mask.h"

namespace swell::regalloc {

/// Matrix instructions and `v_writelane` write inactive lanes too, where the lane's graph has put other values.
/// Where there may be such lanes, this sends their results through registers that hold no value, taken from
/// `candidates`, and returns those registers.
RegisterMask isolateWholeWaveWrites(mir::Function& function, mir::Analyses& analyses, mir::Bank bank,
                                    const RegisterMask& candidates);

} // namespace swell::regalloc
