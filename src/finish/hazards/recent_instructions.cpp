// The state of the wait-state dataflow: where paths meet, an instruction keeps the shortest of its distances.

#include "finish/hazards/recent_instructions.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::finish {

unsigned RecentInstructions::missingWaitStates(const WaitStateRules& rules, const Issue& issue, Roles roles) const {
  int missing = 0;
  for (const Entry& entry : entries) {
    // The other function knows nothing of this one's instructions. The jump itself is one wait state.
    int needed =
        issue.leavesFunction() ? entry.horizon - 1 : rules.needed(*entry.instruction, entry.roles, issue, roles);
    missing = std::max(missing, needed - entry.distance);
  }
  return missing;
}

void RecentInstructions::advance(unsigned waitStates) {
  for (Entry& entry : entries)
    entry.distance += waitStates;
  llvm::erase_if(entries, [](const Entry& entry) { return entry.distance >= entry.horizon; });
}

void RecentInstructions::add(const WaitStateRules& rules, const CodeInstruction& instruction, Roles roles) {
  if (unsigned horizon = rules.horizon(instruction, roles))
    entries.insert(std::ranges::upper_bound(entries, &instruction, {}, &Entry::instruction),
                   {&instruction, roles, uint8_t(horizon)});
}

// The entries are sorted by address, as a block may inherit one from each of very many predecessors.
void RecentInstructions::merge(const RecentInstructions& other) {
  for (const Entry& theirs : other.entries) {
    auto ours = std::ranges::lower_bound(entries, theirs.instruction, {}, &Entry::instruction);
    if (ours == entries.end() || ours->instruction != theirs.instruction)
      entries.insert(ours, theirs);
    else
      ours->distance = std::min(ours->distance, theirs.distance);
  }
}

} // namespace swell::finish
