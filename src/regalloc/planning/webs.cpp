// Coalescing: gathers into webs the values that phis, joins, splits, copies and tied operands connect, the most often
// executed connections first, as long as no two want the same dword at the same time. This is aggressive coalescing
// into chunks, as in Hack and Goos (PLDI 2008), with offsets for tuples. The code stays as it is: a web is only a wish.

#include "regalloc/planning/webs.h"

#include "mir/effects.h"
#include "regalloc/budgets.h"
#include "target/encoding/opcodes.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

std::optional<unsigned> accumulatorOf(const Instruction& instruction) {
  using enum target::Opcode;
  if (instruction.is(v_fma_f32) || instruction.is(v_mad_f32) || instruction.is(v_fma_f16) ||
      instruction.is(v_fma_f64) || instruction.is(v_dot2_f32_f16))
    return 2;
  return std::nullopt;
}

namespace {

using Steps = decltype(Web::steps);

/// Puts the steps of both into `merged`, with `part` at `offset`. Gives up if they ever hold the same dword.
bool mergeSteps(const Steps& whole, const Steps& part, unsigned offset, Steps& merged) {
  merged.clear();
  uint32_t ours = 0;
  uint32_t theirs = 0;
  for (auto one = whole.begin(), other = part.begin(); one != whole.end() || other != part.end();) {
    Position at = std::min(one != whole.end() ? one->at : UINT32_MAX, other != part.end() ? other->at : UINT32_MAX);
    if (one != whole.end() && one->at == at)
      ours = (one++)->dwords;
    if (other != part.end() && other->at == at)
      theirs = (other++)->dwords << offset;
    if (ours & theirs)
      return false;
    if (merged.empty() || merged.back().dwords != (ours | theirs))
      merged.push_back({at, ours | theirs});
  }
  return merged.size() <= budgets::stepsInWeb;
}

} // namespace

class Coalescer {
public:
  Coalescer(Webs& result, const Function& function, const Liveness& liveness, const LoopForest& loops,
            const Lifetimes& lifetimes)
      : members(result.members), webs(result.webs), function(function), liveness(liveness), loops(loops),
        lifetimes(lifetimes) {}

  void run(unsigned usableRegisters) {
    for (BlockId id : function.blockIds())
      for (auto [instruction, position] : lifetimes.involvedIn(id))
        findAffinities(*instruction, id);
    if (webs.size() == 0)
      return;
    traceLiveRanges(usableRegisters);
    std::ranges::stable_sort(affinities, std::greater(), &Affinity::priority);
    for (const Affinity& affinity : affinities)
      coalesce(affinity);
    for (Webs::Member& member : members)
      if (member.web)
        member = resolve(member);
  }

private:
  /// What a copy would cost, among those at the same depth of loops.
  enum class Cost : uint8_t { LongerEncoding, Gather, Edge, WholeTuple };

  /// No copy is needed if `result` starts `distance` registers above `source`.
  struct Affinity {
    Value source;
    Value result;
    int8_t distance;
    uint16_t priority;
  };

  Web& open(Value value) { return webs[members[value].web ? members[value].web : startWeb(value)]; }

  WebId startWeb(Value value) {
    const Lifetime& lifetime = lifetimes[value];
    parents.add({});
    return members[value].web =
               webs.add({.width = function.values[value].dwords,
                         .crossesCall = lifetime.crossesCall && !isConstantDefinition(*lifetime.definition)});
  }

  void noteDepth(Value value, unsigned loopDepth) {
    Web& web = open(value);
    web.loopDepth = std::max<unsigned>(web.loopDepth, std::min(loopDepth, 255u));
  }

  /// `source` is to become the dwords of `result` from `offset` on.
  void addAffinity(const Operand& source, const Operand& result, int offset, unsigned loopDepth, Cost cost) {
    if (!lifetimes.inBank(source) || !lifetimes.inBank(result))
      return;
    noteDepth(source.value(), loopDepth);
    noteDepth(result.value(), loopDepth);
    auto priority = uint16_t(std::min(loopDepth, 255u) << 8 | unsigned(cost));
    affinities.push_back({source.value(), result.value(), int8_t(int(source.offset) - offset), priority});
  }

