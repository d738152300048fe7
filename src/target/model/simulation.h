#pragma once

#include "target/model/timing.h"

#include <span>
#include <vector>

namespace swell::target {

/// Why a wave cannot issue.
enum class Stall : uint8_t { Unit, Result, Barrier, WaitStates };
constexpr unsigned stallCount = 4;

/// One round of a loop that is under way, on one SIMD.
struct LoopTiming {
  uint32_t cycles = 0;                    ///< for all the waves together
  std::array<uint32_t, unitCount> busy{}; ///< of those cycles
  /// The cycles that an average wave loses, by the instruction that it waits for, or that waits for its unit.
  std::vector<std::array<uint32_t, stallCount>> stalls;
};

/// Runs finished code on the machine model, as if it had no branch but the one at its end. The SIMD holds `groups`
/// work-groups, with `groupWaves` waves of each.
LoopTiming simulateLoop(const Subtarget& subtarget, std::span<const Instruction> body, unsigned groups,
                        unsigned groupWaves);

} // namespace swell::target
