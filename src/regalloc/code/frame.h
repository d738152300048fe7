#pragma once

#include "regalloc/code/spill_area.h"

namespace swell::regalloc {

/// Adds the code that sets up the stack and saves what the caller relies on, at the start of `code` and before the
/// last instruction of each block in `exits`. Then it counts the resources.
void addFrame(mir::Code& code, llvm::ArrayRef<mir::BlockId> exits, CodeWriter& writer, SpillArea& spills,
              const Allocation& allocation);

} // namespace swell::regalloc
