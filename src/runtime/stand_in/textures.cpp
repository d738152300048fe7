// Arrays, and texture and surface objects. An object is the address of its descriptors in the device's memory.

#include "emulator/graphics/textures.h"
#include "runtime/stand_in/runtime.h"

namespace swell::runtime {

SWELL_HIP Result hipFree(void* pointer);

namespace {

using emulator::Dimension;
using emulator::Image;
using emulator::NumberFormat;
using emulator::TexelFormat;

// The flags of an array
constexpr unsigned layered = 1;
constexpr unsigned cubic = 4;

constexpr size_t objectDwords = 20;

TexelFormat texelFormatOf(const ChannelFormat& channels, const TextureDescription& reading = {}) {
  auto count = unsigned(std::ranges::count(channels.bits, channels.bits[0]));
  require(channels.bits[0] && unsigned(channels.kind) <= unsigned(ChannelFormat::Kind::Float) &&
          std::ranges::all_of(std::span(channels.bits).subspan(count), std::logical_not()));
  bool isSigned = channels.kind == ChannelFormat::Kind::Signed;
  NumberFormat number = channels.kind == ChannelFormat::Kind::Float ? NumberFormat::Float
                        : !reading.readMode ? (isSigned ? NumberFormat::Sint : NumberFormat::Uint)
                        : isSigned          ? NumberFormat::Snorm
                        : reading.sRGB      ? NumberFormat::Srgb
                                            : NumberFormat::Unorm;
  if (std::optional format = TexelFormat::withChannels(count, channels.bits[0], number))
    return *format;
  throw Result::InvalidValue;
}

Image imageOf(void* data, TexelFormat format, Extent extent, unsigned flags) {
  require(extent.x && std::max(extent.x, extent.y) <= Image::largestSize && extent.z <= Image::mostLayers);
  Image image{.address = std::bit_cast<uint64_t>(data),
              .format = format,
              .swizzle = emulator::Swizzle::forChannels(format.channels()),
              .dimension = extent.z   ? Dimension::D3
                           : extent.y ? Dimension::D2
                                      : Dimension::D1,
              .size = {uint32_t(extent.x), std::max(uint32_t(extent.y), 1u), std::max(uint32_t(extent.z), 1u)}};
  if (flags & (layered | cubic)) {
    image.dimension = flags & cubic ? Dimension::Cube : extent.y ? Dimension::D2Array : Dimension::D1Array;
    image.lastLayer = std::exchange(image.size[2], 1) - 1;
  }
  return image;
}

emulator::Sampler samplerOf(const TextureDescription& reading) {
  using enum emulator::Wrap;
  constexpr emulator::Wrap modes[] = {Repeat, Clamp, Mirror, Border};
  emulator::Sampler sampler{.isUnnormalized = !reading.normalizedCoords};
  sampler.magnification = sampler.minification =
      reading.filterMode ? emulator::Filter::Linear : emulator::Filter::Nearest;
  for (size_t axis = 0; axis < 3; ++axis) {
    require(reading.addressMode[axis] < std::size(modes));
    sampler.wrap[axis] = modes[reading.addressMode[axis]];
    // Only normalised coordinates repeat.
    if (sampler.isUnnormalized && sampler.wrap[axis] != Border)
      sampler.wrap[axis] = Clamp;
  }
  return sampler;
}

/// Linear memory is read through a buffer resource.
std::vector<uint32_t> describeLinear(const ResourceDescription& resource, TexelFormat format,
                                     emulator::Generation generation) {
  auto address = std::bit_cast<uint64_t>(resource.pointer);
  // gfx8 counts the records in bytes.
  size_t records = generation == emulator::Generation::Gfx8 ? resource.width : resource.width / format.bytes();
  require(records <= UINT32_MAX);
  return {uint32_t(address), uint32_t(address >> 32) | format.bytes() << 16, uint32_t(records),
          emulator::BufferFormat{format, emulator::Swizzle::forChannels(format.channels())}.encode(generation)};
}

std::vector<uint32_t> describe(Runtime& runtime, const ResourceDescription& resource,
                               const TextureDescription& reading) {
  using Kind = ResourceDescription::Kind;
  emulator::Generation generation = runtime.processor.generation;
  require(!runtime.processor.has(emulator::Trait::Cdna3Pipeline), Result::NotSupported); // which has no texture unit
  require(resource.resType != Kind::MipmappedArray, Result::NotSupported);
  require(resource.pointer && unsigned(resource.resType) <= unsigned(Kind::Pitched));
  if (resource.resType == Kind::Linear)
    return describeLinear(resource, texelFormatOf(resource.desc, reading), generation);

  Image image;
  if (resource.resType == Kind::Array) {
    const Array& array = runtime.arrays[resource.pointer];
    image = imageOf(array.data, texelFormatOf(array.format, reading), array.extent, array.flags);
  } else {
    image = imageOf(resource.pointer, texelFormatOf(resource.desc, reading), {resource.width, resource.height, 0}, 0);
    size_t pitch = resource.pitchInBytes / image.format.bytes();
    require(image.address % Image::alignment == 0 && resource.pitchInBytes % Image::alignment == 0 &&
            pitch >= resource.width && pitch <= Image::largestSize);
    image.pitch = uint32_t(pitch);
  }
  return emulator::Texture{image, samplerOf(reading)}.inMemory(generation);
}

PitchedPointer pitchedOf(const Array& array) {
  size_t pitch = array.extent.x * texelFormatOf(array.format).bytes();
  return {array.data, pitch, pitch, std::max<size_t>(array.extent.y, 1)};
}

/// A copy of rows, where the array's position and the width are in bytes.
Result copyRows(Array* array, Extent start, PitchedPointer other, Extent extent, bool toArray, Stream* stream) {
  return call([&](Runtime& runtime) {
    PitchedPointer own = pitchedOf(runtime.arrays[array]);
    require(start.x <= own.pitch && extent.x <= own.pitch - start.x && start.y <= own.ysize &&
            extent.y <= own.ysize - start.y);
    submit(runtime, stream,
           copyOf(runtime, toArray
                               ? CopyParameters{.srcPtr = other, .dstPos = start, .dstPtr = own, .extent = extent}
                               : CopyParameters{.srcPos = start, .srcPtr = own, .dstPtr = other, .extent = extent}));
  });
}

/// A copy that runs on from row to row.
Result copyBytes(Array* array, size_t x, size_t y, void* other, size_t size, bool toArray) {
  return call([&](Runtime& runtime) {
    PitchedPointer own = pitchedOf(runtime.arrays[array]);
    require(x < own.pitch && y < own.ysize && size <= (own.ysize - y) * own.pitch - x);
    void* start = static_cast<uint8_t*>(own.ptr) + y * own.pitch + x;
    submit(runtime, nullptr, toArray ? copyOf(runtime, start, other, size) : copyOf(runtime, other, start, size));
  });
}

const std::pair<ResourceDescription, TextureDescription>& descriptionsOf(Runtime& runtime, const void* object) {
  require(runtime.textures.contains(object));
  return runtime.textures[object];
}

} // namespace

CopyParameters withoutArrays(Runtime& runtime, CopyParameters given) {
  size_t width = given.extent.x;
  auto replace = [&](void*& handle, Extent& start, PitchedPointer& pitched) {
    if (!handle)
      return;
    const Array& array = runtime.arrays[std::exchange(handle, nullptr)];
    pitched = pitchedOf(array);
    require(start.x + width <= array.extent.x && start.y + given.extent.y <= pitched.ysize &&
            start.z + given.extent.z <= std::max<size_t>(array.extent.z, 1));
    size_t elementBytes = pitched.pitch / array.extent.x;
    start.x *= elementBytes;
    given.extent.x = width * elementBytes;
  };
  replace(given.srcArray, given.srcPos, given.srcPtr);
  replace(given.dstArray, given.dstPos, given.dstPtr);
  return given;
}

SWELL_HIP ChannelFormat hipCreateChannelDesc(int x, int y, int z, int w, ChannelFormat::Kind kind) {
  return {{x, y, z, w}, kind};
}

SWELL_HIP Result hipMalloc3DArray(Array** array, const ChannelFormat* format, Extent extent, unsigned flags) {
  return call([&](Runtime& runtime) {
    Array*& handle = at(array);
    uint64_t bytes = imageOf(nullptr, texelFormatOf(at(format)), extent, flags).bytes();
    handle = runtime.arrays.add(
        {allocate(runtime, bytes, Allocation::Kind::Device, 0, "hipMallocArray"), *format, extent, flags});
  });
}

SWELL_HIP Result hipMallocArray(Array** array, const ChannelFormat* format, size_t width, size_t height,
                                unsigned flags) {
  return hipMalloc3DArray(array, format, {width, height, 0}, flags);
}

SWELL_HIP Result hipFreeArray(Array* array) {
  void* data = nullptr;
  Result result = call([&](Runtime& runtime) {
    if (!array)
      return;
    data = runtime.arrays[array].data;
    runtime.arrays.remove(array);
  });
  return result == Result::Success ? hipFree(data) : result;
}

SWELL_HIP Result hipArrayGetInfo(ChannelFormat* format, Extent* extent, unsigned* flags, Array* array) {
  return call([&](Runtime& runtime) {
    const Array& found = runtime.arrays[array];
    if (format)
      *format = found.format;
    if (extent)
      *extent = found.extent;
    if (flags)
      *flags = found.flags;
  });
}

SWELL_HIP Result hipGetChannelDesc(ChannelFormat* format, Array* array) {
  return hipArrayGetInfo(format, nullptr, nullptr, array);
}

SWELL_HIP Result hipMemcpy2DToArrayAsync(Array* to, size_t x, size_t y, void* from, size_t pitch, size_t width,
                                         size_t height, CopyKind, Stream* stream) {
  return copyRows(to, {x, y, 0}, {from, pitch}, {width, height, 1}, /*toArray=*/true, stream);
}
SWELL_HIP_ALIAS(hipMemcpy2DToArrayAsync_spt, hipMemcpy2DToArrayAsync);

SWELL_HIP Result hipMemcpy2DToArray(Array* to, size_t x, size_t y, void* from, size_t pitch, size_t width,
                                    size_t height, CopyKind kind) {
  return hipMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, nullptr);
}
SWELL_HIP_ALIAS(hipMemcpy2DToArray_spt, hipMemcpy2DToArray);

