#pragma once

#include "mir/analysis/liveness.h"

namespace swell::mir {

/// The source locations of the instructions after which the most vector and accumulation registers are live.
std::vector<uint32_t> findPressurePeak(const Function& function, const Liveness& liveness);

} // namespace swell::mir
