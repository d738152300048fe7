// A memory operation writes its result some time after it issues. Counters say how many are outstanding, and most
// complete in order, so "at most N outstanding" proves that all but the last N are done.
//
// This pass follows the outstanding operations through the wave's graph by forward dataflow, and waits for each as late
// as it can: before its register is touched or, for a load to LDS, before an access whose footprint it may overlap.

#include "finish/finish.h"

#include "finish/dataflow.h"
#include "finish/waits/counters.h"
#include "finish/waits/loop_summary.h"
#include "target/encoding/graphics.h"
#include "target/isa/forms.h"
#include "target/model/occupancy.h"

#include <llvm/ADT/STLExtras.h>

#include <tuple>
#include <utility>

namespace swell::finish {
namespace {

using target::allCounters;
using target::Feature;
using target::Format;
using target::PerCounter;

/// Stands for the LDS that a load writes directly. No operand has this code.
constexpr Range ldsContents{code::literal, 1};
/// How many loads to LDS are told apart. Beyond what the counter holds, that gains nothing.
constexpr ptrdiff_t distinctLoadsToLds = 64;

/// What an outstanding operation has yet to do with some registers.
enum class Claim : uint8_t {
  Write,
  ImageWrite, ///< counts in order with other loads, but may reach its registers out of order
  Read,
};

struct Pending {
  Counter counter;
  bool isUnordered; ///< only a count of zero proves it done
  Range registers;
  const ir::Footprint* footprint = nullptr; ///< of `ldsContents`
  uint8_t later = 0;                        ///< how many operations are sure to complete after it

  Claim claim = Claim::Write;

  auto key() const { return std::tie(counter, isUnordered, registers, footprint, claim); }
  bool operator==(const Pending&) const = default;
};

struct Outstanding {
  llvm::SmallVector<Pending, 6> results; ///< between blocks, sorted by key
  PerCounter<bool> isCounting{};
  /// Before gfx10, a FLAT operation may leave either of its counters early.
  PerCounter<bool> hasFlat{};
  /// Whether an operation on the load counter may touch memory that changes. Only those concern the memory model.
  bool loadsMutable = false;
  /// Covers the outstanding LDS instructions, which a load to LDS could overtake (llvm-project, PR 220288).
  std::optional<ir::Footprint> accessedLds;

  bool operator==(const Outstanding&) const = default;

  /// Once some load to LDS may write anywhere, all count as that one, so that the states of a loop only grow.
  void boundLoadsToLds() {
    if (std::ranges::count(results, ldsContents, &Pending::registers) <= distinctLoadsToLds &&
        !std::ranges::count(results, &ir::anyMemory, &Pending::footprint))
      return;
    for (Pending& pending : results)
      if (pending.footprint)
        pending.footprint = &ir::anyMemory;
  }

  void normalize() {
    boundLoadsToLds();
    llvm::sort(results, [](const Pending& one, const Pending& other) {
      return std::pair(one.key(), one.later) < std::pair(other.key(), other.later);
    });
    auto isSame = [](const Pending& one, const Pending& other) { return one.key() == other.key(); };
    results.erase(std::unique(results.begin(), results.end(), isSame), results.end());
  }

  void noteLdsAccess(const ir::Footprint& footprint) { accessedLds = footprint.hull(accessedLds.value_or(footprint)); }

  void merge(const Outstanding& other) {
    loadsMutable |= other.loadsMutable;
    if (other.accessedLds)
      noteLdsAccess(*other.accessedLds);
    results.append(other.results);
    normalize();
    for (Counter counter : allCounters) {
      isCounting[counter] |= other.isCounting[counter];
      hasFlat[counter] |= other.hasFlat[counter];
    }
  }
};

class BlockWaits {
public:
  BlockWaits(const target::Subtarget& subtarget, Outstanding& state, std::vector<CodeInstruction>& output)
      : subtarget(subtarget), state(state), output(output) {
    collectPendingRegisters();
  }

  void add(const Issue& issue) {
    const CodeInstruction& instruction = issue.instruction();
    if (std::optional<Wait> explicitWait = waitOf(subtarget, instruction)) {
      if (instruction.optionalWait) {
        if (!state.loadsMutable)
          explicitWait->counts[Counter::Load] = Wait::any;
        return wanted.require(*explicitWait);
      }
      for (Counter counter : allCounters)
        if (explicitWait->counts[counter] <= wanted.counts[counter])
          wanted.counts[counter] = Wait::any;
      flush(instruction);
      complete(*explicitWait);
    } else {
      if (pendingRegisters.overlaps(issue.reads) || pendingRegisters.overlaps(issue.writes) ||
          (touchesLds(issue) && pendingRegisters.overlaps(ldsContents)))
        requireOperands(issue);
      if (issue.has(Flag::ToLds) && state.accessedLds && mayConflict(*state.accessedLds, *instruction.footprint, true))
        wanted.require(Counter::Lds, 0);
      if (issue.opcode() == Opcode::s_setpc_b64)
        requireAllResults();
      if (issue.opcode() == Opcode::s_barrier && !subtarget.has(Feature::BackOffBarrier))
        requireEverything();
      if (issue.info->format == Format::Vinterp && !instruction.verbatim)
        return addInterpolation(instruction);
      flush(instruction);
    }
    issue.appendTo(output);
    if (!issue.has(Flag::Valu) && !issue.has(Flag::Wait))
      start(issue);
  }

