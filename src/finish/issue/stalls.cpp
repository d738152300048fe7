// The scheduler before allocation places the loads. This one looks only a few instructions ahead, with the real
// registers: where the next instruction would stall or need `s_nop`, it issues a later one that is ready.

#include "finish/finish.h"

#include "finish/hazards/recent_instructions.h"
#include "finish/issue/movable.h"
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
    recent = {};
    for (std::span rest = order.read(subtarget, block); !rest.empty(); rest = rest.subspan(1)) {
      auto [position, stall] = choose(rest);
      std::rotate(rest.begin(), rest.begin() + position, rest.begin() + position + 1);
      rest.front()->isIssued = true;
      start(*rest.front(), stall);
    }
    order.write(block);
  }

private:
  /// An instruction, and what is known of why it cannot move up.
  struct Entry : Movable {
    Entry(const target::Subtarget& subtarget, const CodeInstruction* instructions)
        : Movable(subtarget, instructions), isMemory(isVectorMemory() || isSmem()) {}

    bool waitsFor(const Entry& earlier) const { return (isMemory && earlier.isMemory) || mustFollow(earlier); }

    const Entry* blocker = nullptr;
    bool isMemory;
    bool isIssued = false;
    bool isFree = false; ///< of all that is yet to issue before it
  };

  struct Choice {
    size_t position;
    unsigned stall;
  };

  const target::Subtarget& subtarget;
  WaitStateRules rules;
  target::MachineModel model;
  target::Units units;
  bool isGcn; ///< has wait states
  BlockOrder<Entry> order;
  RecentInstructions recent;
  std::array<int32_t, code::end> readyAt{};
  int32_t now = 0;
  bool followsMemory = false;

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

  static bool canPass(Entry& candidate, std::span<Entry* const> passed) {
    if (candidate.isFree || (candidate.blocker && !candidate.blocker->isIssued))
      return candidate.isFree;
    auto blocker = std::find_if(passed.rbegin(), passed.rend(), [&](Entry* one) { return candidate.waitsFor(*one); });
    candidate.isFree = blocker == passed.rend();
    candidate.blocker = candidate.isFree ? nullptr : *blocker;
    return candidate.isFree;
  }

  /// The first instruction that can issue at once, or else the one that can issue soonest.
  Choice choose(std::span<Entry* const> rest) const {
    const Entry& first = *rest.front();
    Choice best{0, std::max(operandStall(first), hazardStall(first))};
    // A run of memory instructions stays together, for the sake of its clause.
    if (best.stall == 0 || first.instruction().glued || first.isPinned ||
        (followsMemory && first.isMemory && best.stall <= model.pipeline.slot))
      return best;
    for (size_t position = 1; position < std::min(window, rest.size()) && best.stall; ++position) {
      Entry& candidate = *rest[position];
      if (candidate.isPinned || candidate.opcode() == Opcode::s_getpc_b64)
        break;
      if (!canPass(candidate, rest.first(position)))
        continue;
      unsigned stall = operandStall(candidate);
      if (stall < best.stall && (stall = std::max(stall, hazardStall(candidate))) < best.stall)
        best = {position, stall};
    }
    return best;
  }

  void start(const Entry& issue, unsigned stall) {
    target::Timing timing = model.timingOf(issue.opcode(), issue.instruction().modifiers);
    now = std::max<int32_t>(now + stall, units.acceptsAt(timing.unit));
    int32_t complete = units.start(timing, now);
    // On GCN, wait states say how long an ALU's result takes.
    if (isGcn && !issue.isMemory)
      complete = now;
    for (Range written : issue.writes)
      std::fill_n(readyAt.begin() + written.first, written.count, written == sccRange ? 0 : complete);
    now += timing.issue;
    followsMemory = issue.isMemory;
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
