#pragma once

#include "mir/function.h"

namespace swell::mir {

/// Removes instructions without effect whose results nothing needs, cycles of phis included.
void removeDeadCode(Function& function);

/// Keeps tuples whole where that saves copies: phis whose values travel together become one phi, and a join of parts
/// that already lie side by side goes away.
void mergeTuples(Function& function);

/// Splits each tuple after the last instruction that needs it whole, so that its parts free their registers one by
/// one. It depends on the order of instructions, so it runs after scheduling.
void splitTuples(Function& function);

} // namespace swell::mir
