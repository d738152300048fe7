#pragma once

#include "ir/function.h"

namespace swell::lower {

/// Leaves only the types and operations that "ir/ops.def" calls legal, and no dead code. It adds no blocks.
void legalize(ir::Function& function);

/// Whether one instruction can make this load or store.
bool isLegalAccess(const ir::Function& function, const ir::MemoryAccess& memory);

} // namespace swell::lower
