#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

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

/// Who last wrote a byte. The values between these stand for the latest dispatches.
namespace tag {
constexpr uint8_t unwritten = 0;
constexpr uint8_t earlier = UINT8_MAX - 1; ///< the host, or a dispatch long ago
constexpr uint8_t atomic = UINT8_MAX;      ///< of any dispatch
} // namespace tag

/// A contiguous piece of device memory.
struct Region {
  uint64_t address = 0;
  std::string name; ///< for reports; empty for a page that was filled lazily
  bool writable = true;
  /// Its contents mean nothing until they are written, and the host writes only through `Memory`.
  bool startsUnwritten = false;
  std::atomic<bool> hasRecentTags = false;
  std::span<uint8_t> bytes;
  std::span<uint8_t> tags; ///< for each byte
  std::unique_ptr<uint8_t, decltype(&std::free)> storage{nullptr, std::free};

  bool contains(uint64_t start, uint64_t size) const {
    return start - address < bytes.size() && size <= bytes.size() - (start - address);
  }
  /// Call it before a kernel's store sets tags.
  void noteStore() {
    if (!hasRecentTags.load(std::memory_order_relaxed))
      hasRecentTags = true;
  }
};

/// The addresses that `Memory::reserve` hands out.
struct AddressRange {
  uint64_t first = layout::firstAllocation;
  uint64_t end = layout::sharedAperture;
  /// Regions lie so far apart that an index that overflows 32 bits still misses the next one.
  uint64_t spacing = uint64_t(1) << 33;
};

/// Global memory: regions with gaps between them, where the gaps either fault or are filled on demand.
/// The threads of a dispatch may find and add regions at once.
class Memory {
public:
  /// Gives the first contents of the aligned page at `address`.
  using Filler = std::function<void(uint64_t address, std::span<uint8_t> page)>;
  static constexpr uint64_t pageSize = 256;

  explicit Memory(AddressRange range = {}) : range(range), nextFree(range.first) {}

  /// A zeroed region far from all others. Its address depends only on the allocations before it.
  Region& allocate(uint64_t size, std::string name);
  /// An unused range of addresses, for `map`.
  uint64_t reserve(uint64_t size);
  /// A zeroed region at an address of the caller's choice, which no other region or filled page overlaps.
  Region& map(uint64_t address, uint64_t size, std::string name);
  /// Likewise for the host's own bytes, which kernels then access in place.
  Region& share(uint64_t address, std::span<uint8_t> bytes, std::string name);
  /// Removes the region that starts at `address`, between dispatches. Reports go on to name one that was freed.
  void unmap(uint64_t address);
  void free(uint64_t address);
  /// Makes every address valid: the pages that no region touches get their contents from `filler`.
  void fillLazily(Filler filler);
  bool isFilledLazily() const { return bool(filler); }

  /// The region that holds `address`, or null.
  Region* find(uint64_t address);
  /// The host's accesses: they ignore `writable`, do not count as stores, and fail outside the regions.
  void read(uint64_t address, std::span<uint8_t> bytes);
  void write(uint64_t address, std::span<const uint8_t> bytes);

  /// Changes the tag that kernels' stores leave, to one that no byte has.
  void beginDispatch();
  uint8_t dispatchTag() const { return currentTag; }

  /// Calls `visit` for each run of bytes that kernels stored, by rising address. Runs end where regions and pages do.
  void forEachStored(const std::function<void(uint64_t address, std::span<const uint8_t> bytes)>& visit) const;
  /// Where `address` lies, as in "4 bytes past the end of argument 0".
  std::string describe(uint64_t address) const;

private:
  struct Freed {
    uint64_t address;
    uint64_t size;
    std::string name;
  };

  Region& insert(uint64_t address, uint64_t size, uint8_t* hostBytes, std::string name);
  Region* fillPage(uint64_t address);

  mutable std::mutex mutex;
  AddressRange range;
  uint64_t nextFree;
  std::map<uint64_t, Region> regions;
  std::unordered_map<uint64_t, Region> pages;
  std::deque<Freed> freed; ///< the latest first
  Filler filler;
  uint8_t currentTag = tag::unwritten;
};

} // namespace swell::emulator
