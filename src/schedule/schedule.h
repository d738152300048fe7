#pragma once

#include "mir/analysis/analyses.h"

namespace swell::schedule {

/// Moves the last matrix instructions of a round to the top of the next, where they hide its barrier and first reads.
void pipelineMatrixLoops(mir::Function& function, mir::Analyses& analyses);

enum class Effort : uint8_t {
  Measure, ///< only the pressure
  Reorder,
  Search, ///< among several orders of a matrix loop
};

/// Orders the instructions of each block.
///
/// First it finds the fewest registers that the function can do with, and from those its occupancy. Then it hides
/// latency, with all the registers that cost no occupancy.
void scheduleFunction(mir::Function& function, mir::Analyses& analyses, Effort effort);

/// Switches the denormal mode around the instructions that need another than the function's.
void insertModeSwitches(mir::Function& function);

} // namespace swell::schedule
