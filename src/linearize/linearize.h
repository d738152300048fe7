#pragma once

#include "mir/analysis/analyses.h"

namespace swell::linearize {

/// Puts the return last, since the wave must not end while lanes wait for a later block.
void moveReturnToEnd(mir::Function& function);

/// Replaces the lane's control-flow graph by the wave's: adds the code that keeps EXEC, and rebuilds the scalar phis.
///
/// Vector registers must be allocated already. That way the copies that they need on edges are known, and an edge
/// without any costs no mask work.
void linearize(mir::Function& function, mir::Analyses& analyses);

} // namespace swell::linearize
