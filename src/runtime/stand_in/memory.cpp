// Allocations, and what a pointer is.

#include "runtime/stand_in/runtime.h"
#include "support/error.h"

#include <llvm/Support/MathExtras.h>

namespace swell::runtime {

namespace {

using Kind = Allocation::Kind;

constexpr size_t hostAlignment = 4096;
constexpr size_t pitchAlignment = 256;

uint64_t addressOf(const void* pointer) {
  return std::bit_cast<uint64_t>(pointer);
}

Result allocateFor(std::string_view function, void** pointer, size_t size, Kind kind, unsigned flags = 0) {
  return call([&](Runtime& runtime) {
    at(pointer) = nullptr;
    if (size)
      *pointer = allocate(runtime, size, kind, flags, function);
  });
}

void release(Runtime& runtime, void* pointer) {
  auto found = runtime.allocations.find(addressOf(pointer));
  if (!pointer)
    return;
  if (found == runtime.allocations.end() || found->second.kind == Kind::Registered)
    fail("cannot free ", Hex{addressOf(pointer)}, ": it is ", runtime.device.memory.describe(addressOf(pointer)));
  runtime.device.memory.free(found->first);
  runtime.allocatedBytes -= found->second.size;
  if (found->second.kind != Kind::Device)
    std::free(pointer);
  runtime.allocations.erase(found);
}

/// The allocation or the segment of a module that holds a pointer, if one does.
std::optional<std::pair<uint64_t, Allocation>> findOwner(Runtime& runtime, const void* pointer) {
  const emulator::Region* region = runtime.device.memory.find(addressOf(pointer));
  if (!region)
    return std::nullopt;
  auto found = runtime.allocations.find(region->address);
  return {{region->address,
           found != runtime.allocations.end() ? found->second : Allocation{Kind::Device, region->bytes.size()}}};
}

std::pair<uint64_t, Allocation> ownerOf(Runtime& runtime, const void* pointer) {
  if (auto owner = findOwner(runtime, pointer))
    return *owner;
  throw Result::InvalidValue;
}

/// `hipMemoryType`, whose values changed with version 6.
int memoryTypeOf(Kind kind) {
  if (majorVersion() < 6)
    return kind == Kind::Device;
  return kind == Kind::Device ? 2 : kind == Kind::Managed ? 3 : 1;
}

/// Pools keep nothing, so all are the same.
void* thePool() {
  static char pool;
  return &pool;
}

} // namespace

void* allocate(Runtime& runtime, size_t size, Kind kind, unsigned flags, std::string_view function) {
  require(size <= Runtime::memoryBytes - runtime.allocatedBytes, Result::OutOfMemory);
  std::string name = concat("allocation ", ++runtime.allocationCount, " (", function, ')');
  uint64_t address = 0;
  try {
    if (kind == Kind::Device) {
      emulator::Region& region = runtime.device.memory.allocate(size, name);
      region.startsUnwritten = true;
      address = region.address;
    } else {
      // With a byte to spare, an access just past the end cannot land in the next allocation.
      auto* bytes = static_cast<uint8_t*>(std::aligned_alloc(hostAlignment, llvm::alignTo(size + 1, hostAlignment)));
      require(bytes, Result::OutOfMemory);
      address = runtime.device.memory.share(addressOf(bytes), {bytes, size}, name).address;
    }
  } catch (const Error&) {
    throw Result::OutOfMemory;
  }
  runtime.allocatedBytes += size;
  runtime.allocations[address] = {kind, size, flags};
  return std::bit_cast<void*>(address);
}

SWELL_HIP Result hipMalloc(void** pointer, size_t size) {
  return allocateFor("hipMalloc", pointer, size, Kind::Device);
}
SWELL_HIP_ALIAS(hipExtMallocWithFlags, hipMalloc);

SWELL_HIP Result hipMallocManaged(void** pointer, size_t size, unsigned flags) {
  return allocateFor("hipMallocManaged", pointer, size, Kind::Managed, flags);
}

SWELL_HIP Result hipHostMalloc(void** pointer, size_t size, unsigned flags) {
  return allocateFor("hipHostMalloc", pointer, size, Kind::Pinned, flags);
}
SWELL_HIP_ALIAS(hipHostAlloc, hipHostMalloc);
SWELL_HIP_ALIAS(hipExtHostAlloc, hipHostMalloc);

SWELL_HIP Result hipMallocHost(void** pointer, size_t size) {
  return hipHostMalloc(pointer, size, 0);
}
SWELL_HIP_ALIAS(hipMemAllocHost, hipMallocHost);

SWELL_HIP Result hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  if (!pitch)
    return lastError() = Result::InvalidValue;
  *pitch = llvm::alignTo(std::min(width, Runtime::memoryBytes + 1), pitchAlignment);
  return allocateFor("hipMallocPitch", pointer, llvm::SaturatingMultiply(*pitch, height), Kind::Device);
}
SWELL_HIP_ALIAS(hipMemAllocPitch, hipMallocPitch);

