#pragma once

// Waits on the counters of outstanding memory operations, as physical instructions.

#include "finish/issue.h"
#include "target/model/counters.h"

#include <vector>

namespace swell::finish {

using target::Counter;
using target::Wait;

/// What a function waits for when it starts and before it returns: all but stores.
inline Wait allResults(const target::Subtarget& subtarget) {
  using enum Counter;
  return waitForAll(subtarget, std::array{Load, Lds, Scalar, Export, Sample, Bvh});
}

/// What an instruction waits for, if it is a wait on these counters that names no register.
inline std::optional<Wait> waitOf(const target::Subtarget& subtarget, const CodeInstruction& instruction) {
  if (instruction.sources[0].isPresent() && instruction.sources[0].code != code::null)
    return std::nullopt;
  return target::decodeWait(subtarget, {instruction.opcode, uint16_t(instruction.modifiers.immediate)});
}

/// Appends the fewest instructions that make this wait before `next`.
inline void appendWait(const target::Subtarget& subtarget, Wait wait, const CodeInstruction& next,
                       std::vector<CodeInstruction>& output) {
  for (auto [opcode, immediate] : encodeWait(subtarget, wait))
    output.push_back(makeControl(opcode, immediate, next));
}

} // namespace swell::finish
