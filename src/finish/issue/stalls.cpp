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
    entries.clear();
    entries.reserve(block.instructions.size());
    forEachIssue(subtarget, block, [&](const Issue& issue) { entries.emplace_back(issue); });
    order.clear();
    for (Entry& entry : entries)
      order.push_back(&entry);
    recent = {};
    output.clear();
    for (std::span rest(order); !rest.empty(); rest = rest.subspan(1)) {
      auto [position, stall] = choose(rest);
      std::rotate(rest.begin(), rest.begin() + position, rest.begin() + position + 1);
      rest.front()->isIssued = true;
      emit(rest.front()->issue, stall);
    }
    std::ranges::copy(output, block.instructions.begin());
  }

private:
  /// An instruction, and what is known of why it cannot move up.
  struct Entry {
    explicit Entry(const Issue& issue)
        : issue(issue), reads(digestOf(issue.reads)), writes(digestOf(issue.writes)), isBarrier(issue.isBarrier()) {}

    /// The registers modulo 64, with a bit that memory instructions all write.
    uint64_t digestOf(const Ranges& ranges) const {
      uint64_t bits = isMemory(issue);
      for (Range range : ranges)
        bits |= std::rotl((uint64_t(1) << range.count) - 1, range.first % 64);
      return bits;
    }

    bool mustFollow(const Entry& earlier) const {
      if (!(reads & earlier.writes) && !(writes & (earlier.reads | earlier.writes)))
        return false;
      return issue.reads.overlaps(earlier.issue.writes) || issue.writes.overlaps(earlier.issue.reads) ||
             issue.writes.overlaps(earlier.issue.writes) || (isMemory(issue) && isMemory(earlier.issue));
    }

    Issue issue;
    uint64_t reads;
    uint64_t writes;
    const Entry* blocker = nullptr;
    bool isBarrier;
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
  std::vector<Entry> entries;
  std::vector<Entry*> order;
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

  static bool canPass(Entry& candidate, std::span<Entry* const> passed) {
    if (candidate.isFree || (candidate.blocker && !candidate.blocker->isIssued))
      return candidate.isFree;
    auto blocker = std::find_if(passed.rbegin(), passed.rend(), [&](Entry* one) { return candidate.mustFollow(*one); });
    candidate.isFree = blocker == passed.rend();
    candidate.blocker = candidate.isFree ? nullptr : *blocker;
    return candidate.isFree;
  }

  /// The first instruction that can issue at once, or else the one that can issue soonest.
  Choice choose(std::span<Entry* const> rest) const {
    const Issue& first = rest.front()->issue;
    Choice best{0, std::max(operandStall(first), hazardStall(first))};
    // A run of memory instructions stays together, for the sake of its clause.
    if (best.stall == 0 || first.instruction().glued || rest.front()->isBarrier ||
        (followsMemory && isMemory(first) && best.stall <= model.pipeline.slot))
      return best;
    for (size_t position = 1; position < std::min(window, rest.size()) && best.stall; ++position) {
      const Issue& candidate = rest[position]->issue;
      if (rest[position]->isBarrier || candidate.opcode() == Opcode::s_getpc_b64)
        break;
      if (!canPass(*rest[position], rest.first(position)))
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
