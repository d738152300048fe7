#pragma once

#include "mir/function.h"

namespace swell::mir {

/// Removes instructions without effect whose results nothing needs, cycles of phis included.
void removeDeadCode(Function& function);

} // namespace swell::mir
