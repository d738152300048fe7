#pragma once

#include "mir/code.h"
#include "regalloc/register_mask.h"

namespace swell::regalloc {

/// What the allocation of one bank leaves for the steps after it.
struct BankUse {
  RegisterMask allowed;    ///< all that the function may touch, with what was kept back from values
  RegisterMask wholeWave;  ///< written in inactive lanes too
  unsigned slotDwords = 0; ///< of spilled values
};

/// The scalar pairs that no value gets, for the expansions after allocation.
constexpr unsigned spareScalarPairs = 3;

/// The state that passes from each stage of allocation to the next.
struct Allocation {
  bool check = false; ///< follow every value through the result, and fail if one is lost
  BankUse scalar;
  BankUse vector;
  BankUse accumulator;
};

/// Assigns vector and accumulation registers, on the lane's graph, and removes their phis.
void allocateVectors(mir::Function& function, Allocation& allocation);

/// Assigns scalar registers, on the wave's graph, and removes the remaining phis.
void allocateScalars(mir::Function& function, Allocation& allocation);

/// Expands the pseudo-instructions, adds the prologue and epilogue, and lays out the branches.
mir::Code buildCode(const mir::Function& function, const Allocation& allocation);

} // namespace swell::regalloc
