#pragma once

// The machine model: the units of one SIMD, their rates and their latencies. Whatever weighs time asks it.
//
// Rates are the manuals'. Latencies are round figures for a cache hit and no bank conflict, so the model ranks two ways
// of writing the same code, and predicts no time.

#include "target/isa/opcode_info.h"

#include <algorithm>

namespace swell::target {

enum class Unit : uint8_t { None, Scalar, Vector, Transcendental, Matrix, Lds, Memory };
constexpr unsigned unitCount = 7;

/// What an instruction costs, in cycles.
struct Timing {
  Unit unit = Unit::None;
  uint16_t issue = 0;   ///< until its wave can issue the next one
  uint16_t busy = 0;    ///< until the unit can take the next one
  uint16_t latency = 0; ///< until its result can be used, if the unit is idle

  bool accessesMemory() const { return unit >= Unit::Lds; }
};

/// The figures of a family of processors.
struct Pipeline {
  uint8_t slot;              ///< the cycles between two instructions of one wave
  uint8_t branch;            ///< what a taken branch costs
  uint8_t barrier;           ///< what a barrier costs once the last wave has arrived
  uint8_t skipSlots;         ///< how many instructions that run for no lane cost as much as the branch around them
  uint16_t ldsBytesPerCycle; ///< for the four SIMDs that share it
  uint16_t cacheBytesPerCycle;
  bool matrixIsVector; ///< the vector unit does the matrix work, and nothing else meanwhile
  std::array<Timing, size_t(LatencyClass::Vmem) + 1> classes; ///< in the processor's narrowest wave
};

class MachineModel {
public:
  explicit MachineModel(const Subtarget& subtarget);

  const Pipeline& pipeline;

  Timing timingOf(Opcode opcode, const Modifiers& modifiers = {}) const;

private:
  const Subtarget& subtarget;
};

/// When each unit of a SIMD is free again.
class Units {
public:
  /// `sharers` is the number of waves that each instruction stands for.
  explicit Units(const Pipeline& pipeline, unsigned sharers = 1) : pipeline(&pipeline), sharers(sharers) {}

  int32_t freeAt(Unit unit) const { return free[size_t(unit)]; }

  /// The first cycle in which the unit accepts an instruction.
  int32_t acceptsAt(Unit unit) const {
    return unit == Unit::Matrix ? std::max(freeAt(unit), freeAt(Unit::Vector)) : freeAt(unit) - queues[size_t(unit)];
  }

  /// Starts an instruction, and returns the cycle in which its result is there.
  int32_t start(Timing timing, int32_t now) {
    int32_t& end = free[size_t(timing.unit)];
    end = timing.unit == Unit::None ? 0 : std::max(end, now) + timing.busy * sharers;
    if (timing.unit == Unit::Matrix)
      free[size_t(Unit::Vector)] = pipeline->matrixIsVector ? end : now + timing.issue * sharers;
    return timing.accessesMemory() || timing.unit == Unit::Matrix ? end - timing.busy + timing.latency
                                                                  : now + timing.latency;
  }

private:
  /// How many cycles of work a unit queues before it holds a wave up.
  static constexpr int32_t queues[unitCount] = {0, 0, 0, 0, 0, 32, 64};

  const Pipeline* pipeline;
  int32_t sharers;
  std::array<int32_t, unitCount> free{};
};

} // namespace swell::target
