#pragma once

#include "emit/report.h"
#include "ir/function.h"
#include "mir/code.h"

namespace swell::emit {

/// The code of an innermost loop, with the source location of each instruction.
struct HotLoop {
  std::vector<target::Instruction> instructions;
  std::vector<uint32_t> locations;
};

/// The few innermost loops that are likely to take the most time: the deepest, and of those the longest.
std::vector<HotLoop> findHotLoops(const mir::Code& code);

/// What the machine model says of a loop of `kernel`, with `occupancy` waves on a SIMD.
LoopReport reportOnLoop(const ir::Function& kernel, const HotLoop& loop, unsigned occupancy);

/// `file:line`, or nothing without debug information.
std::string describeLocation(const ir::Module& module, uint32_t location);

} // namespace swell::emit
