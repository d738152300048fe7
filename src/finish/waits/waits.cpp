// A memory operation writes its result some time after it issues. Counters say how many are outstanding, and most
// complete in order, so "at most N outstanding" proves that all but the last N are done.

#include "finish/finish.h"

#include "finish/dataflow.h"
#include "finish/waits/counters.h"
#include "finish/waits/loop_summary.h"

#include <llvm/ADT/STLExtras.h>

#include <tuple>
#include <utility>

namespace swell::finish {
namespace {

using target::Feature;
using target::Format;

/// Stands for the LDS that a load writes directly. No operand has this code.
constexpr Range ldsContents{code::literal, 1};

/// Registers that an outstanding operation will write.
struct Pending {
  Counter counter;
  bool isUnordered; ///< only a count of zero proves it done
  Range registers;
  uint8_t later = 0; ///< how many operations are sure to complete after it

  auto key() const { return std::tie(counter, isUnordered, registers); }
  bool operator==(const Pending&) const = default;
};

struct Outstanding {
  llvm::SmallVector<Pending, 6> results; ///< between blocks, sorted by key
  PerCounter<bool> isCounting{};
  /// Before gfx10, a FLAT operation may leave either of its counters early.
  PerCounter<bool> hasFlat{};

  bool operator==(const Outstanding&) const = default;

  void normalize() {
    llvm::sort(results, [](const Pending& one, const Pending& other) {
      return std::pair(one.key(), one.later) < std::pair(other.key(), other.later);
    });
    auto isSame = [](const Pending& one, const Pending& other) { return one.key() == other.key(); };
    results.erase(std::unique(results.begin(), results.end(), isSame), results.end());
  }

  void merge(const Outstanding& other) {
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
      if (instruction.optionalWait)
        return wanted.require(*explicitWait);
      for (Counter counter : allCounters)
        if (explicitWait->counts[counter] <= wanted.counts[counter])
          wanted.counts[counter] = Wait::any;
      flush(instruction);
      complete(*explicitWait);
    } else {
      if (pendingRegisters.overlaps(issue.reads) || pendingRegisters.overlaps(issue.writes) || touchesLds(issue))
        requireOperands(issue);
      if (issue.opcode() == Opcode::s_setpc_b64)
        requireAllResults();
      if (issue.opcode() == Opcode::s_barrier && !subtarget.has(Feature::BackOffBarrier))
        requireEverything();
      flush(instruction);
    }
    issue.appendTo(output);
    if (!issue.has(Flag::Valu))
      start(issue);
  }

  void requireAllResults() { wanted.require(allResults(subtarget)); }

