#pragma once

#include "finish/hazards/wait_state_rules.h"

namespace swell::finish {

/// The instructions that a later one may still have to keep its distance from.
class RecentInstructions {
public:
  /// How many more wait states must pass before `issue`.
  unsigned missingWaitStates(const WaitStateRules& rules, const Issue& issue, Roles roles) const;
  void advance(unsigned waitStates);
  /// Notes the instruction that has just issued. It must stay where it is in memory.
  void add(const WaitStateRules& rules, const CodeInstruction& instruction, Roles roles);
  void merge(const RecentInstructions& other);

  bool operator==(const RecentInstructions&) const = default;

private:
  struct Entry {
    const CodeInstruction* instruction;
    Roles roles;
    uint8_t horizon;
    uint8_t distance = 0;

    bool operator==(const Entry&) const = default;
  };
  llvm::SmallVector<Entry, 4> entries;
};

} // namespace swell::finish
