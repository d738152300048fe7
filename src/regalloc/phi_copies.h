#pragma once

#include "mir/analysis/analyses.h"

namespace swell::regalloc {

/// Makes one copy, in their dominator, for the edges that would each copy the same value for a phi of a vector bank.
void sharePhiCopies(mir::Function& function, mir::Analyses& analyses, mir::Bank bank);

} // namespace swell::regalloc
