#pragma once

#include "finish/waits/counters.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::finish {

/// What decides whether a result from before a loop is better awaited before it. Inside, the wait would come round
/// again, and would then drain the loop's own operations on the same counter.
struct LoopSummary {
  RegisterSet touched;
  RegisterSet loaded;
  bool carriesVmem = false; ///< from one round into the next
  bool usesLds = false;

  bool needsEarly(Counter counter, Range result) const {
    bool wouldDrain = counter == Counter::Load ? carriesVmem : counter == Counter::Lds && usesLds;
    return wouldDrain && touched.overlaps(result) && !loaded.overlaps(result);
  }
};

/// Keyed by the block that leads into the loop and nowhere else.
using LoopSummaries = llvm::DenseMap<const mir::CodeBlock*, LoopSummary>;

LoopSummaries summarizeInnermostLoops(const mir::Code& code);

} // namespace swell::finish
