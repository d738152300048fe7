#include "finish/hazards.h"

#include "finish/dataflow.h"
#include "finish/wait_state_rules.h"

#include <llvm/ADT/STLExtras.h>

namespace swell::finish {
namespace {

/// An instruction that a later one may still have to keep its distance from.
struct Recent {
  const CodeInstruction* instruction;
  Roles roles;
  uint8_t horizon;
  uint8_t distance = 0;

  bool operator==(const Recent&) const = default;
};

/// A run of SMEM or of VMEM instructions. After a page fault the hardware replays all of it, so with XNACK none of
/// them may overwrite what one of them reads, and a store may not follow a load.
struct SoftClause {
  bool isScalar = false;
  bool isVector = false;
  RegisterSet reads;
  RegisterSet writes;
  bool overwritesRead = false;

  bool operator==(const SoftClause&) const = default;

  bool continuesWith(const Issue& issue) const { return issue.isSmem() ? isScalar : issue.has(Flag::Vmem) && isVector; }

  bool conflictsWith(const Issue& issue) const {
    if (!continuesWith(issue) || writes.isEmpty())
      return false;
    return overwritesRead || issue.info->writesMemory() || writes.overlaps(issue.reads) ||
           reads.overlaps(issue.writes) || issue.reads.overlaps(issue.writes);
  }

  void end() {
    if (isScalar || isVector)
      *this = {};
  }

  void add(const Issue& issue) {
    if (!continuesWith(issue))
      end();
    if (!issue.isSmem() && !issue.has(Flag::Vmem))
      return;
    (issue.isSmem() ? isScalar : isVector) = true;
    reads.add(issue.reads);
    writes.add(issue.writes);
    overwritesRead |= reads.overlaps(issue.writes);
  }

  void merge(const SoftClause& other) {
    isScalar |= other.isScalar;
    isVector |= other.isVector;
    overwritesRead |= other.overwritesRead;
    reads.merge(other.reads);
    writes.merge(other.writes);
  }
};

struct History {
  llvm::SmallVector<Recent, 4> recent;
  SoftClause clause;

  bool operator==(const History&) const = default;

  void merge(const History& other) {
    for (const Recent& theirs : other.recent) {
      auto ours = std::ranges::find(recent, theirs.instruction, &Recent::instruction);
      if (ours == recent.end())
        recent.push_back(theirs);
      else
        ours->distance = std::min(ours->distance, theirs.distance);
    }
    clause.merge(other.clause);
  }

  void advance(unsigned waitStates) {
    for (Recent& entry : recent)
      entry.distance += waitStates;
    llvm::erase_if(recent, [](const Recent& entry) { return entry.distance >= entry.horizon; });
  }
};

class Padder {
public:
  explicit Padder(const target::Subtarget& subtarget)
      : subtarget(subtarget), rules(subtarget),
        mayReplay(subtarget.xnack == target::Setting::Any || subtarget.xnack == target::Setting::On) {}

  void operator()(const mir::CodeBlock& block, History& history, std::vector<CodeInstruction>& output) const {
    forEachIssue(subtarget, block, [&](const Issue& issue) {
      const CodeInstruction& instruction = issue.instruction();
      Roles roles = rules.rolesOf(issue);
      if (unsigned missing = missingWaitStates(history, issue, roles)) {
        appendNops(missing, instruction, output);
        history.advance(missing);
        history.clause.end();
      }
      output.push_back(instruction);
      history.advance(issue.opcode() == Opcode::s_nop ? instruction.modifiers.immediate % longestNop() + 1 : 1);
      if (unsigned horizon = rules.horizon(instruction, roles))
        history.recent.push_back({&instruction, roles, uint8_t(horizon)});
      if (mayReplay)
        history.clause.add(issue);
    });
  }

private:
  const target::Subtarget& subtarget;
  WaitStateRules rules;
  bool mayReplay;

  unsigned longestNop() const { return subtarget.generation == target::Generation::Gfx7 ? 8 : 16; }

  unsigned missingWaitStates(const History& history, const Issue& issue, Roles roles) const {
    int missing = history.clause.conflictsWith(issue);
    for (const Recent& entry : history.recent) {
      // The other function knows nothing of this one's instructions. The jump itself is one wait state.
      int needed =
          issue.leavesFunction() ? entry.horizon - 1 : rules.needed(*entry.instruction, entry.roles, issue, roles);
      missing = std::max(missing, needed - entry.distance);
    }
    return missing;
  }

  void appendNops(unsigned count, const CodeInstruction& next, std::vector<CodeInstruction>& output) const {
    for (unsigned step = 0; count; count -= step) {
      step = std::min(count, longestNop());
      output.push_back(makeControl(Opcode::s_nop, step - 1, next));
    }
  }
};

} // namespace

void insertWaitStates(mir::Code& code) {
  rewriteForward(code, History(), Padder(*code.subtarget));
}

} // namespace swell::finish
