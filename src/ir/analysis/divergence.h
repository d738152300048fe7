#pragma once

#include "ir/function.h"

namespace swell::ir {

/// Sets `Instruction::divergent` and `BlockData::divergentLoop` in a shaped function, unless they are known.
///
/// A value is divergent if it is so by nature; if an operand is; if it is a phi where lanes that a divergent branch
/// parted can arrive from different sides, or in an exit block of a divergent loop; or if it uses, outside a divergent
/// loop, a value from inside. A conditional branch has the bit too.
void analyzeDivergence(Function& function);

/// Recomputes divergence. A value or loop that is marked uniform but is not is an internal error.
void verifyDivergence(const Function& function);

} // namespace swell::ir
