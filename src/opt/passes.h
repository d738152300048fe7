#pragma once

#include "opt/pass.h"

// The passes that make a function better for any target. All need shaped control flow.

namespace swell::opt {

// Memory.

/// Turns a flat access into one of the address space that its pointer must have come from.
void inferAddressSpaces(ir::Function& function);

/// Moves to registers the stack slots whose address goes nowhere but to accesses and copies at constant offsets.
void promoteStackSlots(ir::Function& function);

/// Does the same for small slots that are indexed. That costs selects, so it comes after all unrolling.
void promoteIndexedSlots(ir::Function& function);

/// Where a slot is only a copy of memory that never changes, reads that memory instead.
void bypassConstantCopies(ir::Function& function);

/// Gives one place to stack slots that are never live together, and removes the lifetime markers.
void shareStackSlots(ir::Function& function);

/// Sets `MemoryAccess::object`. It needs pointers that still lead to the arguments.
void numberObjects(ir::Function& function);

/// Numbers the objects, and flags the loads of global memory that no write of the kernel can precede, so that uniform
/// ones can be scalar.
void analyzeMemoryObjects(ir::Function& function);

/// Replaces a load by what an earlier access of the same bytes read or wrote, and moves loads out of loops.
/// It also removes stores that are overwritten before anything could read them, and keeps in a register what a
/// loop reads and writes in every round.
ChangedControlFlow removeRedundantLoads(ir::Function& function);

// Control flow.

/// Removes decided branches, and blocks that only pass control on.
ChangedControlFlow simplifyBranches(ir::Function& function);

/// Takes an edge straight to where the next branch would send it.
ChangedControlFlow threadJumps(ir::Function& function);

/// Replaces a phi by an earlier one whose branch has the same condition, and whose sides compute the same.
void mergeGatedPhis(ir::Function& function);

/// Turns a branch around a little arithmetic into selects.
ChangedControlFlow convertBranches(ir::Function& function);

/// Also makes one branch of `a && b`, and of `a || b`.
ChangedControlFlow mergeAndConvertBranches(ir::Function& function);

// Loops.

/// Replaces loops by copies of their rounds. Each run removes one level of a nest.
ChangedControlFlow unrollFully(ir::Function& function);

/// Makes one round of a loop do the work of several. It needs rotated loops, and known divergence.
ChangedControlFlow unrollPartly(ir::Function& function);

/// Moves a loop's test from its top to its bottom.
ChangedControlFlow rotateLoops(ir::Function& function);

/// Moves to a loop's preheader what is the same in every iteration.
void hoistInvariants(ir::Function& function);

/// Moves a value into the conditional code that alone uses it.
void sinkValues(ir::Function& function);

} // namespace swell::opt
