#pragma once

#include "emulator/step.h"

#include <vector>

namespace swell::emulator {

/// Finds accesses to LDS that nothing orders. An access is ordered before what other waves do only once its wave has
/// waited for it and then passed a barrier.
class LdsRaces {
public:
  void start(unsigned ldsBytes);
  bool isWatching() const { return !cells.empty(); }

  /// `stored` is the new bytes, or null for a read. Call it before they are stored.
  void access(const Wave& wave, const Step& step, unsigned address, unsigned size, const uint8_t* stored);
  /// A wave reaches a barrier, with its LDS and vector operations complete up to these tickets.
  void arrive(unsigned wave, uint32_t ldsTicket, uint32_t vectorTicket);
  void completeBarrier();

private:
  static constexpr unsigned maxWaves = 32;

  /// An actor is a wave's LDS instructions or, from `maxWaves` on, its loads from memory into LDS.
  struct Access {
    uint32_t ticket = 0;
    uint32_t actor = 0;
  };

  struct Cell {
    Access write;
    Access atomic;
    std::array<Access, 2> reads; ///< the latest, and the latest of another wave
    uint32_t atomicUntil = 0;    ///< the barrier after its last atomic access
    bool isWrittenAlike = false; ///< by more than one actor
  };

  bool isUnordered(const Wave& wave, Access earlier) const;
  void splitIntoBytes();

  std::vector<Cell> cells;
  unsigned cellShift = 2; ///< cells are dwords until an access takes part of one
  uint32_t barriers = 0;
  std::array<uint32_t, 2 * maxWaves> arrived{};
  std::array<uint32_t, 2 * maxWaves> ordered{};
};

} // namespace swell::emulator
