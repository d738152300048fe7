#pragma once

#include "opt/pass.h"

// The change to control flow that only a machine with lanes wants. It needs to know divergence.

namespace swell::lower {

/// Where the hardware wants a scalar (a callee, a buffer's descriptor or scalar offset) and the value is divergent,
/// repeats the instruction for each value that the lanes hold.
opt::ChangedControlFlow addWaterfallLoops(ir::Function& function);

} // namespace swell::lower
