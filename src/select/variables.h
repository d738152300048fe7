#pragma once

#include "select/context.h"

namespace swell::select {

/// Records where the function's source variables have been put. All instructions must have been selected.
void placeVariables(const Context& context);

} // namespace swell::select
