#pragma once

#include "opt/pass.h"

namespace swell::lower {

/// Makes each image load fetch only the channels that are used.
void narrowImageLoads(ir::Function& function);

/// Runs helper lanes as far as derivatives need them, keeps them from side effects, and lowers kills and demotions.
opt::ChangedControlFlow placeHelperLanes(ir::Function& function);

} // namespace swell::lower
