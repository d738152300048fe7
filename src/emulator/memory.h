#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace swell::emulator {

/// Where the emulated device keeps things in its 64-bit address space.
namespace layout {
constexpr uint64_t sharedAperture = 0x0001'0000'0000'0000;  ///< the flat address of LDS byte 0
constexpr uint64_t privateAperture = 0x0002'0000'0000'0000; ///< the flat address of private byte 0
constexpr uint64_t scratchBacking = 0x7d00'0000'0000;       ///< the waves' scratch lies in the 2^40 bytes from here
constexpr uint64_t firstAllocation = 0x7e00'0000'0000;      ///< code, buffers and what the runtime owns
/// The queue's scratch starts just below a 4 GiB boundary, so that a lost carry shows.
constexpr uint64_t queueScratch = scratchBacking + 0xffff'ff00;
constexpr uint64_t hiddenPrivateBase = queueScratch - 0x1000; ///< what FLAT_SCRATCH counts from on gfx7 and gfx8
} // namespace layout

/// A contiguous piece of device memory.
struct Region {
  uint64_t address = 0;
  std::string name; ///< for reports; empty for a page that was filled lazily
  bool writable = true;
  std::vector<uint8_t> bytes;
  std::vector<uint8_t> stored; ///< for each byte, the tag of the last dispatch that stored it, or 0; may be empty

  bool contains(uint64_t start, uint64_t size) const {
    return start - address < bytes.size() && size <= bytes.size() - (start - address);
  }
};

/// Global memory: regions with gaps between them, where the gaps either fault or are filled on demand.
class Memory {
public:
  /// Gives the first contents of the aligned page at `address`.
  using Filler = std::function<void(uint64_t address, std::span<uint8_t> page)>;
  static constexpr uint64_t pageSize = 256;
  static constexpr uint8_t atomicTag = UINT8_MAX; ///< in `Region::stored`, whatever the dispatch

  /// A zeroed region far from all others. Its address depends only on the allocations before it.
  Region& allocate(uint64_t size, std::string name);
  /// An unused range of addresses, for `map`.
  uint64_t reserve(uint64_t size);
  /// A zeroed region at an address of the caller's choice, which no other region or filled page overlaps.
  Region& map(uint64_t address, uint64_t size, std::string name);
  /// Makes every address valid: the pages that no region touches get their contents from `filler`.
  void fillLazily(Filler filler);

  /// The region that holds `address`, or null.
  Region* find(uint64_t address);
  /// The host's accesses: they ignore `writable`, do not count as stores, and fail outside the regions.
  void read(uint64_t address, std::span<uint8_t> bytes);
  void write(uint64_t address, std::span<const uint8_t> bytes);

  /// Changes the tag that kernels' stores leave in `Region::stored`.
  void beginDispatch() { tag = tag % (atomicTag - 1) + 1; }
  uint8_t dispatchTag() const { return tag; }

  /// Calls `visit` for each run of bytes that kernels stored, by rising address. Runs end where regions and pages do.
  void forEachStored(const std::function<void(uint64_t address, std::span<const uint8_t> bytes)>& visit) const;
  /// Where `address` lies, as in "4 bytes past the end of argument 0".
  std::string describe(uint64_t address) const;

private:
  Region* fillPage(uint64_t address);

  std::map<uint64_t, Region> regions;
  std::unordered_map<uint64_t, Region> pages;
  Filler filler;
  uint8_t tag = 0;
  uint64_t nextFree = layout::firstAllocation;
};

} // namespace swell::emulator
