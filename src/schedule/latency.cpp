#include "schedule/latency.h"

#include "target/isa/opcode_info.h"

namespace swell::schedule {

Timing timingOf(const target::Subtarget& subtarget, const mir::Instruction& instruction) {
  // By `LatencyClass`. GCN issues every fourth cycle and so hides its own pipeline; RDNA does not.
  static constexpr Timing gcn[] = {{1, 1}, {1, 1}, {1, 1}, {1, 1},  {1, 2},  {1, 4}, {1, 4},
                                   {1, 4}, {1, 8}, {1, 1}, {1, 12}, {1, 16}, {1, 96}};
  static constexpr Timing rdna[] = {{1, 1},  {1, 2},  {1, 4}, {1, 5},  {1, 6},  {1, 8},  {1, 10},
                                    {1, 32}, {1, 36}, {1, 1}, {1, 32}, {1, 40}, {1, 320}};
  static_assert(std::size(gcn) == size_t(target::LatencyClass::Vmem) + 1 && std::size(rdna) == std::size(gcn));

  if (!instruction.isReal())
    return instruction.is(mir::Pseudo::Copy) ? Timing{1, 1} : Timing{};
  bool isRdna = subtarget.generation >= target::Generation::Gfx10;
  target::LatencyClass kind = target::info(instruction.opcode).latency;
  if (kind == target::LatencyClass::Matrix) {
    uint16_t passes = target::matrixPasses(subtarget, instruction.opcode, instruction.modifiers) * (isRdna ? 4 : 1);
    return {uint16_t(passes / 2), uint16_t(passes + 2)};
  }
  return (isRdna ? rdna : gcn)[size_t(kind)];
}

} // namespace swell::schedule
