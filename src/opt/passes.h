#pragma once

#include "opt/pass.h"

// The passes that make a function better for any target. All need shaped control flow.

namespace swell::opt {

/// Turns a flat access into one of the address space that its pointer must have come from.
void inferAddressSpaces(ir::Function& function);

/// Moves to registers the stack slots whose address goes nowhere but to loads and stores. A small one may be indexed.
void promoteStackSlots(ir::Function& function);

/// Gives one place to stack slots that are never live together, and removes the lifetime markers.
void shareStackSlots(ir::Function& function);

/// Moves to a loop's preheader what is the same in every iteration.
void hoistInvariants(ir::Function& function);

/// Moves a value into the conditional code that alone uses it.
void sinkValues(ir::Function& function);

} // namespace swell::opt
