// Copies and fills. The pointers say which side each end is on, so the direction that a call names is not needed.

#include "runtime/stand_in/runtime.h"
#include "support/error.h"

#include <cstring>

namespace swell::runtime {

namespace {

namespace tag = emulator::tag;

/// Some bytes of the host or of the device.
struct Place {
  uint8_t* bytes;
  size_t size;
  uint8_t* tags = nullptr; ///< where the device knows which have been written
};

/// The first piece of a range. Only mappings of virtual memory lie side by side, and make several.
Place placeOf(Runtime& runtime, const void* pointer, size_t size) {
  auto address = std::bit_cast<uint64_t>(pointer);
  emulator::Memory& memory = runtime.device.memory;
  require(pointer);
  if (address < Runtime::addresses.first || address >= Runtime::addresses.end)
    return {std::bit_cast<uint8_t*>(address), size};
  emulator::Region* region = memory.find(address);
  size_t offset = region ? address - region->address : 0;
  size_t piece = region ? std::min(size, region->bytes.size() - offset) : 0;
  if (!region || (piece < size && !memory.find(address + piece)))
    fail("a copy or a fill of ", size, " bytes starts at ", Hex{address}, ", ", memory.describe(address));
  return {&region->bytes[offset], piece, region->startsUnwritten ? &region->tags[offset] : nullptr};
}

void copy(Runtime& runtime, void* to, const void* from, size_t size) {
  for (size_t done = 0; done < size;) {
    Place target = placeOf(runtime, static_cast<uint8_t*>(to) + done, size - done);
    Place source = placeOf(runtime, static_cast<const uint8_t*>(from) + done, size - done);
    size_t piece = std::min(target.size, source.size);
    std::memmove(target.bytes, source.bytes, piece);
    if (target.tags && source.tags) {
      std::memmove(target.tags, source.tags, piece);
      runtime.device.memory.find(std::bit_cast<uint64_t>(to))->noteStore();
    } else if (target.tags) {
      std::memset(target.tags, tag::earlier, piece);
    }
    done += piece;
  }
}

void fill(Runtime& runtime, void* to, unsigned value, unsigned elementSize, size_t count) {
  for (size_t done = 0, size = count * elementSize; done < size;) {
    Place target = placeOf(runtime, static_cast<uint8_t*>(to) + done, size - done);
    if (elementSize == 1)
      std::memset(target.bytes, int(value), target.size);
    else
      for (size_t index = 0; index < target.size; ++index)
        target.bytes[index] = uint8_t(value >> 8 * ((done + index) & (elementSize - 1)));
    if (target.tags)
      std::memset(target.tags, tag::earlier, target.size);
    done += target.size;
  }
}

uint8_t* rowOf(const PitchedPointer& pitched, Extent start, size_t y, size_t z) {
  return static_cast<uint8_t*>(pitched.ptr) + ((start.z + z) * pitched.ysize + start.y + y) * pitched.pitch + start.x;
}

Result submitCopy(void* to, const void* from, size_t size, Stream* stream) {
  return call([&](Runtime& runtime) { submit(runtime, stream, copyOf(runtime, to, from, size)); });
}

Result submitFill(const FillParameters& parameters, Stream* stream) {
  return call([&](Runtime& runtime) { submit(runtime, stream, fillOf(runtime, parameters)); });
}

template <typename Element>
Result submitFill(void* to, Element value, size_t count, Stream* stream = nullptr) {
  return submitFill({.dst = to, .elementSize = sizeof value, .height = 1, .value = value, .width = count}, stream);
}

uint8_t* partOfVariable(Runtime& runtime, const void* symbol, size_t size, size_t offset) {
  auto [address, bytes] = findVariable(runtime, symbol);
  require(offset <= bytes && size <= bytes - offset);
  return address + offset;
}

} // namespace

Operation copyOf(Runtime& runtime, void* to, const void* from, size_t size) {
  return {Operation::Kind::Copy, [=, &runtime] { copy(runtime, to, from, size); }};
}

Operation copyOf(Runtime& runtime, const CopyParameters& given) {
  if (given.srcArray || given.dstArray)
    return copyOf(runtime, withoutArrays(runtime, given));
  require(given.extent.x <= std::min(given.srcPtr.pitch, given.dstPtr.pitch), Result::InvalidPitchValue);
  return {Operation::Kind::Copy, [given, &runtime] {
            for (size_t z = 0; z < given.extent.z; ++z)
              for (size_t y = 0; y < given.extent.y; ++y)
                copy(runtime, rowOf(given.dstPtr, given.dstPos, y, z), rowOf(given.srcPtr, given.srcPos, y, z),
                     given.extent.x);
          }};
}

Operation fillOf(Runtime& runtime, const FillParameters& given) {
  require(given.elementSize == 1 || given.elementSize == 2 || given.elementSize == 4);
  require(given.width <= Runtime::memoryBytes);
  return {Operation::Kind::Fill, [given, &runtime] {
            for (size_t y = 0; y < given.height; ++y)
              fill(runtime, static_cast<uint8_t*>(given.dst) + y * given.pitch, given.value, given.elementSize,
                   given.width);
          }};
}

SWELL_HIP Result hipMemcpy(void* to, const void* from, size_t size) {
  return submitCopy(to, from, size, nullptr);
}
SWELL_HIP_ALIAS(hipMemcpyHtoD, hipMemcpy);
SWELL_HIP_ALIAS(hipMemcpyDtoH, hipMemcpy);
SWELL_HIP_ALIAS(hipMemcpyDtoD, hipMemcpy);

SWELL_HIP Result hipMemcpyAsync(void* to, const void* from, size_t size, CopyKind, Stream* stream) {
  return submitCopy(to, from, size, stream);
}
SWELL_HIP_ALIAS(hipMemcpyWithStream, hipMemcpyAsync);

SWELL_HIP Result hipMemcpyHtoDAsync(void* to, const void* from, size_t size, Stream* stream) {
  return submitCopy(to, from, size, stream);
}
SWELL_HIP_ALIAS(hipMemcpyDtoHAsync, hipMemcpyHtoDAsync);
SWELL_HIP_ALIAS(hipMemcpyDtoDAsync, hipMemcpyHtoDAsync);

SWELL_HIP Result hipMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice, size_t size,
                                    Stream* stream) {
  return toDevice || fromDevice ? lastError() = Result::InvalidDevice : submitCopy(to, from, size, stream);
}

