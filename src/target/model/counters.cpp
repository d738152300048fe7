#include "target/model/counters.h"

#include "target/encoding/opcodes.h"
#include "target/isa/graphics.h"
#include "target/isa/immediates.h"

#include <utility>

namespace swell::target {
namespace {

using enum Opcode;

struct CounterRow {
  std::optional<Feature> needs;
  Counter otherwise; ///< counts in its place without that feature
  Opcode splitWait;
  Opcode combinedWait = invalid; ///< takes the LDS count too, in the low byte
  Opcode registerWait = invalid;
};

/// By `Counter`.
constexpr CounterRow counterRows[] = {
    {{}, Counter::Load, s_wait_loadcnt, s_wait_loadcnt_dscnt, s_waitcnt_vmcnt},
    {Feature::StoreCounter, Counter::Load, s_wait_storecnt, s_wait_storecnt_dscnt, s_waitcnt_vscnt},
    {{}, Counter::Lds, s_wait_dscnt, invalid, s_waitcnt_lgkmcnt},
    {Feature::SplitCounters, Counter::Lds, s_wait_kmcnt},
    {{}, Counter::Export, s_wait_expcnt, invalid, s_waitcnt_expcnt},
    {Feature::SplitCounters, Counter::Load, s_wait_samplecnt},
    {Feature::SplitCounters, Counter::Load, s_wait_bvhcnt},
};
static_assert(std::size(counterRows) == std::size(allCounters));

const CounterRow& rowOf(Counter counter) {
  return counterRows[unsigned(counter)];
}

/// The instructions that access no memory and still count. They complete in any order.
constexpr std::pair<Opcode, Counter> controlEvents[] = {
    {global_inv, Counter::Load},
    {global_wb, Counter::Store},
    {global_wbinv, Counter::Store},
    {buffer_wbl2, Counter::Store},
    {s_sendmsg, Counter::Scalar},
    {s_sendmsghalt, Counter::Scalar},
    {s_sendmsg_rtn_b32, Counter::Scalar},
    {s_sendmsg_rtn_b64, Counter::Scalar},
    {s_get_barrier_state, Counter::Scalar},
    {s_barrier_signal_isfirst, Counter::Scalar},
};

} // namespace

Counter physicalCounter(const Subtarget& subtarget, Counter counter) {
  const CounterRow& row = rowOf(counter);
  return row.needs && !subtarget.has(*row.needs) ? row.otherwise : counter;
}

unsigned highestCount(const Subtarget& subtarget, Counter counter) {
  WaitCounts limits = waitCountLimits(subtarget.generation);
  PerCounter<unsigned> limit{{limits.vm, limits.vm, limits.lgkm, 31, limits.exp, limits.vm, 7}};
  return limit[counter] - 1;
}

llvm::SmallVector<Event, 2> eventsOf(const Subtarget& subtarget, Opcode opcode, const Modifiers& modifiers,
                                     bool hasResult) {
  const OpcodeInfo& details = info(opcode);
  if (details.format == Format::Ds)
    return {{Counter::Lds, !modifiers.gds && !details.has(Flag::SideEffects)}};
  if (details.format == Format::Smem)
    return {{physicalCounter(subtarget, Counter::Scalar), false}};
  if (details.format == Format::Ldsdir)
    return {{Counter::Export}};
  if (has(opcode, ImageTrait::Ray))
    return {{physicalCounter(subtarget, Counter::Bvh)}};
  if (formatOf(subtarget, opcode) == Format::Vsample)
    return {{Counter::Sample}};
  if (details.has(Flag::Vmem) && details.accessBytes) {
    Event vector{physicalCounter(subtarget, hasResult || details.has(Flag::ToLds) ? Counter::Load : Counter::Store)};
    if (details.format == Format::Flat)
      return {vector, {Counter::Lds}};
    return {vector};
  }
  for (auto [known, counter] : controlEvents)
    if (opcode == known)
      return {{physicalCounter(subtarget, counter), false}};
  return {};
}

Wait waitForAll(const Subtarget& subtarget, std::span<const Counter> counters) {
  Wait wait;
  for (Counter counter : counters)
    wait.require(physicalCounter(subtarget, counter), 0);
  return wait;
}

std::optional<Wait> decodeWait(const Subtarget& subtarget, WaitInstruction instruction) {
  auto [opcode, bits] = instruction;
  if (!info(opcode).has(Flag::Wait))
    return std::nullopt;
  Wait wait;
  auto with = [&](Counter counter, unsigned count) {
    if (count <= highestCount(subtarget, counter))
      wait.require(counter, count);
    return wait;
  };
  if (opcode == s_waitcnt) {
    WaitCounts counts = unpackWaitCounts(subtarget.generation, bits);
    with(Counter::Load, counts.vm);
    with(Counter::Lds, counts.lgkm);
    return with(Counter::Export, counts.exp);
  }
  for (Counter counter : allCounters) {
    const CounterRow& row = rowOf(counter);
    if (opcode == row.splitWait || opcode == row.registerWait)
      return with(counter, bits);
    if (opcode == row.combinedWait) {
      with(Counter::Lds, bits & 0xff);
      return with(counter, bits >> 8);
    }
  }
  return std::nullopt;
}

llvm::SmallVector<WaitInstruction, 4> encodeWait(const Subtarget& subtarget, Wait wait) {
  auto take = [&](Counter counter) { return std::exchange(wait.counts[counter], Wait::any); };
  auto needs = [&](Counter counter) { return wait.counts[counter] != Wait::any; };
  llvm::SmallVector<WaitInstruction, 4> code;
  if (!subtarget.has(Feature::SplitCounters)) {
    if (needs(Counter::Load) || needs(Counter::Lds) || needs(Counter::Export)) {
      WaitCounts counts{take(Counter::Load), take(Counter::Export), take(Counter::Lds)};
      code.push_back({s_waitcnt, packWaitCounts(subtarget.generation, counts)});
    }
    if (needs(Counter::Store))
      code.push_back({s_waitcnt_vscnt, take(Counter::Store)});
    return code;
  }
  for (Counter counter : allCounters)
    if (rowOf(counter).combinedWait != invalid && needs(counter) && needs(Counter::Lds))
      code.push_back({rowOf(counter).combinedWait, uint16_t(take(counter) << 8 | take(Counter::Lds))});
  for (Counter counter : allCounters)
    if (needs(counter))
      code.push_back({rowOf(counter).splitWait, take(counter)});
  return code;
}

} // namespace swell::target
