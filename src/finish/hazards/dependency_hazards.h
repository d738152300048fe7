#pragma once

#include "mir/code.h"

namespace swell::finish {

/// Cures the hazards of RDNA, which distance alone does not.
void breakDependencies(mir::Code& code);

} // namespace swell::finish
