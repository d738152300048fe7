#pragma once

#include "opt/pass.h"

// The changes to control flow that only a machine with lanes wants. Both need to know divergence.

namespace swell::lower {

/// Turns a branch around a little arithmetic into selects.
opt::ChangedControlFlow convertBranches(ir::Function& function);

/// Where the hardware wants a scalar (a callee, a buffer's descriptor or scalar offset) and the value is divergent,
/// repeats the instruction for each value that the lanes hold.
opt::ChangedControlFlow addWaterfallLoops(ir::Function& function);

} // namespace swell::lower
