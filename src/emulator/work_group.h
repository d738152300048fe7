#pragma once

#include "emulator/wave.h"

namespace swell::emulator {

/// Runs the waves of a work-group in turn, until all have ended. A report leaves it with the instruction and the wave.
void runWorkGroup(Run& run, std::array<uint32_t, 3> id);

} // namespace swell::emulator
