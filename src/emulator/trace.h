#pragma once

#include "emulator/wave.h"

namespace swell::emulator {

/// Which wave this is, for people.
std::string describe(const Wave& wave);

/// Executes a step, and gives the trace a line with the registers that it wrote.
void executeTraced(Wave& wave, const Step& step, const Program& program);

} // namespace swell::emulator
