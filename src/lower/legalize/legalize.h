#pragma once

#include "ir/function.h"

namespace swell::lower {

/// Expands what needs loops or new memory accesses: memory intrinsics, accesses through buffer pointers, atomics
/// without an instruction and division of more than 64 bits. Runs before control flow is shaped.
void expandOperations(ir::Function& function);

/// Leaves only the types and operations that "ir/ops.def" calls legal, and no dead code. It adds no blocks.
void legalize(ir::Function& function);

/// Whether one instruction can make this load or store.
bool isLegalAccess(const ir::Function& function, const ir::MemoryAccess& memory);

} // namespace swell::lower
