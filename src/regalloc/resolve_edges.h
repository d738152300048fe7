#pragma once

#include "mir/edges.h"
#include "regalloc/assigner.h"

namespace swell::regalloc {

/// Makes each block find its values and phis where the assigner assumed them. The moves go at the end of the
/// predecessor where they can; the result is those that need a block of their own.
std::vector<mir::EdgeCode> resolveEdges(mir::Function& function, mir::Bank bank, const Borders& borders,
                                        const mir::Liveness& liveness, const mir::LoopForest& loops,
                                        const Lifetimes& lifetimes, SpillSlots& slots);

} // namespace swell::regalloc
