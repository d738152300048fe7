#pragma once

#include "mir/analysis/analyses.h"
#include "support/buckets.h"

#include <array>

namespace swell::linearize {

/// How the wave passes through one block of the lane's graph.
struct Route {
  /// Whether the wave may arrive by another edge than the lanes', so that the block must set EXEC itself.
  bool deferred = false;
  /// The block that every lane passed just once on its way here, all of whose lanes arrive here; or none.
  mir::BlockId equivalent;
  /// Whether it has one predecessor, in the same loop, that the wave too must pass on its way here.
  bool dominatedByPredecessor = false;
  /// Where the wave skips to if no lane is active on entry, or none if it need not look.
  mir::BlockId skip;
  /// Where the wave goes for each successor of a uniform branch. Otherwise it has one way on, in `next[0]`: past the
  /// loop for a latch that tests EXEC, and none at the end.
  std::array<mir::BlockId, 2> next;
  /// A latch that repeats its loop as long as any lane is active.
  bool testsExec = false;
};

/// The wave's control flow, by partial linearisation (Moll and Hack, PLDI 2018). The wave takes uniform branches,
/// runs both sides of divergent ones, and never passes over a block for which some lane is waiting.
struct Routes {
  IndexMap<mir::BlockId, Route> blocks;
  Buckets<mir::BlockId> exits; ///< the sorted exit targets of each divergent loop, by its header
};

Routes findRoutes(const mir::Function& function, const mir::LoopForest& loops);

} // namespace swell::linearize
