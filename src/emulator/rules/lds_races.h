#pragma once

#include "emulator/simd.h"
#include "emulator/step.h"

#include <vector>

namespace swell::emulator {

/// What one instruction does to LDS.
struct LdsAccess {
  enum class Kind : uint8_t { Read, Write, Atomic, Fill }; ///< a fill is a load from memory into LDS

  LdsAccess(Kind kind, uint8_t size, uint32_t ticket) : kind(kind), size(size), ticket(ticket) {}

  Kind kind;
  uint8_t size;      ///< in bytes, at each address
  uint8_t count = 0; ///< of addresses
  bool hasCrossedBarrier = false;
  bool isDeferred = false; ///< a read that the cells do not know of yet
  uint32_t ticket;         ///< in the wave's vector queue for a fill, and else in its LDS queue
  std::array<uint32_t, maxLanes> addresses;

  std::span<const uint32_t> starts() const { return {addresses.data(), count}; }
};

/// A wave's accesses of one queue, oldest first.
class LdsAccessLog {
public:
  /// Those that no wait has proved complete.
  std::span<LdsAccess> inFlight() { return std::span(accesses).subspan(firstInFlight); }
  std::span<const LdsAccess> inFlight() const { return std::span(accesses).subspan(firstInFlight); }
  /// With those that have completed since `forgetCompleted`.
  std::span<LdsAccess> all() { return accesses; }

  LdsAccess& add(LdsAccess::Kind kind, uint8_t size, uint32_t ticket) {
    return accesses.emplace_back(kind, size, ticket);
  }
  void completeUpTo(uint32_t ticket);
  void forgetCompleted();

private:
  std::vector<LdsAccess> accesses;
  size_t firstInFlight = 0;
};

/// Finds accesses to LDS that nothing orders. An access is ordered before what other waves do only once its wave has
/// waited for it and then passed a barrier. The verdict does not depend on the order in which the waves run.
class LdsRaces {
public:
  /// Begins a work-group, and forgets the one before.
  void start(unsigned ldsBytes, unsigned waveCount);
  bool isWatching() const { return !cells.empty(); }

  /// `stored` is the new bytes, or null for a read. Call it before they are stored.
  void access(const Wave& wave, const Step& step, unsigned address, unsigned size, const uint8_t* stored);
  /// Likewise for a plain read or write by several lanes, each at an aligned address. This does the writing too.
  /// Both are for the fast handlers.
  SWELL_SIMD void readAll(const Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size);
  void writeAll(Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size, const Lanes* data);
  /// A wave reaches a barrier, with its LDS and vector operations complete up to these tickets.
  void arrive(unsigned wave, uint32_t ldsTicket, uint32_t vectorTicket);
  void completeBarrier();

private:
  using Kind = LdsAccess::Kind;
  using WaveSet = uint32_t;
  using PieceSet = uint64_t; ///< LDS falls into 64 pieces

  /// How the value has changed since the last barrier.
  enum class Changes : uint8_t { None, Once, Often };

  /// The waves that have changed some bytes since the last barrier, or still had an access in flight at it.
  struct Cell {
    WaveSet writers = 0;
    WaveSet updaters = 0; ///< by atomics
    WaveSet fillers = 0;
    Changes changes = Changes::None;
  };

  /// A wave's accesses that no barrier has ordered.
  struct InFlight {
    LdsAccessLog accesses;
    LdsAccessLog fills;
    bool hasArrived = false; ///< at the barrier, which later waits come too late for

    LdsAccessLog& logOf(Kind kind) { return kind == Kind::Fill ? fills : accesses; }
  };

  LdsAccess& addRecord(const Wave& wave, Kind kind, unsigned size);
  LdsAccess& noteAll(const Wave& wave, Kind kind, const Lanes& addresses, uint64_t lanes, unsigned size);
  PieceSet piecesOf(std::span<const uint32_t> starts, unsigned size) const;
  void markDeferredReads(unsigned wave);
  void expectChanges(PieceSet pieces);
  void readCells(const Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size);
  void rewrite(const Wave& wave, unsigned address, uint32_t value);
  template <typename Unit>
  void writeCells(Wave& wave, const Lanes& addresses, uint64_t lanes, unsigned size, const Lanes* data);
  void judge(const Wave& wave, Kind kind, unsigned address, unsigned size, const uint8_t* stored);
  void read(const Wave& wave, size_t index);
  void write(const Wave& wave, size_t index, bool differs, WaveSet Cell::* role);
  void update(const Wave& wave, size_t index);
  void checkFills(const Wave& wave, size_t index) const;
  void forbid(const Wave& wave, size_t index, WaveSet others, const char* what) const;
  [[noreturn]] void reportRace(size_t index, unsigned other, const char* what) const;
  void carryOver(LdsAccess& access, unsigned wave);
  void fitCellsTo(unsigned alignment);
  void clear();

  std::vector<Cell> cells;
  std::vector<WaveSet> readers; ///< of each cell, before they wrote
  unsigned ldsBytes = 0;
  unsigned cellShift = 2; ///< cells are dwords until an access takes part of one
  unsigned pieceShift = 2;
  PieceSet marked = 0;            ///< those with a cell that is not clear
  PieceSet changed = 0;           ///< those that more than reads have touched
  PieceSet deferred = 0;          ///< those that deferred reads may have touched
  std::vector<InFlight> inFlight; ///< for each wave
};

} // namespace swell::emulator
