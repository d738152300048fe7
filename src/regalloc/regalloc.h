#pragma once

#include "mir/analysis/analyses.h"
#include "mir/code.h"
#include "regalloc/register_mask.h"

namespace swell::regalloc {

/// What is settled about the registers of one bank.
struct BankUse {
  RegisterMask allowed;    ///< all that the function may touch
  RegisterMask usable;     ///< those that values may have
  RegisterMask wholeWave;  ///< written in inactive lanes too
  unsigned slotDwords = 0; ///< of spilled values
};

/// The scalar pairs that no value gets, for the expansions after allocation.
constexpr unsigned spareScalarPairs = 3;

/// Whether its operands are the function's inputs or outputs.
inline bool isInterface(const mir::Instruction& instruction) {
  using enum mir::Pseudo;
  return instruction.is(Entry) || instruction.is(Return) || instruction.is(TailCall);
}

/// The state that passes from each stage of allocation to the next.
struct Allocation {
  bool check = false; ///< follow every value through the result, and fail if one is lost
  BankUse scalar;
  BankUse vector;
  BankUse accumulator;
  unsigned agprs = 0; ///< one more than the highest that is taken

  BankUse& of(mir::Bank bank) {
    return bank == mir::Bank::Scalar ? scalar : bank == mir::Bank::Vector ? vector : accumulator;
  }
  /// The VGPRs that are left of `total`, where the accumulation registers share their file.
  unsigned vgprsLeft(const target::Subtarget& subtarget, unsigned total) const;
};

// The banks go through these two steps in turn: accumulation registers and VGPRs on the lane's graph, and then scalars
// on the wave's.

/// Says which registers the bank's values may have, and adds the copies that assignment cannot make by itself.
void prepareBank(mir::Function& function, mir::Analyses& analyses, Allocation& allocation, mir::Bank bank);

/// Gives registers or spill slots to the bank's values, and removes their phis.
void allocateBank(mir::Function& function, mir::Analyses& analyses, Allocation& allocation, mir::Bank bank);

/// Expands the pseudo-instructions, adds the prologue and epilogue, and lays out the branches.
mir::Code buildCode(const mir::Function& function, mir::Analyses& analyses, const Allocation& allocation);

} // namespace swell::regalloc