SWELL_HIP Result hipMemcpyPeer(void* to, int toDevice, const void* from, int fromDevice, size_t size) {
  return hipMemcpyPeerAsync(to, toDevice, from, fromDevice, size, nullptr);
}

SWELL_HIP Result hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset, CopyKind,
                                        Stream* stream) {
  return call([&](Runtime& runtime) {
    submit(runtime, stream, copyOf(runtime, partOfVariable(runtime, symbol, size, offset), from, size));
  });
}

SWELL_HIP Result hipMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, CopyKind kind) {
  return hipMemcpyToSymbolAsync(symbol, from, size, offset, kind, nullptr);
}

SWELL_HIP Result hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, CopyKind,
                                          Stream* stream) {
  return call([&](Runtime& runtime) {
    submit(runtime, stream, copyOf(runtime, to, partOfVariable(runtime, symbol, size, offset), size));
  });
}

SWELL_HIP Result hipMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, CopyKind kind) {
  return hipMemcpyFromSymbolAsync(to, symbol, size, offset, kind, nullptr);
}

SWELL_HIP Result hipMemcpy3DAsync(const CopyParameters* parameters, Stream* stream) {
  return call([&](Runtime& runtime) { submit(runtime, stream, copyOf(runtime, at(parameters))); });
}

SWELL_HIP Result hipMemcpy3D(const CopyParameters* parameters) {
  return hipMemcpy3DAsync(parameters, nullptr);
}

SWELL_HIP Result hipMemcpy2DAsync(void* to, size_t toPitch, void* from, size_t fromPitch, size_t width, size_t height,
                                  CopyKind, Stream* stream) {
  CopyParameters parameters{.srcPtr = {from, fromPitch}, .dstPtr = {to, toPitch}, .extent = {width, height, 1}};
  return hipMemcpy3DAsync(&parameters, stream);
}

