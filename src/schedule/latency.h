#pragma once

#include "mir/function.h"

namespace swell::schedule {

/// What an instruction costs one wave, in the time that a plain vector instruction takes to issue.
struct Timing {
  uint16_t issue = 0;   ///< until the next instruction can start
  uint16_t latency = 0; ///< until its result can be used
};

Timing timingOf(const target::Subtarget& subtarget, const mir::Instruction& instruction);

} // namespace swell::schedule
