#pragma once

#include "finish/issue.h"

#include <llvm/ADT/SmallVector.h>

namespace swell::finish {

/// A set of the roles that an instruction plays in the rules.
using Roles = uint32_t;

/// How far apart one processor needs two instructions. Each instruction between them is one wait state.
class WaitStateRules {
public:
  explicit WaitStateRules(const target::Subtarget& subtarget);

  Roles rolesOf(const Issue& issue) const;
  /// The most that any later instruction can need after this one.
  unsigned horizon(const CodeInstruction& first, Roles roles) const;
  unsigned needed(const CodeInstruction& first, Roles firstRoles, const Issue& second, Roles secondRoles) const;

  struct Rule;

private:
  const target::Subtarget& subtarget;
  llvm::SmallVector<const Rule*, 32> rules;
  Roles firstRoles = 0;
  Roles secondRoles = 0;
};

/// The wait states between an MFMA and a later vector instruction.
unsigned waitStatesAfterMfma(const target::Subtarget& subtarget, const CodeInstruction& mfma, const Issue& second);
unsigned mfmaHorizon(const target::Subtarget& subtarget, const CodeInstruction& mfma);

bool isDoubleMfma(const target::Instruction& instruction);

} // namespace swell::finish