SWELL_HIP Result hipMemcpy2D(void* to, size_t toPitch, void* from, size_t fromPitch, size_t width, size_t height,
                             CopyKind kind) {
  return hipMemcpy2DAsync(to, toPitch, from, fromPitch, width, height, kind, nullptr);
}

SWELL_HIP Result hipMemset(void* to, int value, size_t count) {
  return submitFill(to, uint8_t(value), count);
}
SWELL_HIP_ALIAS(hipMemsetD8, hipMemset);

SWELL_HIP Result hipMemsetAsync(void* to, int value, size_t count, Stream* stream) {
  return submitFill(to, uint8_t(value), count, stream);
}
SWELL_HIP_ALIAS(hipMemsetD8Async, hipMemsetAsync);

SWELL_HIP Result hipMemsetD16(void* to, uint16_t value, size_t count) {
  return submitFill(to, value, count);
}

SWELL_HIP Result hipMemsetD16Async(void* to, uint16_t value, size_t count, Stream* stream) {
  return submitFill(to, value, count, stream);
}

SWELL_HIP Result hipMemsetD32(void* to, uint32_t value, size_t count) {
  return submitFill(to, value, count);
}

SWELL_HIP Result hipMemsetD32Async(void* to, uint32_t value, size_t count, Stream* stream) {
  return submitFill(to, value, count, stream);
}

SWELL_HIP Result hipMemset2DAsync(void* to, size_t pitch, unsigned value, size_t width, size_t height, Stream* stream) {
  return submitFill({to, 1, height, pitch, value, width}, stream);
}

SWELL_HIP Result hipMemset2D(void* to, size_t pitch, unsigned value, size_t width, size_t height) {
  return hipMemset2DAsync(to, pitch, value, width, height, nullptr);
}

SWELL_HIP Result hipMemset3DAsync(PitchedPointer to, unsigned value, Extent extent, Stream* stream) {
  Result result = Result::Success;
  for (size_t z = 0; z < extent.z && result == Result::Success; ++z)
    result = hipMemset2DAsync(rowOf(to, {}, 0, z), to.pitch, value, extent.x, extent.y, stream);
  return result;
}

SWELL_HIP Result hipMemset3D(PitchedPointer to, unsigned value, Extent extent) {
  return hipMemset3DAsync(to, value, extent, nullptr);
}

// With a default stream for each thread, programs call these.
SWELL_HIP_ALIAS(hipMemcpy_spt, hipMemcpy);
SWELL_HIP_ALIAS(hipMemcpyAsync_spt, hipMemcpyAsync);
SWELL_HIP_ALIAS(hipMemcpyToSymbol_spt, hipMemcpyToSymbol);
SWELL_HIP_ALIAS(hipMemcpyToSymbolAsync_spt, hipMemcpyToSymbolAsync);
SWELL_HIP_ALIAS(hipMemcpyFromSymbol_spt, hipMemcpyFromSymbol);
SWELL_HIP_ALIAS(hipMemcpyFromSymbolAsync_spt, hipMemcpyFromSymbolAsync);
SWELL_HIP_ALIAS(hipMemcpy2D_spt, hipMemcpy2D);
SWELL_HIP_ALIAS(hipMemcpy2DAsync_spt, hipMemcpy2DAsync);
SWELL_HIP_ALIAS(hipMemcpy3D_spt, hipMemcpy3D);
SWELL_HIP_ALIAS(hipMemcpy3DAsync_spt, hipMemcpy3DAsync);
SWELL_HIP_ALIAS(hipMemset_spt, hipMemset);
SWELL_HIP_ALIAS(hipMemsetAsync_spt, hipMemsetAsync);
SWELL_HIP_ALIAS(hipMemset2D_spt, hipMemset2D);
SWELL_HIP_ALIAS(hipMemset2DAsync_spt, hipMemset2DAsync);
SWELL_HIP_ALIAS(hipMemset3D_spt, hipMemset3D);
SWELL_HIP_ALIAS(hipMemset3DAsync_spt, hipMemset3DAsync);

} // namespace swell::runtime
