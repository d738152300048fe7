#pragma once

#include "mir/code.h"

namespace swell::finish {

/// On gfx11.5, runs graphics code at a raised priority, and lowers that for a moment after each run of exports.
void raiseExportPriority(mir::Code& code);

} // namespace swell::finish