SWELL_HIP Result hipMalloc3D(PitchedPointer* pitched, Extent extent) {
  if (!pitched)
    return lastError() = Result::InvalidValue;
  *pitched = {.xsize = extent.x, .ysize = extent.y};
  return hipMallocPitch(&pitched->ptr, &pitched->pitch, extent.x, llvm::SaturatingMultiply(extent.y, extent.z));
}

SWELL_HIP Result hipFree(void* pointer) {
  return call([&](Runtime& runtime) { release(runtime, pointer); });
}
SWELL_HIP_ALIAS(hipHostFree, hipFree);
SWELL_HIP_ALIAS(hipFreeHost, hipFree);

/// In a capture, the memory is allocated once, and freeing it is left to the end of the process.
SWELL_HIP Result hipMallocAsync(void** pointer, size_t size) {
  return allocateFor("hipMallocAsync", pointer, size, Kind::Device);
}
SWELL_HIP_ALIAS(hipMallocFromPoolAsync, hipMallocAsync);

SWELL_HIP Result hipFreeAsync(void* pointer, Stream* stream) {
  return call([&](Runtime& runtime) {
    if (!findStream(runtime, stream).capture.graph)
      release(runtime, pointer);
  });
}

SWELL_HIP Result hipDeviceGetDefaultMemPool(void** pool) {
  return call([&](Runtime&) { at(pool) = thePool(); });
}
SWELL_HIP_ALIAS(hipDeviceGetMemPool, hipDeviceGetDefaultMemPool);
SWELL_HIP_ALIAS(hipMemPoolCreate, hipDeviceGetDefaultMemPool);

SWELL_HIP Result hipMemPoolTrimTo(void* pool) {
  return call([&](Runtime&) { require(pool == thePool()); });
}
SWELL_HIP_ALIAS(hipMemPoolSetAttribute, hipMemPoolTrimTo);
SWELL_HIP_ALIAS(hipMemPoolSetAccess, hipMemPoolTrimTo);
SWELL_HIP_ALIAS(hipMemPoolDestroy, hipMemPoolTrimTo);

SWELL_HIP Result hipHostRegister(void* pointer, size_t size, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(pointer && size);
    try {
      std::string name = concat("allocation ", ++runtime.allocationCount, " (hipHostRegister)");
      runtime.device.memory.share(addressOf(pointer), {static_cast<uint8_t*>(pointer), size}, name);
    } catch (const Error&) {
      throw Result::HostMemoryAlreadyRegistered;
    }
    runtime.allocations[addressOf(pointer)] = {Kind::Registered, size, flags};
  });
}

