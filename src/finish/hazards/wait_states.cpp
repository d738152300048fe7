// Cures the hazards that docs/hardware.md lists. This file pads with `s_nop` where two instructions stand too close, or
// a page fault could not replay a run of loads. It is forward dataflow; later passes may only add instructions.

#include "finish/finish.h"

#include "finish/dataflow.h"
#include "finish/hazards/dependency_hazards.h"
#include "finish/hazards/export_priority.h"
#include "finish/hazards/recent_instructions.h"

namespace swell::finish {
namespace {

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
  RecentInstructions recent;
  SoftClause clause;

  bool operator==(const History&) const = default;

  void merge(const History& other) {
    recent.merge(other.recent);
    clause.merge(other.clause);
  }
};

class NopInserter {
public:
  explicit NopInserter(const target::Subtarget& subtarget) : subtarget(subtarget), rules(subtarget) {}

  void operator()(const mir::CodeBlock& block, History& history, std::vector<CodeInstruction>& output) const {
    forEachIssue(subtarget, block, [&](const Issue& issue) {
      const CodeInstruction& instruction = issue.instruction();
      Roles roles = rules.rolesOf(issue);
      if (unsigned missing = std::max<unsigned>(history.recent.missingWaitStates(rules, issue, roles),
                                                history.clause.conflictsWith(issue))) {
        appendNops(missing, instruction, output);
        history.recent.advance(missing);
        history.clause.end();
      }
      // The target of a conditional branch is reached without the jump behind it.
      bool mayBeSkipped =
          issue.opcode() == Opcode::s_branch && !output.empty() && output.back().reference == mir::Reference::Block;
      output.push_back(instruction);
      history.recent.advance(issue.opcode() == Opcode::s_nop ? instruction.modifiers.immediate % longestNop() + 1
                                                             : !mayBeSkipped);
      history.recent.add(rules, instruction, roles);
      if (subtarget.mayReplay())
        history.clause.add(issue);
    });
  }

private:
  const target::Subtarget& subtarget;
  WaitStateRules rules;

  unsigned longestNop() const { return subtarget.generation == target::Generation::Gfx7 ? 8 : 16; }

  void appendNops(unsigned count, const CodeInstruction& next, std::vector<CodeInstruction>& output) const {
    for (unsigned step = 0; count; count -= step) {
      step = std::min(count, longestNop());
      output.push_back(makeControl(Opcode::s_nop, step - 1, next));
    }
  }
};

} // namespace

void resolveHazards(mir::Code& code) {
  raiseExportPriority(code);
  breakDependencies(code);
  // The wait states come last, since the other cures count as some.
  if (code.subtarget->has(target::Feature::ManualWaitStates) ||
      code.subtarget->has(target::Feature::FpAtomicToDenormModeHazard))
    rewriteForward(code, History(), NopInserter(*code.subtarget));
}

} // namespace swell::finish
