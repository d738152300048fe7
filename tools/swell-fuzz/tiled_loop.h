#pragma once

#include "expressions.h"
#include "plan.h"

namespace swell::fuzz {

/// A module whose kernel is the pipelined loop of a tiled product: tiles travel through LDS, by registers or by direct
/// loads, with alias scopes and scheduling hints. It sets `plan.items`. The kernel takes `plan.arguments`.
std::string writeTiledLoop(Plan& plan, Random& random);

} // namespace swell::fuzz
