#pragma once

#include "ir/function.h"

// The passes that make memory accesses fewer and cheaper. All need shaped control flow.

namespace swell::lower {

/// Moves the constant part of each address into the offset of its access, so that neighbours share the rest.
void splitOffsets(ir::Function& function);

/// Makes an access use the address of an earlier one that is a constant distance away.
void shareAddresses(ir::Function& function);

/// Joins loads, and stores, of adjacent bytes within a block.
void mergeAccesses(ir::Function& function);

/// Writes a divergent global address as a uniform base plus 32 unsigned bits, where that is provably the same.
void formScalarBases(ir::Function& function);

/// Derives a product from an earlier one whose factor differs by a constant.
void chainProducts(ir::Function& function);

/// Replaces the product of a divergent induction variable and an invariant by an induction variable of its own.
void reduceStrength(ir::Function& function);

/// Makes the loads that hold up the rest of a loop a round early.
void prefetchLoads(ir::Function& function);

/// Moves what depends on a guarded load out from under its guard, so that the wait for it can come later.
void deferGuardedUses(ir::Function& function);

/// Whether the scalar unit will do this load.
inline bool isScalarLoad(const ir::Instruction& instruction) {
  return isStableLoad(instruction) && !instruction.divergent && !ir::isSegment(instruction.memory.space) &&
         instruction.memory.alignment() >= 4;
}

} // namespace swell::lower
