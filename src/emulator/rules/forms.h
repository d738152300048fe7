#pragma once

#include "emulator/step.h"

namespace swell::emulator {

/// A rule that the instruction breaks wherever it stands, or null.
const char* findStaticProblem(const Chip& chip, const Step& step);

} // namespace swell::emulator
