// Virtual memory management: addresses and memory are obtained apart, and then joined. Each mapping that has been given
// access is a region of its own, on the bytes of its memory.

#include "runtime/stand_in/runtime.h"
#include "support/error.h"

#include <llvm/Support/MathExtras.h>

namespace swell::runtime {

namespace {

constexpr size_t granularity = 4096;

/// Gives its bytes back when its last handle and its last mapping have gone.
struct PhysicalMemory {
  PhysicalMemory(Runtime& runtime, size_t size)
      : runtime(runtime), size(size), number(++runtime.allocationCount),
        bytes(static_cast<uint8_t*>(std::calloc(size, 1)), std::free) {
    require(bool(bytes), Result::OutOfMemory);
    runtime.allocatedBytes += size;
  }
  PhysicalMemory(const PhysicalMemory&) = delete;
  ~PhysicalMemory() { runtime.allocatedBytes -= size; }

  Runtime& runtime;
  const size_t size;
  const uint64_t number;
  const std::unique_ptr<uint8_t, decltype(&std::free)> bytes;
};

struct Mapping {
  std::shared_ptr<PhysicalMemory> memory;
  std::span<uint8_t> bytes;
  Access access = Access::None;
};

using Mappings = std::map<uint64_t, Mapping>;

struct AddressSpace {
  std::map<uint64_t, size_t> reservations;
  Mappings mappings;
  std::multimap<const void*, std::shared_ptr<PhysicalMemory>> handles; ///< once for each release that is due
};

/// Like the runtime, it lasts as long as the process.
AddressSpace& space() {
  static auto* instance = new AddressSpace;
  return *instance;
}

bool isWholePages(uint64_t size) {
  return size && size % granularity == 0;
}

/// The mappings that make up a range exactly.
std::ranges::subrange<Mappings::iterator> mappingsOf(const void* pointer, size_t size) {
  auto start = std::bit_cast<uint64_t>(pointer);
  auto first = space().mappings.find(start);
  auto last = first;
  size_t covered = 0;
  for (; covered < size && last != space().mappings.end() && last->first == start + covered; ++last)
    covered += last->second.bytes.size();
  require(size && covered == size);
  return {first, last};
}

Mapping& mappingAt(const void* pointer) {
  auto address = std::bit_cast<uint64_t>(pointer);
  auto next = space().mappings.upper_bound(address);
  require(next != space().mappings.begin());
  auto& [start, mapping] = *std::prev(next);
  require(address - start < mapping.bytes.size());
  return mapping;
}

bool overlapsMapping(uint64_t start, size_t size) {
  auto next = space().mappings.lower_bound(start + size);
  return next != space().mappings.begin() && std::prev(next)->first + std::prev(next)->second.bytes.size() > start;
}

void setAccess(emulator::Memory& memory, uint64_t address, Mapping& mapping, Access access) {
  if (mapping.access != Access::None)
    memory.unmap(address);
  mapping.access = access;
  if (access != Access::None)
    memory.share(address, mapping.bytes, concat("allocation ", mapping.memory->number, " (hipMemCreate)")).writable =
        access == Access::ReadWrite;
}

} // namespace

SWELL_HIP Result hipMemGetAllocationGranularity(size_t* result) {
  return call([&](Runtime&) { at(result) = granularity; });
}

/// The address that the program may suggest is only a hint.
SWELL_HIP Result hipMemAddressReserve(void** pointer, size_t size, size_t alignment) {
  return call([&](Runtime&) {
    constexpr emulator::AddressRange range = Runtime::reservableAddresses;
    require(pointer && isWholePages(size) && (!alignment || std::has_single_bit(alignment)));
    uint64_t step = std::clamp<uint64_t>(alignment, range.spacing, range.end);
    uint64_t address = llvm::alignTo(range.first, step);
    for (auto [start, taken] : space().reservations)
      if (start < address || start - address <= size)
        address = std::max(address, llvm::alignTo(start + taken + 1, step));
    require(address < range.end && size <= range.end - address, Result::OutOfMemory);
    space().reservations[address] = size;
    *pointer = std::bit_cast<void*>(address);
  });
}

SWELL_HIP Result hipMemAddressFree(void* pointer, size_t size) {
  return call([&](Runtime&) {
    auto found = space().reservations.find(std::bit_cast<uint64_t>(pointer));
    require(found != space().reservations.end() && found->second == size && !overlapsMapping(found->first, size));
    space().reservations.erase(found);
  });
}

SWELL_HIP Result hipMemCreate(const void** handle, size_t size, const void* properties) {
  return call([&](Runtime& runtime) {
    require(handle && properties && isWholePages(size));
    require(size <= Runtime::memoryBytes - runtime.allocatedBytes, Result::OutOfMemory);
    auto memory = std::make_shared<PhysicalMemory>(runtime, size);
    *handle = space().handles.emplace(memory.get(), memory)->first;
  });
}

SWELL_HIP Result hipMemRetainAllocationHandle(const void** handle, void* pointer) {
  return call([&](Runtime&) {
    require(handle);
    const std::shared_ptr<PhysicalMemory>& memory = mappingAt(pointer).memory;
    *handle = space().handles.emplace(memory.get(), memory)->first;
  });
}

SWELL_HIP Result hipMemRelease(const void* handle) {
  return call([&](Runtime&) {
    auto found = space().handles.find(handle);
    require(found != space().handles.end());
    space().handles.erase(found);
  });
}

SWELL_HIP Result hipMemMap(void* pointer, size_t size, size_t offset, const void* handle) {
  return call([&](Runtime&) {
    auto address = std::bit_cast<uint64_t>(pointer);
    auto owner = space().handles.find(handle);
    auto next = space().reservations.upper_bound(address);
    require(owner != space().handles.end() && next != space().reservations.begin());
    auto [start, reserved] = *std::prev(next);
    const std::shared_ptr<PhysicalMemory>& memory = owner->second;
    require(isWholePages(address) && isWholePages(size) && !offset && size <= memory->size &&
            address - start + size <= reserved && !overlapsMapping(address, size));
    space().mappings[address] = {memory, {memory->bytes.get(), size}};
  });
}

SWELL_HIP Result hipMemUnmap(void* pointer, size_t size) {
  return call([&](Runtime& runtime) {
    auto mappings = mappingsOf(pointer, size);
    for (const auto& [address, mapping] : mappings)
      if (mapping.access != Access::None)
        runtime.device.memory.free(address);
    space().mappings.erase(mappings.begin(), mappings.end());
  });
}

SWELL_HIP Result hipMemSetAccess(void* pointer, size_t size, const AccessDescription* descriptions, size_t count) {
  return call([&](Runtime& runtime) {
    require(descriptions && count);
    for (const AccessDescription& description : std::span(descriptions, count)) {
      require(description.location[1] == 0, Result::InvalidDevice);
      for (auto& [address, mapping] : mappingsOf(pointer, size))
        setAccess(runtime.device.memory, address, mapping, description.flags);
    }
  });
}

SWELL_HIP Result hipMemGetAccess(uint64_t* flags, const void*, void* pointer) {
  return call([&](Runtime&) { at(flags) = uint64_t(mappingAt(pointer).access); });
}

} // namespace swell::runtime
