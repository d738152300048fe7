#pragma once

#include "schedule/graph.h"

namespace swell::schedule {

/// The order in which to take the instructions that use values up.
enum class Sweep : uint8_t {
  AsGiven,
  ByDepth,       ///< all chains side by side: a product of tiles then holds one row and column at a time
  ByMatrixDepth, ///< the same for matrix instructions, and as given between them
  OnDemand,      ///< one result after another, which separates the independent parts of a block
};

/// An order that keeps few values live. What only makes values (loads, addresses, constants) waits until it is needed,
/// and what frees at least as much as it takes runs at once.
Order orderForPressure(const Graph& graph, Sweep sweep);

struct LatencyGoal {
  Pressure budget;
  int32_t vgprLimit; ///< a block whose base order needs more will spill
  int32_t waves;     ///< that run the block in step, and share the units
  int32_t lookAhead; ///< in cycles; see `budgets`
  int32_t longStall;
  bool groupsModes; ///< keep equal floating-point modes together
};

struct TimedOrder {
  Order order;
  int32_t cycles; ///< modelled, until the next block can go on
};

/// Moves instructions of `base` up so that the wave and the units wait less, but never takes more registers than the
/// budget, or than `base` took at the same point.
TimedOrder orderForLatency(const Graph& graph, const Order& base, const LatencyGoal& goal);

/// The matrix instructions as early as they can be, and all that they do not need after them.
Order orderMatrixFirst(const Graph& graph);

/// Moves each load that a loop carries into its next round below the readers of the value that it replaces, where
/// nothing else has to move with it.
void sinkCarriedLoads(const Graph& graph, mir::Block& block);

/// Gives a block the order that its `ScheduleGroup`s ask for, and replaces them by `ScheduleBarrier`s.
void arrangeGroups(mir::Function& function, Graph& graph, mir::BlockId block);

} // namespace swell::schedule