  void requireAllResults() { wanted.require(allResults(subtarget)); }

  /// Waits now for what the loop ahead would otherwise wait for in every round.
  void requireBefore(const LoopSummary& loop) {
    for (const Pending& pending : state.results)
      if (loop.needsEarly(pending.counter, pending.registers))
        require(pending);
  }

  /// A wave ends only when its stores have, and the next one need not wait that long for its registers.
  void releaseVgprs(const CodeInstruction& end) {
    if (!state.isCounting[Counter::Store] || !state.results.empty())
      return;
    output.push_back(makeControl(Opcode::s_sendmsg, target::deallocateVgprsMessage, end));
  }

  void finish() {
    flush(output.empty() ? CodeInstruction() : output.back());
    state.normalize();
  }

private:
  const target::Subtarget& subtarget;
  Outstanding& state;
  std::vector<CodeInstruction>& output;
  RegisterSet pendingRegisters;
  Wait wanted; ///< before the next instruction

  void collectPendingRegisters() {
    pendingRegisters.clear();
    for (const Pending& pending : state.results)
      pendingRegisters.add(pending.registers);
  }

  /// It has a field in which to wait for its attributes.
  void addInterpolation(CodeInstruction step) {
    Wait own;
    std::swap(own.counts[Counter::Export], wanted.counts[Counter::Export]);
    if (!own.isEmpty())
      setControls(step.modifiers, target::InterpolationControls{.outstanding = own.counts[Counter::Export]});
    flush(step);
    complete(own);
    output.push_back(step);
  }

  static bool touchesLds(const Issue& issue) {
    return issue.info->accessBytes && (issue.isDs() || issue.info->format == Format::Flat);
  }

  void requireEverything() {
    for (Counter counter : allCounters)
      wanted.require(counter, 0);
  }

  /// Whether the issue's result is sure to land after a pending one of this counter.
  bool writesInOrder(const Issue& issue, const Pending& pending) const {
    if (pending.counter != Counter::Load || pending.claim != Claim::Write || state.hasFlat[pending.counter] ||
        issue.info->format == Format::Flat || isImage(issue.info->format))
      return false;
    return issue.has(Flag::Vmem) && subtarget.has(Feature::VmemWritesInOrder);
  }

  void requireOperands(const Issue& issue) {
    for (const Pending& pending : state.results) {
      bool isRead = pending.footprint
                        ? touchesLds(issue) && mayConflict(*pending.footprint, *issue.instruction().footprint, true)
                        : pending.claim != Claim::Read && issue.reads.overlaps(pending.registers);
      if (isRead || (issue.writes.overlaps(pending.registers) && !writesInOrder(issue, pending)))
        require(pending);
    }
  }

  void require(const Pending& pending) { wanted.require(pending.counter, isInOrder(pending) ? pending.later : 0); }

  bool isInOrder(const Pending& pending) const {
    return !pending.isUnordered &&
           !(state.hasFlat[pending.counter] && subtarget.generation < target::Generation::Gfx10);
  }

  void flush(CodeInstruction next) {
    if (wanted.isEmpty())
      return;
    for (Counter counter : allCounters)
      if (!state.isCounting[counter])
        wanted.counts[counter] = Wait::any;
    appendWait(subtarget, wanted, next, output);
    complete(std::exchange(wanted, {}));
  }

  void complete(const Wait& wait) {
    llvm::erase_if(state.results, [&](const Pending& pending) {
      unsigned count = wait.counts[pending.counter];
      return count == 0 || (pending.later >= count && isInOrder(pending));
    });
    for (Counter counter : allCounters)
      if (wait.counts[counter] == 0)
        state.isCounting[counter] = state.hasFlat[counter] = false;
    state.loadsMutable &= state.isCounting[Counter::Load];
    if (!state.isCounting[Counter::Lds])
      state.accessedLds.reset();
    collectPendingRegisters();
  }

  void count(target::Event event, Range result, const ir::Footprint* footprint, Claim claim) {
    Pending started{event.counter, !event.isInOrder, result, footprint, 0, claim};
    state.isCounting[event.counter] = true;
    unsigned highest = highestCount(subtarget, event.counter);
    if (pendingRegisters.overlaps(result))
      llvm::erase_if(state.results, [&](const Pending& pending) {
        return pending.counter == event.counter && pending.registers == result && pending.footprint == footprint &&
               pending.claim == claim;
      });
    for (Pending& pending : state.results)
      pending.later +=
          pending.counter == event.counter && event.isInOrder && !pending.isUnordered && pending.later < highest;
    if (result.count)
      state.results.push_back(started);
    if (footprint && state.results.size() > code::end)
      state.normalize();
    pendingRegisters.add(result);
  }

