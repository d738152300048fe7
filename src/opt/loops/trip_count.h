#pragma once

#include "ir/analysis/known_bits.h"

#include <optional>

namespace swell::opt {

/// What is known of a test that every round of a loop makes. Rounds count from 0.
struct TripCount {
  ir::Block test;
  bool leavesIf = false;   ///< the value of its condition that leaves the loop
  unsigned sureRounds = 0; ///< in this many first rounds the test stays in the loop
  unsigned lastRound = 0;  ///< in this round it leaves, if nothing has before

  bool isExact() const { return sureRounds == lastRound; }
};

/// The test that ends a loop of a shaped function first, if one is sure to within `mostRounds`.
std::optional<TripCount> findTripCount(const ir::Function& function, ir::KnownBitsAnalysis& known, ir::Block header,
                                       unsigned mostRounds);

/// A counter that ends a loop, in steps of a constant towards a bound that the loop does not change.
struct Counter {
  ir::Value phi;
  int64_t step = 0;
  ir::Value bound;
  ir::Predicate isBefore; ///< strict. The latch stays in the loop while this holds of the next value and the bound
};

/// The counter that the latch of a loop tests.
std::optional<Counter> findCounter(const ir::Function& function, ir::Block header);

} // namespace swell::opt
