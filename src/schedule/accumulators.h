#pragma once

#include "mir/liveness.h"

namespace swell::schedule {

/// Moves matrix accumulators that are live in `block` from VGPRs to accumulation registers, about `wanted` dwords of
/// them and at most `most`. Those that other instructions touch least go first. Returns the dwords moved.
unsigned moveToAccumulators(mir::Function& function, const mir::Liveness& liveness, mir::BlockId block, unsigned wanted,
                            unsigned most);

} // namespace swell::schedule
