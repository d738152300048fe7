#pragma once

#include "mir/function.h"

namespace swell::regalloc {

/// Runs the allocated code of one bank symbolically, over all paths, and fails if an instruction or a phi could read
/// anything but the value that it names. It trusts nothing of the allocator but those names.
void checkAllocation(const mir::Function& function, mir::Bank bank, unsigned slotDwords);

} // namespace swell::regalloc
