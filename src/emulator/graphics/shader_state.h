#pragma once

// What PAL and the hardware set up before a shader's first instruction, and what they take when it returns.

#include "emulator/wave.h"

namespace swell::emulator {

/// Fails on an input that does not fit the shader.
void prepareShader(Run& run);

/// Fills the registers of a wave that holds garbage.
void startShader(Wave& wave);

/// Control has reached `Run::exit`, after `last` if there was an instruction.
void reachExit(Wave& wave, const Step* last);

} // namespace swell::emulator
