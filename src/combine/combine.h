#pragma once

#include "mir/analysis/analyses.h"

namespace swell::combine {

/// Merges selected instructions, where that depends on what became of their neighbours. It first sweeps away what
/// selection left unused, and leaves nothing dead.
void combineInstructions(mir::Function& function);

/// Keeps tuples whole where that saves copies: phis whose values travel together become one phi, and a join of parts
/// that already lie side by side goes away.
void formTuples(mir::Function& function, mir::Analyses& analyses);

/// Splits each tuple after the last instruction that needs it whole, so that its parts free their registers one by
/// one. It depends on the order of instructions, so it runs after scheduling.
void splitTuples(mir::Function& function, mir::Analyses& analyses);

/// Who defines each value of a function, and how often it is read.
struct ValueFacts {
  struct Entry {
    mir::Instruction* definition = nullptr;
    mir::BlockId block;
    uint32_t uses = 0;
  };

  explicit ValueFacts(const mir::Function& function);

  IndexMap<mir::Value, Entry> entries;
};

// The steps. Most say whether they changed anything.

/// Reads bytes and halves in place, through SDWA or `op_sel`, rather than extracting them first.
bool foldSubdwords(mir::Function& function, const ValueFacts& facts);
/// Gives a DPP move's permutation to the instruction that reads it.
bool foldLanePermutations(mir::Function& function, const ValueFacts& facts);
/// Loads the high half of a pair straight into its register.
bool foldHalfLoads(mir::Function& function, const ValueFacts& facts);
/// Makes a tuple once, with its parts, where several later blocks would make it.
void unifyJoins(mir::Function& function, const mir::LoopForest& loops);
/// Makes one two-address instruction of two LDS accesses with the same address register.
bool pairLocalAccesses(mir::Function& function);

} // namespace swell::combine
