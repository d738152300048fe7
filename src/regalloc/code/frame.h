#pragma once

#include "regalloc/code/spill_area.h"

namespace swell::regalloc {

/// A block that ends with a jump to other code, and the registers that it hands over.
struct Exit {
  mir::BlockId block;
  std::span<const mir::Operand> outputs;
};

/// Adds the code that sets up the stack and saves what the caller relies on, at the start of `code` and before the
/// last instruction of each block in `exits`. Then it counts the resources.
void addFrame(mir::Code& code, llvm::ArrayRef<Exit> exits, CodeWriter& writer, SpillArea& spills,
              const Allocation& allocation);

} // namespace swell::regalloc
