#pragma once

#include "ir/function.h"

namespace swell::opt {

/// About how many machine instructions it becomes. It need not be legal.
unsigned costOf(const ir::Instruction& instruction);
uint64_t costOf(const ir::Function& function, ir::Block block);
uint64_t costOf(const ir::Function& function);

} // namespace swell::opt
