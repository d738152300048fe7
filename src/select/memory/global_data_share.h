#pragma once

#include "select/context.h"

namespace swell::select {

/// The M0 of an access to the global data share: the part of it that the function may reach.
mir::Operand globalDataWindow(Context& context);

/// Turns the DS instruction just emitted into one for the global data share, and waits for it.
void finishGlobalDataAccess(Context& context, mir::Instruction& instruction);

/// Selects `value`, if it is an intrinsic for global wave synchronisation or for ordered counters.
bool selectGlobalDataIntrinsic(Context& context, ir::Value value);

} // namespace swell::select