  void noteDemand(const Operand& operand, bool isResult) {
    Web& web = open(operand.value());
    if (web.crossesCall || web.startsFixed || operand.dwords != web.width)
      return;
    web.demanded = numberInBank(operand.code);
    web.startsFixed = isResult;
  }

  void findAffinities(const Instruction& instruction, BlockId block) {
    const unsigned depth = loops.depth(block);
    for (const Operand& operand : instruction.operands()) {
      if (!lifetimes.inBank(operand))
        continue;
      if (operand.isFixed())
        noteDemand(operand, &operand < instruction.sources().data());
      // Scalar pairs are as common as single scalars, and fill gaps as well.
      if (function.values[operand.value()].dwords > (function.bankOf(operand) == Bank::Scalar ? 2 : 1) &&
          !instruction.is(Pseudo::Phi))
        noteDepth(operand.value(), depth);
      if (operand.isTied() && instruction.source(operand.tiedSource).last)
        addAffinity(instruction.source(operand.tiedSource), operand, 0, depth, Cost::WholeTuple);
    }

    int offset = 0;
    if (instruction.is(Pseudo::Phi) && lifetimes.inBank(instruction.result())) {
      open(instruction.result().value()).isCarried = loops.isHeader(block);
      for (auto [source, predecessor] : llvm::zip(instruction.sources(), function.blocks[block].predecessors))
        addAffinity(source, instruction.result(), 0, std::min(depth, loops.depth(predecessor)), Cost::Edge);
    } else if (instruction.is(Pseudo::Join) || instruction.is(Pseudo::Copy)) {
      for (const Operand& source : instruction.sources()) {
        if (source.last)
          addAffinity(source, instruction.result(), offset, depth, Cost::Gather);
        offset += source.dwords;
      }
    } else if (instruction.is(Pseudo::Split)) {
      for (const Operand& piece : instruction.results()) {
        if (!piece.last)
          addAffinity(instruction.source(0), piece, -offset, depth, Cost::WholeTuple);
        offset += piece.dwords;
      }
    } else if (auto accumulator = accumulatorOf(instruction); accumulator && instruction.source(*accumulator).last) {
      addAffinity(instruction.source(*accumulator), instruction.result(), 0, depth, Cost::LongerEncoding);
    }
  }

  // Live ranges. Position N stands for the gap after instruction N, so a result may follow a source that dies.

  bool isTraced(Value value) const { return bool(members[value].web); }
  bool isHeld(Value value) const {
    const Steps& steps = webs[members[value].web].steps;
    return !steps.empty() && steps.back().dwords;
  }

  void setHeld(Value value, Position at, bool held) {
    if (!isTraced(value) || isHeld(value) == held)
      return;
    Web& web = webs[members[value].web];
    if (!web.steps.empty() && web.steps.back().at >= at)
      web.steps.pop_back();
    else
      web.steps.push_back({at, held ? llvm::maskTrailingOnes<uint32_t>(web.width) : 0});
  }

  void traceBlock(BlockId id) {
    for (auto [instruction, position] : lifetimes.involvedIn(id)) {
      const bool isPhi = instruction->is(Pseudo::Phi);
      for (const Operand& source : instruction->sources())
        if (!isPhi && source.isValue() && source.last)
          setHeld(source.value(), position, false);
      for (const Operand& result : instruction->results()) {
        if (!result.isValue())
          continue;
        bool isEarly = result.earlyClobber && !result.isTied() && position > 0;
        setHeld(result.value(), isPhi ? lifetimes.firstOf(id) : position - isEarly, true);
        if (result.last)
          setHeld(result.value(), position + 1, false);
      }
    }
  }

  /// What a crowded loop does not use will wait in memory, and so must not stand in the way of what it does use.
  void suspendIdleValues(BlockId header) {
    unsigned considered = 0;
    liveness.forEachLiveInWhile(header, [&](Value value) {
      if (isTraced(value) && isHeld(value) && !lifetimes.isUsedIn(value, header)) {
        setHeld(value, lifetimes.firstOf(header), false);
        suspended.emplace_back(value, loops.latch(header));
        ++suspensions;
      }
      return ++considered < budgets::valuesAtLoopEntry;
    });
  }