SWELL_HIP Result hipHostUnregister(void* pointer) {
  return call([&](Runtime& runtime) {
    auto found = runtime.allocations.find(addressOf(pointer));
    require(found != runtime.allocations.end() && found->second.kind == Kind::Registered,
            Result::HostMemoryNotRegistered);
    runtime.device.memory.free(found->first);
    runtime.allocations.erase(found);
  });
}

SWELL_HIP Result hipHostGetDevicePointer(void** devicePointer, void* hostPointer) {
  return call([&](Runtime& runtime) {
    require(ownerOf(runtime, hostPointer).second.kind != Kind::Device);
    at(devicePointer) = hostPointer;
  });
}

SWELL_HIP Result hipHostGetFlags(unsigned* flags, void* pointer) {
  return call([&](Runtime& runtime) { at(flags) = ownerOf(runtime, pointer).second.flags; });
}

/// Memory never moves, so advice changes nothing.
SWELL_HIP Result hipMemAdvise(const void* pointer) {
  return call([&](Runtime& runtime) { ownerOf(runtime, pointer); });
}
SWELL_HIP_ALIAS(hipMemAdvise_v2, hipMemAdvise);
SWELL_HIP_ALIAS(hipMemPrefetchAsync, hipMemAdvise);
SWELL_HIP_ALIAS(hipMemPrefetchAsync_v2, hipMemAdvise);

SWELL_HIP Result hipStreamAttachMemAsync(Stream*, const void* pointer) {
  return hipMemAdvise(pointer);
}

SWELL_HIP Result hipMemGetInfo(size_t* free, size_t* total) {
  return call([&](Runtime& runtime) {
    if (free)
      *free = Runtime::memoryBytes - runtime.allocatedBytes;
    if (total)
      *total = Runtime::memoryBytes;
  });
}

SWELL_HIP Result hipMemGetAddressRange(void** base, size_t* size, void* pointer) {
  return call([&](Runtime& runtime) {
    auto [address, allocation] = ownerOf(runtime, pointer);
    if (base)
      *base = std::bit_cast<void*>(address);
    if (size)
      *size = allocation.size;
  });
}

SWELL_HIP Result hipMemPtrGetInfo(void* pointer, size_t* size) {
  return hipMemGetAddressRange(nullptr, size, pointer);
}

SWELL_HIP Result hipPointerGetAttributes(PointerAttributes* attributes, void* pointer) {
  return call([&](Runtime& runtime) {
    constexpr int noDevice = -2;
    at(attributes) = {.device = noDevice};
    // From version 6, memory that HIP does not know is no error.
    if (majorVersion() >= 6 && !findOwner(runtime, pointer))
      return;
    Allocation allocation = ownerOf(runtime, pointer).second;
    *attributes = {.type = memoryTypeOf(allocation.kind),
                   .devicePointer = pointer,
                   .hostPointer = allocation.kind == Kind::Device ? nullptr : pointer,
                   .isManaged = allocation.kind == Kind::Managed,
                   .allocationFlags = allocation.flags};
  });
}

SWELL_HIP Result hipPointerGetAttribute(void* value, int attribute, void* pointer) {
  enum { MemoryType = 2, DevicePointer, HostPointer, IsManaged = 8, DeviceOrdinal, RangeStart = 11, RangeSize };
  return call([&](Runtime& runtime) {
    auto give = [&]<typename Value>(Value result) { at(static_cast<Value*>(value)) = result; };
    auto [address, allocation] = ownerOf(runtime, pointer);
    switch (attribute) {
    case MemoryType:
      return give(memoryTypeOf(allocation.kind));
    case HostPointer:
      require(allocation.kind != Kind::Device);
      return give(pointer);
    case DevicePointer:
      return give(pointer);
    case IsManaged:
      return give(int(allocation.kind == Kind::Managed));
    case DeviceOrdinal:
      return give(0);
    case RangeStart:
      return give(address);
    case RangeSize:
      return give(uint32_t(allocation.size));
    default:
      throw Result::NotSupported;
    }
  });
}

} // namespace swell::runtime
