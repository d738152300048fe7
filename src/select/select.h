#pragma once

#include "ir/function.h"
#include "mir/function.h"

namespace swell::select {

/// Fills the empty `machine` with the instructions of `function`, which is legal and knows its divergence.
/// Blocks keep their numbers.
void selectInstructions(const ir::Function& function, mir::Function& machine);

} // namespace swell::select
