#include "finish/waits/counters.h"

#include "target/isa/immediates.h"

#include <utility>

namespace swell::finish {
namespace {

using target::Feature;

/// gfx12's waits. The first two take the LDS count too, in the low byte.
constexpr std::pair<Opcode, Counter> combinedWaits[] = {{Opcode::s_wait_loadcnt_dscnt, Counter::Load},
                                                        {Opcode::s_wait_storecnt_dscnt, Counter::Store}};
constexpr std::pair<Opcode, Counter> splitWaits[] = {{Opcode::s_wait_loadcnt, Counter::Load},
                                                     {Opcode::s_wait_storecnt, Counter::Store},
                                                     {Opcode::s_wait_dscnt, Counter::Lds},
                                                     {Opcode::s_wait_kmcnt, Counter::Scalar},
                                                     {Opcode::s_wait_expcnt, Counter::Export}};
constexpr std::pair<Opcode, Counter> registerWaits[] = {{Opcode::s_waitcnt_vmcnt, Counter::Load},
                                                        {Opcode::s_waitcnt_vscnt, Counter::Store},
                                                        {Opcode::s_waitcnt_lgkmcnt, Counter::Lds},
                                                        {Opcode::s_waitcnt_expcnt, Counter::Export}};

} // namespace

unsigned highestCount(const target::Subtarget& subtarget, Counter counter) {
  target::WaitCounts limits = target::waitCountLimits(subtarget.generation);
  constexpr unsigned scalarLimit = 31;
  PerCounter<unsigned> limit{{limits.vm, limits.vm, limits.lgkm, scalarLimit, limits.exp}};
  return limit[counter] - 1;
}

Wait allResults(const target::Subtarget& subtarget) {
  Wait wait;
  for (Counter counter : {Counter::Load, Counter::Lds, Counter::Export})
    wait.require(counter, 0);
  if (subtarget.has(Feature::SplitCounters))
    wait.require(Counter::Scalar, 0);
  return wait;
}

std::optional<Wait> waitOf(const target::Subtarget& subtarget, const CodeInstruction& instruction) {
  if (!target::info(instruction.opcode).has(Flag::Wait))
    return std::nullopt;
  Wait wait;
  auto with = [&](Counter counter, unsigned count) {
    if (count <= highestCount(subtarget, counter))
      wait.require(counter, count);
    return wait;
  };
  uint16_t bits = instruction.modifiers.immediate;
  if (instruction.opcode == Opcode::s_waitcnt) {
    target::WaitCounts counts = target::unpackWaitCounts(subtarget.generation, bits);
    with(Counter::Load, counts.vm);
    with(Counter::Lds, counts.lgkm);
    return with(Counter::Export, counts.exp);
  }
  for (auto [opcode, counter] : combinedWaits) {
    if (instruction.opcode == opcode) {
      with(Counter::Lds, bits & 0xff);
      return with(counter, bits >> 8);
    }
  }
  for (auto [opcode, counter] : splitWaits)
    if (instruction.opcode == opcode)
      return with(counter, bits);
  for (auto [opcode, counter] : registerWaits)
    if (instruction.opcode == opcode && instruction.sources[0].code == code::null)
      return with(counter, bits);
  return std::nullopt;
}

void appendWait(const target::Subtarget& subtarget, Wait wait, const CodeInstruction& next,
                std::vector<CodeInstruction>& output) {
  auto take = [&](Counter counter) { return std::exchange(wait.counts[counter], Wait::any); };
  auto needs = [&](Counter counter) { return wait.counts[counter] != Wait::any; };
  if (!subtarget.has(Feature::SplitCounters)) {
    if (needs(Counter::Load) || needs(Counter::Lds) || needs(Counter::Export)) {
      target::WaitCounts counts{take(Counter::Load), take(Counter::Export), take(Counter::Lds)};
      output.push_back(makeControl(Opcode::s_waitcnt, target::packWaitCounts(subtarget.generation, counts), next));
    }
    if (needs(Counter::Store))
      output.push_back(makeControl(Opcode::s_waitcnt_vscnt, take(Counter::Store), next));
    return;
  }
  for (auto [opcode, counter] : combinedWaits)
    if (needs(counter) && needs(Counter::Lds))
      output.push_back(makeControl(opcode, take(counter) << 8 | take(Counter::Lds), next));
  for (auto [opcode, counter] : splitWaits)
    if (needs(counter))
      output.push_back(makeControl(opcode, take(counter), next));
}

} // namespace swell::finish
