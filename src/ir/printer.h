#pragma once

#include "ir/function.h"

#include <string>

namespace swell::ir {

/// A listing for people, in which a divergent value is marked `!`.
std::string print(const Function& function);

/// One line of that listing.
std::string print(const Function& function, Value value);

} // namespace swell::ir