  void traceLiveRanges(unsigned usableRegisters) {
    const Position end = lifetimes.lastOf(BlockId(function.blocks.size() - 1)) + 1;
    size_t holes = 0;
    for (BlockId id : function.blockIds()) {
      if (id.index > 0 && holes < budgets::holesPerInstruction * end) {
        liveness.forEachChange(BlockId(id.index - 1), id, [&](Value value, bool isLive) {
          setHeld(value, lifetimes.firstOf(id), isLive);
          ++holes;
        });
      }
      if (loops.isHeader(id) && lifetimes.peakPressureIn(id) > usableRegisters && suspensions < end)
        suspendIdleValues(id);
      traceBlock(id);
      for (; !suspended.empty() && suspended.back().second == id; suspended.pop_back())
        setHeld(suspended.back().first, lifetimes.lastOf(id) + 1, true);
    }
    for (Value value : function.valueIds())
      setHeld(value, end, false);
  }

  // Union and find.

  Webs::Member resolve(Webs::Member member) {
    for (; parents[member.web].web; member.web = parents[member.web].web) {
      Webs::Member& parent = parents[member.web];
      if (Webs::Member above = parents[parent.web]; above.web)
        parent = {above.web, uint8_t(parent.offset + above.offset)};
      member.offset += parent.offset;
    }
    return member;
  }

  /// One web must lie within the other: a web that grew wider than its widest tuple would be hard to place.
  void coalesce(const Affinity& affinity) {
    Webs::Member outer = resolve(members[affinity.source]);
    Webs::Member inner = resolve(members[affinity.result]);
    int offset = outer.offset + affinity.distance - inner.offset;
    if (webs[inner.web].width > webs[outer.web].width) {
      std::swap(outer, inner);
      offset = -offset;
    }
    Web& whole = webs[outer.web];
    Web& part = webs[inner.web];
    const Bank bank = function.values[affinity.result].bank;
    if (&whole == &part || offset < 0 || offset + part.width > whole.width ||
        offset % function.alignmentOf(bank, part.width) != 0)
      return;
    Register demanded = whole.demanded;
    if (part.demanded != noRegister) {
      int base = part.demanded - offset;
      if (base < 0 || base % function.alignmentOf(bank, whole.width) != 0 ||
          (demanded != noRegister && demanded != base))
        return;
      demanded = base;
    }
    const bool crossesCall = whole.crossesCall || part.crossesCall;
    if ((crossesCall && demanded != noRegister) || !mergeSteps(whole.steps, part.steps, offset, merged))
      return;
    whole.steps = merged;
    whole.loopDepth = std::max(whole.loopDepth, part.loopDepth);
    whole.crossesCall = crossesCall;
    whole.isCarried |= part.isCarried;
    whole.startsFixed |= part.startsFixed;
    whole.demanded = demanded;
    part.width = 0;
    parents[inner.web] = {outer.web, uint8_t(offset)};
  }

  IndexMap<Value, Webs::Member>& members;
  IndexMap<WebId, Web>& webs;
  const Function& function;
  const Liveness& liveness;
  const LoopForest& loops;
  const Lifetimes& lifetimes;
  IndexMap<WebId, Webs::Member> parents; ///< where each web lies in the one that took it in
  std::vector<Affinity> affinities;
  std::vector<std::pair<Value, BlockId>> suspended; ///< each until the end of a latch
  size_t suspensions = 0; ///< they stop at one for each instruction: there may be as many as values times loops
  Steps merged;
};

Webs::Webs(const Function& function, const Liveness& liveness, const LoopForest& loops, const Lifetimes& lifetimes,
           unsigned usableRegisters)
    : members(function.values.size()) {
  Coalescer(*this, function, liveness, loops, lifetimes).run(usableRegisters);
}

} // namespace swell::regalloc
