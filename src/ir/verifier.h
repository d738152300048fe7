#pragma once

#include "ir/function.h"

namespace swell::ir {

/// Checks edges, phis, operand types and that definitions dominate their uses. A fault is an internal error.
void verify(const Function& function);

} // namespace swell::ir