  /// Records the operations that an instruction starts.
  void start(const Issue& issue) {
    const CodeInstruction& instruction = issue.instruction();
    bool toLds = issue.has(Flag::ToLds);
    Range result = toLds                                                ? ldsContents
                   : issue.opcode() == Opcode::s_barrier_signal_isfirst ? sccRange
                                                                        : Range::of(instruction.results[0]);
    for (target::Event event : eventsOf(subtarget, issue.opcode(), instruction.modifiers, result.count)) {
      count(event, result, toLds ? instruction.footprint : nullptr,
            isImage(issue.info->format) ? Claim::ImageWrite : Claim::Write);
      if (const Range address = Range::of(instruction.results[1]); address.count) {
        state.results.push_back({event.counter, !event.isInOrder, address, nullptr, 0, Claim::Write});
        pendingRegisters.add(address);
      }
      state.loadsMutable |= event.counter == Counter::Load && instruction.footprint->spaces;
      state.hasFlat[event.counter] |= issue.info->format == Format::Flat;
    }
    if (issue.opcode() == Opcode::exp) {
      // Exports to different kinds of target complete in any order.
      for (Range read : issue.reads)
        count({Counter::Export, false}, read, nullptr, Claim::Read);
      count({Counter::Export, false}, execRange, nullptr, Claim::Read);
    } else if (issue.has(Flag::Vmem) && issue.info->writesMemory() && !toLds &&
               subtarget.has(Feature::LateStoreDataRead)) {
      count({Counter::Export}, Range::of(instruction.sources[target::slot::data]), nullptr, Claim::Read);
    }
    if (touchesLds(issue) && !toLds)
      state.noteLdsAccess(*instruction.footprint);
    if (issue.isDs() && (instruction.modifiers.gds || issue.has(Flag::SideEffects))) {
      // GDS keeps reading its data after it issues, and GWS demands a wait at once.
      state.isCounting[Counter::Export] |= subtarget.has(Feature::Gds);
      requireAllResults();
    }
    if (issue.isCall()) {
      complete(allResults(subtarget));
      state.isCounting[Counter::Store] = subtarget.has(Feature::StoreCounter);
    }
    if (issue.info->accessBytes && subtarget.has(Feature::PreciseMemory))
      requireEverything();
  }
};

/// The message releases scratch too, and gains nothing unless VGPRs limit the occupancy.
bool releasesVgprs(const mir::Code& code) {
  const target::Subtarget& subtarget = *code.subtarget;
  return subtarget.generation >= target::Generation::Gfx11 && code.kind == mir::FunctionKind::Kernel &&
         !code.resources.usesScratch &&
         occupancyForVgprs(subtarget, code.resources.vgprs) < subtarget.processor->maxWavesPerSimd;
}

/// A caller leaves its operations outstanding, and its callee starts by waiting for them.
void waitForCaller(mir::Code& code) {
  std::vector<CodeInstruction>& entry = code.blocks[mir::BlockId(0)].instructions;
  CodeInstruction first = entry.empty() ? CodeInstruction() : entry.front();
  std::vector<CodeInstruction> waits;
  appendWait(*code.subtarget, allResults(*code.subtarget), first, waits);
  entry.insert(entry.begin(), waits.begin(), waits.end());
}

} // namespace

void insertWaits(mir::Code& code) {
  const target::Subtarget& subtarget = *code.subtarget;
  Outstanding entry;
  entry.isCounting[Counter::Store] = code.followsOtherCode() && subtarget.has(Feature::StoreCounter);
  bool releases = releasesVgprs(code);
  LoopSummaries loops = summarizeInnermostLoops(code);
  const mir::CodeBlock* last = &code.blocks[mir::BlockId(code.blocks.size() - 1)];
  bool fallsOffEnd =
      code.kind == mir::FunctionKind::Shader &&
      (last->instructions.empty() || !target::info(last->instructions.back().opcode).has(Flag::NoFallThrough));
  rewriteForward(code, entry,
                 [&](const mir::CodeBlock& block, Outstanding& state, std::vector<CodeInstruction>& output) {
                   BlockWaits waits(subtarget, state, output);
                   forEachIssue(subtarget, block, [&](const Issue& issue) {
                     if (releases && issue.opcode() == Opcode::s_endpgm && !issue.instruction().verbatim)
                       waits.releaseVgprs(issue.instruction());
                     waits.add(issue);
                   });
                   if (fallsOffEnd && &block == last)
                     waits.requireAllResults();
                   if (auto loop = loops.find(&block); loop != loops.end())
                     waits.requireBefore(loop->second);
                   waits.finish();
                 });
  if (code.followsOtherCode())
    waitForCaller(code);
}

} // namespace swell::finish
