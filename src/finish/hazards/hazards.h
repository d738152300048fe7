#pragma once

// The two kinds of hazard. Their sources are section 4.5 and the matrix chapter of the ISA manuals, Mesa's
// README-ISA.md, and LLVM's GCNHazardRecognizer and AMDGPUWaitSGPRHazards.

#include "mir/code.h"

namespace swell::finish {

/// Before gfx11, some instructions must be a number of wait states apart: pads with `s_nop`.
void insertWaitStates(mir::Code& code);

/// From gfx10, the hardware misses some dependencies until a certain kind of instruction comes between.
void breakDependencies(mir::Code& code);

} // namespace swell::finish
