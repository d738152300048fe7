#pragma once

#include "ir/function.h"

#include <string>

namespace swell::ir {

/// A listing, in which a divergent value is marked `!`. It leaves out debug information, the contents of variables and
/// the layout of a kernel's inputs.
std::string print(const Function& function);

/// One line of that listing.
std::string print(const Function& function, Value value);

} // namespace swell::ir