SWELL_HIP Result hipMemcpy2DFromArrayAsync(void* to, size_t pitch, Array* from, size_t x, size_t y, size_t width,
                                           size_t height, CopyKind, Stream* stream) {
  return copyRows(from, {x, y, 0}, {to, pitch}, {width, height, 1}, /*toArray=*/false, stream);
}
SWELL_HIP_ALIAS(hipMemcpy2DFromArrayAsync_spt, hipMemcpy2DFromArrayAsync);

SWELL_HIP Result hipMemcpy2DFromArray(void* to, size_t pitch, Array* from, size_t x, size_t y, size_t width,
                                      size_t height, CopyKind kind) {
  return hipMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, kind, nullptr);
}
SWELL_HIP_ALIAS(hipMemcpy2DFromArray_spt, hipMemcpy2DFromArray);

SWELL_HIP Result hipMemcpyToArray(Array* to, size_t x, size_t y, void* from, size_t size) {
  return copyBytes(to, x, y, from, size, /*toArray=*/true);
}

SWELL_HIP Result hipMemcpyFromArray(void* to, Array* from, size_t x, size_t y, size_t size) {
  return copyBytes(from, x, y, to, size, /*toArray=*/false);
}
SWELL_HIP_ALIAS(hipMemcpyFromArray_spt, hipMemcpyFromArray);

