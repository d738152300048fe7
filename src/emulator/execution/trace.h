#pragma once

#include "emulator/wave.h"

namespace swell::emulator {

/// Ends a report's message with where it arose: the instruction, if there is one, the wave and the work-item.
void addPlace(Report& report, const Wave& wave, const Step* step);

/// Executes a step, and gives the trace a line with the registers that it wrote.
void executeTraced(Wave& wave, const Step& step);

} // namespace swell::emulator
