#include "check/reference/buffers.h"

#include "check/reference/wave.h"

namespace swell::check {
namespace {

constexpr uint64_t offsetRange = uint64_t(1) << 32;

/// From gfx10, a resource says which check it gets.
enum RangeCheck : unsigned { IndexAndOffset = 0, IndexOnly = 1, RawOffset = 3 };

/// The fields of a resource.
struct Descriptor {
  Descriptor(uint64_t low, uint64_t high, unsigned generation)
      : base(low & lowMask(48)), stride(low >> 48 & lowMask(14)), records(high & lowMask(32)), check(high >> 60 & 3),
        // Up to gfx10, bit 62 only spreads the lines over the cache.
        swizzles(low >> (generation >= 11 ? 62 : 63)), addsLane(high >> 55 & 1),
        hasFormat(generation < 10 ? high >> 47 & 15 : high >> 44 & 63) {}

  uint64_t base;
  uint64_t stride;
  uint64_t records;
  unsigned check;
  bool swizzles;
  bool addsLane;
  bool hasFormat;
};

bool isModelled(const Descriptor& buffer, bool isIndexed, unsigned generation) {
  if (buffer.swizzles || buffer.addsLane || !buffer.hasFormat)
    return false;
  if (isIndexed)
    return generation >= 9 && buffer.stride && (generation == 9 || buffer.check <= IndexOnly);
  return generation < 9 ? !buffer.stride : generation == 9 || buffer.check == RawOffset;
}

uint64_t distance(uint64_t from, uint64_t to) {
  return std::max(from, to) - from;
}

/// 64 bits that start in the upper half of `low`. Doubt about any of them spoils all.
Scalar straddling(const Scalar& low, const Scalar& high, uint16_t object) {
  Doubt doubt = std::max<Doubt>(low.doubt, high.doubt);
  uint64_t bits = low.bits >> 32 | high.bits << 32;
  return doubt == Doubt::None ? Scalar{.bits = bits, .object = object} : Scalar::doubtful(doubt, 64, bits);
}

} // namespace

bool BufferRange::admits(uint64_t start, uint64_t bytes) const {
  if (start >= outsideStart && start + bytes <= outsideEnd)
    return false;
  if (start + bytes > insideEnd || (offset + start) % std::min<uint64_t>(std::bit_floor(bytes), 4))
    undecided("a buffer access straddles its range, or is not aligned");
  return true;
}

Pointer pointerInto(Wave& wave, const Resource& resource, const BufferAddress& address) {
  unsigned generation = wave.dispatch.hardware.generation;
  uint64_t low = wave.decide(resource[0], "a buffer resource");
  Descriptor buffer(low, wave.decide(resource[1], "a buffer resource"), generation);
  if (!isModelled(buffer, address.index.has_value(), generation))
    undecided("the interpreter lacks this kind of buffer resource");

  uint64_t offset = address.offset + address.scalarOffset;
  BufferRange range{.offset = address.offset, .outsideEnd = distance(address.offset, offsetRange)};
  if (!address.index) {
    // Some processors count the scalar offset, and some do not.
    range.insideEnd = distance(offset, buffer.records);
    range.outsideStart = distance(address.offset, buffer.records);
  } else if (*address.index < buffer.records) {
    range.insideEnd = distance(address.offset, buffer.stride);
    range.outsideStart = range.outsideEnd;
    offset += *address.index * buffer.stride;
  }
  // The stand-in for a variable's address is wider than the resource's field.
  uint64_t base = buffer.base;
  if (uint16_t object = resource[0].object)
    base |= wave.dispatch.objects[object].address & ~lowMask(48);
  return {{.bits = base + offset, .object = resource[0].object}, Space::Global, range};
}

void writeFatPointer(Scalar* fat, const Resource& resource, const Scalar& offset) {
  uint16_t object = resource[0].object;
  fat[0] = straddling({.bits = offset.bits << 32, .doubt = offset.doubt}, resource[0], object);
  fat[1] = straddling(resource[0], resource[1], object);
  fat[2] = {.bits = resource[1].bits >> 32, .unknown = resource[1].unknown >> 32, .doubt = resource[1].doubt};
}

Resource resourceOf(const Scalar* fat) {
  return {straddling(fat[0], fat[1], fat[0].object), straddling(fat[1], fat[2], 0)};
}

Scalar offsetOf(const Scalar* fat) {
  return {.bits = fat->bits & lowMask(32), .unknown = fat->unknown & lowMask(32), .doubt = fat->doubt};
}

Resource rawBuffer(uint64_t base, uint32_t bytes) {
  constexpr uint64_t dwordFormat = 0x0102'7000;
  return {{{.bits = base}, {.bits = bytes | (dwordFormat | RawOffset << 28) << 32}}};
}

} // namespace swell::check