SWELL_HIP Result hipCreateTextureObject(void** object, const ResourceDescription* resource,
                                        const TextureDescription* reading, const void* view) {
  return call([&](Runtime& runtime) {
    require(!view, Result::NotSupported);
    void*& handle = at(object);
    std::vector<uint32_t> words = describe(runtime, at(resource), at(reading));
    words.resize(objectDwords);
    handle = allocate(runtime, 4 * objectDwords, Allocation::Kind::Device, 0, "a texture or surface object");
    copyOf(runtime, handle, words.data(), 4 * objectDwords).run();
    runtime.textures[handle] = {*resource, *reading};
  });
}

SWELL_HIP Result hipCreateSurfaceObject(void** object, const ResourceDescription* resource) {
  TextureDescription asStored{};
  return hipCreateTextureObject(object, resource, &asStored, nullptr);
}

SWELL_HIP Result hipDestroyTextureObject(void* object) {
  Result result = call([&](Runtime& runtime) { require(!object || runtime.textures.erase(object)); });
  return result == Result::Success ? hipFree(object) : result;
}
SWELL_HIP_ALIAS(hipDestroySurfaceObject, hipDestroyTextureObject);

// HIP 5.2 gives these two the linkage of C++.
// NOLINTBEGIN(bugprone-reserved-identifier)
SWELL_HIP_ALIAS(_Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc, hipCreateSurfaceObject);
SWELL_HIP_ALIAS(_Z23hipDestroySurfaceObjectP13__hip_surface, hipDestroyTextureObject);
// NOLINTEND(bugprone-reserved-identifier)

SWELL_HIP Result hipGetTextureObjectResourceDesc(ResourceDescription* resource, const void* object) {
  return call([&](Runtime& runtime) { at(resource) = descriptionsOf(runtime, object).first; });
}

SWELL_HIP Result hipGetTextureObjectTextureDesc(TextureDescription* reading, const void* object) {
  return call([&](Runtime& runtime) { at(reading) = descriptionsOf(runtime, object).second; });
}

} // namespace swell::runtime
