#pragma once

#include "mir/function.h"

namespace swell::mir {

/// The source locations of the instructions after which the most vector and accumulation registers are live.
std::vector<uint32_t> findPressurePeak(const Function& function);

} // namespace swell::mir
