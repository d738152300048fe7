#pragma once

// What the runtime and the hardware set up before a kernel's first instruction.

#include "emulator/wave.h"

namespace swell::emulator {

/// The runtime's part: checks the dispatch, and makes the kernarg segment, the packet and the queue.
void prepareRun(Run& run, uint64_t loadAddress);

/// Takes those away again.
void finishRun(Run& run);

/// A swizzled resource that adds the lane's number to the index.
std::array<uint32_t, 4> scratchResource(uint64_t base, const Chip& chip, unsigned lanes);

/// The hardware's part: gives a wave the registers that the descriptor asks for, and garbage in the rest.
void startWave(Wave& wave);

} // namespace swell::emulator
