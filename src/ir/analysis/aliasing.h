#pragma once

// The one description of a memory access that passes ask about, from the IR to the insertion of waits.

#include "ir/instruction.h"

namespace swell::ir {

/// Kinds of memory, as a bit set. A flat access touches all that it may.
namespace spaces {
constexpr uint8_t global = 1;
constexpr uint8_t lds = 2;
constexpr uint8_t scratch = 4;
constexpr uint8_t all = 7;
} // namespace spaces

uint8_t spacesOf(const MemoryAccess& access);

/// The bytes from `begin` up to `end`.
struct ByteRange {
  int32_t begin = INT32_MIN;
  int32_t end = INT32_MAX;

  /// Without bounds if the numbers are too large.
  static constexpr ByteRange of(int64_t begin, uint64_t size) {
    constexpr int64_t limit = 1 << 30;
    return begin > -limit && begin < limit && size < limit ? ByteRange{int32_t(begin), int32_t(begin + size)}
                                                           : ByteRange();
  }
  constexpr bool overlaps(ByteRange other) const { return begin < other.end && other.begin < end; }
  constexpr ByteRange hull(ByteRange other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }
  constexpr bool operator==(const ByteRange&) const = default;
};

/// What an access may touch, and how. The default is the worst case.
struct Footprint {
  static constexpr uint32_t unknownBase = UINT32_MAX;

  uint8_t spaces = spaces::all; ///< none for a load of memory that nothing writes
  bool writes = true;
  bool isOrdered = false;       ///< volatile or atomic
  bool alsoReadsGlobal = false; ///< a load to LDS; all else here describes the LDS that it writes
  bool isUnclobbered = false;   ///< a load that no write can precede, so that it may start at any time
  uint8_t object = 0;           ///< see `MemoryAccess::object`
  AliasScopes scopes;
  uint32_t base = unknownBase; ///< names the address that `offsets` count from, within one round of any loop
  ByteRange offsets;
  ByteRange addresses; ///< in LDS: the bounds for all lanes, in every round

  /// The same kind of access, to any bytes of its object.
  Footprint anywhere() const { return {spaces, writes, isOrdered, alsoReadsGlobal, isUnclobbered, object, scopes}; }
  /// A footprint that covers both.
  Footprint hull(const Footprint& other) const;
  constexpr bool operator==(const Footprint&) const = default;
};

inline constexpr Footprint anyMemory;
inline constexpr Footprint invariantMemory{.spaces = 0, .writes = false};
inline constexpr Footprint scratchMemory{.spaces = spaces::scratch};

/// The footprint of an access to the `access.bytes` bytes at `base + offset`. Without a base, the size does not count.
Footprint footprintOf(const MemoryAccess& access, bool writes, Value base = {}, int64_t offset = 0);

/// Whether the order of two accesses by one work-item may matter. With `acrossRounds`, a back edge may lie between
/// them.
bool mayConflict(const Footprint& first, const Footprint& second, bool acrossRounds = false);

} // namespace swell::ir