  /// Waits now for what the loop ahead would otherwise wait for in every round.
  void requireBefore(const LoopSummary& loop) {
    for (const Pending& pending : state.results)
      if (loop.needsEarly(pending.counter, pending.registers))
        require(pending);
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

  Counter storeCounter() const { return subtarget.has(Feature::StoreCounter) ? Counter::Store : Counter::Load; }
  Counter scalarCounter() const { return subtarget.has(Feature::SplitCounters) ? Counter::Scalar : Counter::Lds; }

  void collectPendingRegisters() {
    pendingRegisters.clear();
    for (const Pending& pending : state.results)
      pendingRegisters.add(pending.registers);
  }

  static bool touchesLds(const Issue& issue) {
    return issue.info->accessBytes && (issue.isDs() || issue.info->format == Format::Flat);
  }

  void requireEverything() {
    for (Counter counter : allCounters)
      wanted.require(counter, 0);
  }

  /// Whether the issue's result is sure to land after a pending one of this counter.
  bool writesInOrder(const Issue& issue, Counter counter) const {
    if (counter != Counter::Load || state.hasFlat[counter] || issue.info->format == Format::Flat)
      return false;
    return issue.has(Flag::Vmem) && subtarget.has(Feature::VmemWritesInOrder);
  }

  void requireOperands(const Issue& issue) {
    for (const Pending& pending : state.results) {
      bool isRead = pending.registers == ldsContents ? touchesLds(issue) : issue.reads.overlaps(pending.registers);
      if (isRead || (issue.writes.overlaps(pending.registers) && !writesInOrder(issue, pending.counter)))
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
    collectPendingRegisters();
  }

  void count(Counter counter, Range result, bool isUnordered = false) {
    state.isCounting[counter] = true;
    unsigned highest = highestCount(subtarget, counter);
    if (pendingRegisters.overlaps(result))
      llvm::erase_if(state.results,
                     [&](const Pending& pending) { return pending.counter == counter && pending.registers == result; });
    for (Pending& pending : state.results)
      pending.later += pending.counter == counter && !isUnordered && !pending.isUnordered && pending.later < highest;
    if (result.count)
      state.results.push_back({counter, isUnordered, result});
    pendingRegisters.add(result);
  }

  void startVectorMemory(const Issue& issue, Range result) {
    Opcode opcode = issue.opcode();
    if (!issue.info->accessBytes) {
      if (opcode == Opcode::global_inv)
        count(Counter::Load, {}, true);
      else if (opcode == Opcode::global_wb || opcode == Opcode::global_wbinv || opcode == Opcode::buffer_wbl2)
        count(storeCounter(), {}, true);
      return;
    }
    if (issue.has(Flag::ToLds))
      result = ldsContents;
    Counter counter = result.count ? Counter::Load : storeCounter();
    count(counter, result);
    if (issue.info->format == Format::Flat) {
      count(Counter::Lds, result);
      state.hasFlat[counter] = state.hasFlat[Counter::Lds] = true;
    }
  }

  /// Records the operation that an instruction starts.
  void start(const Issue& issue) {
    using enum Opcode;
    const CodeInstruction& instruction = issue.instruction();
    Range result = Range::of(instruction.results[0]);
    Opcode opcode = issue.opcode();
    if (issue.has(Flag::Vmem)) {
      startVectorMemory(issue, result);
    } else if (issue.isDs() && (instruction.modifiers.gds || issue.has(Flag::SideEffects))) {
      // GDS keeps reading its data after it issues, and GWS demands a wait at once.
      count(Counter::Lds, result, true);
      state.isCounting[Counter::Export] |= subtarget.has(Feature::Gds);
      requireAllResults();
    } else if (issue.isDs()) {
      count(Counter::Lds, result);
    } else if (issue.isSmem() || opcode == s_sendmsg || opcode == s_sendmsghalt || opcode == s_sendmsg_rtn_b32 ||
               opcode == s_sendmsg_rtn_b64 || opcode == s_get_barrier_state) {
      count(scalarCounter(), result, true);
    } else if (opcode == s_barrier_signal_isfirst) {
      count(scalarCounter(), sccRange, true);
    } else if (issue.isCall()) {
      complete(allResults(subtarget));
      state.isCounting[Counter::Store] = subtarget.has(Feature::StoreCounter);
    }
    if (issue.info->accessBytes && subtarget.has(Feature::PreciseMemory))
      requireEverything();
  }
};

/// A caller leaves its operations outstanding, and its callee starts by waiting for them.
void waitForCaller(mir::Code& code) {
  std::vector<CodeInstruction>& entry = code.blocks[mir::BlockId(0)].instructions;
  CodeInstruction first = entry.empty() ? CodeInstruction() : entry.front();
  std::vector<CodeInstruction> waits;
  appendWait(*code.subtarget, allResults(*code.subtarget), first, waits);
  if (code.subtarget->has(Feature::SplitCounters))
    waits.push_back(makeControl(Opcode::s_wait_samplecnt, 0, first));
  entry.insert(entry.begin(), waits.begin(), waits.end());
}

} // namespace

void insertWaits(mir::Code& code) {
  const target::Subtarget& subtarget = *code.subtarget;
  bool isCallable = code.kind == mir::FunctionKind::Callable;
  Outstanding entry;
  entry.isCounting[Counter::Store] = isCallable && subtarget.has(Feature::StoreCounter);
  LoopSummaries loops = summarizeInnermostLoops(code);
  const mir::CodeBlock* last = &code.blocks[mir::BlockId(code.blocks.size() - 1)];
  bool fallsOffEnd =
      code.kind == mir::FunctionKind::Shader &&
      (last->instructions.empty() || !target::info(last->instructions.back().opcode).has(Flag::NoFallThrough));
  rewriteForward(code, entry,
                 [&](const mir::CodeBlock& block, Outstanding& state, std::vector<CodeInstruction>& output) {
                   BlockWaits waits(subtarget, state, output);
                   forEachIssue(subtarget, block, [&](const Issue& issue) { waits.add(issue); });
                   if (fallsOffEnd && &block == last)
                     waits.requireAllResults();
                   if (auto loop = loops.find(&block); loop != loops.end())
                     waits.requireBefore(loop->second);
                   waits.finish();
                 });
  if (isCallable)
    waitForCaller(code);
}

} // namespace swell::finish
