// The scheduler before allocation places the loads. This one looks only a few instructions ahead, with the real
// registers: where the next instruction would stall or need `s_nop`, it issues a later one that is ready.

#include "finish/finish.h"

#include "finish/dataflow.h"
#include "finish/hazards/recent_instructions.h"
#include "target/model/timing.h"

namespace swell::finish {
namespace {

/// How far ahead an instruction to fill a stall is looked for, which keeps the time linear.
constexpr size_t window = 16;

class StallFiller {
public:
  explicit StallFiller(const target::Subtarget& subtarget)
      : subtarget(subtarget), rules(subtarget), model(subtarget), units(model.pipeline),
        isGcn(subtarget.generation < target::Generation::Gfx10) {}

  void run(mir::CodeBlock& block) {
    if (block.instructions.size() < 3)
      return;
    issues.clear();
    forEachIssue(subtarget, block, [&](const Issue& issue) { issues.push_back(issue); });
    order.clear();
    for (const Issue& issue : issues)
      order.push_back(&issue);
    recent = {};
    output.clear();
    for (std::span rest(order); !rest.empty(); rest = rest.subspan(1)) {
      auto [position, stall] = choose(rest);
      std::rotate(rest.begin(), rest.begin() + position, rest.begin() + position + 1);
      emit(*rest.front(), stall);
    }
    std::ranges::copy(output, block.instructions.begin());
  }

private:
  struct Choice {
    size_t position;
    unsigned stall;
  };

  const target::Subtarget& subtarget;
  WaitStateRules rules;
  target::MachineModel model;
  target::Units units;
  bool isGcn; ///< has wait states
  std::vector<Issue> issues;
  std::vector<const Issue*> order;
  std::vector<CodeInstruction> output;
  RecentInstructions recent;
  std::array<int32_t, code::end> readyAt{};
  int32_t now = 0;
  bool followsMemory = false;

  static bool isMemory(const Issue& issue) { return issue.isVectorMemory() || issue.isSmem(); }

  unsigned missingWaitStates(const Issue& issue) const {
    return isGcn ? recent.missingWaitStates(rules, issue, rules.rolesOf(issue)) : 0;
  }

  /// In cycles, like the other stalls. A matrix instruction loses nothing while its unit is busy anyway.
  unsigned operandStall(const Issue& issue) const {
    int32_t ready = now;
    for (Range read : issue.reads)
      ready = std::max({ready, readyAt[read.first], readyAt[read.end() - 1]});
    return issue.has(Flag::Matrix) && ready <= units.acceptsAt(target::Unit::Matrix) ? 0 : ready - now;
  }

  unsigned hazardStall(const Issue& issue) const { return missingWaitStates(issue) * model.pipeline.slot; }

  /// The first instruction that can issue at once, or else the one that can issue soonest.
  Choice choose(std::span<const Issue* const> rest) const {
    const Issue& first = *rest.front();
    Choice best{0, std::max(operandStall(first), hazardStall(first))};
    // A run of memory instructions stays together, for the sake of its clause.
    if (best.stall == 0 || first.instruction().glued ||
        (followsMemory && isMemory(first) && best.stall <= model.pipeline.slot))
      return best;
    RegisterSet read;
    RegisterSet written;
    bool passesMemory = false;
    for (size_t position = 1; position < std::min(window, rest.size()) && best.stall; ++position) {
      const Issue& passed = *rest[position - 1];
      const Issue& candidate = *rest[position];
      if (passed.isBarrier() || candidate.isBarrier() || candidate.opcode() == Opcode::s_getpc_b64)
        break;
      read.add(passed.reads);
      written.add(passed.writes);
      passesMemory |= isMemory(passed);
      if (written.overlaps(candidate.reads) || (passesMemory && isMemory(candidate)) ||
          read.overlaps(candidate.writes) || written.overlaps(candidate.writes))
        continue;
      unsigned stall = operandStall(candidate);
      if (stall < best.stall && (stall = std::max(stall, hazardStall(candidate))) < best.stall)
        best = {position, stall};
    }
    return best;
  }

  void emit(const Issue& issue, unsigned stall) {
    issue.appendTo(output);
    target::Timing timing = model.timingOf(issue.opcode(), issue.instruction().modifiers);
    now = std::max<int32_t>(now + stall, units.acceptsAt(timing.unit));
    int32_t complete = units.start(timing, now);
    // On GCN, wait states say how long an ALU's result takes.
    if (isGcn && !isMemory(issue))
      complete = now;
    for (Range written : issue.writes)
      std::fill_n(readyAt.begin() + written.first, written.count, written == sccRange ? 0 : complete);
    now += timing.issue;
    followsMemory = isMemory(issue);
    if (isGcn) {
      recent.advance(1 + (stall ? missingWaitStates(issue) : 0));
      recent.add(rules, issue.instruction(), rules.rolesOf(issue));
    }
  }
};

} // namespace

void fillStalls(mir::Code& code) {
  StallFiller filler(*code.subtarget);
  for (mir::CodeBlock& block : code.blocks)
    filler.run(block);
}

} // namespace swell::finish
