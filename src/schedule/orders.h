#pragma once

#include "schedule/graph.h"

namespace swell::schedule {

/// The order in which to take the instructions that use values up.
enum class Sweep : uint8_t {
  AsGiven,
  ByDepth,  ///< all chains side by side: a product of tiles then holds one row and column at a time
  OnDemand, ///< one result after another, which separates the independent parts of a block
};

/// An order that keeps few values live. What only makes values (loads, addresses, constants) waits until it is needed,
/// and what frees at least as much as it takes runs at once.
Order orderForPressure(const Graph& graph, Sweep sweep);

/// Moves instructions of `base` up so that fewer wait for their operands, but never takes more registers than
/// `budget` or than `base` took at the same point, unless that is more than the `limit` of VGPRs. With `groupsModes`,
/// it keeps equal floating-point modes together.
Order orderForLatency(const Graph& graph, const Order& base, Pressure budget, int32_t limit, bool groupsModes);

} // namespace swell::schedule
