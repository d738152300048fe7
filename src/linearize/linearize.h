#pragma once

#include "mir/function.h"

namespace swell::linearize {

/// Replaces the lane's control-flow graph by the wave's: adds the code that keeps EXEC, and rebuilds the scalar phis.
///
/// Vector registers must be allocated already. That way the copies that they need on edges are known, and an edge
/// without any costs no mask work.
void linearize(mir::Function& function);

} // namespace swell::linearize
