#pragma once

#include "emulator/wave.h"

namespace swell::emulator {

/// A buffer resource, the V# of the manuals.
class BufferResource {
public:
  static constexpr uint64_t addressMask = (uint64_t(1) << 48) - 1;

  BufferResource(const Wave& wave, target::Operand registers) : generation(wave.chip.generation) {
    if (!target::isScalarRegister(registers.code))
      report(Status::Unsupported, "a buffer resource that is not in SGPRs");
    const uint32_t* words = &wave.scalars[registers.code];
    base = wave.pairAt(registers.code) & addressMask;
    stride = words[1] >> 16 & 0x3fff;
    records = words[2];
    isSwizzled = words[1] >> (generation >= Generation::Gfx11 ? 30 : 31);
    if (generation >= Generation::Gfx11)
      elementSize = words[1] >> 30 == 3 ? 16 : 4;
    else if (generation <= Generation::Gfx8)
      elementSize = 2 << (words[3] >> 19 & 3);
    indexStride = 8 << (words[3] >> 21 & 3);
    addsLane = words[3] >> 23 & 1;
    boundsCheck = words[3] >> 28 & 3;
  }

  bool isInRange(uint32_t index, uint64_t offset, uint32_t scalarOffset, unsigned size, bool isIndexed) const {
    if (generation >= Generation::Gfx10) {
      if (boundsCheck == 3 && !(isSwizzled && stride))
        return offset + size <= records;
      return boundsCheck == 2 ? records != 0 : index < records && (boundsCheck == 1 || offset + size <= stride);
    }
    // An access without an index is raw, whatever the stride [CDNA3 ISA 9.1.5.1].
    bool isRaw = generation == Generation::Gfx8 || (generation == Generation::Gfx9 && !isIndexed && !addsLane);
    if (!stride || (isRaw && !isSwizzled))
      return uint64_t(index) * stride + offset + scalarOffset + size <= records;
    return index < records && (!(isIndexed || addsLane) || offset + size <= stride);
  }

  /// For an access without an index to plain bytes: the offset at which the range ends. Nothing for other resources.
  std::optional<int64_t> rawEnd(uint32_t scalarOffset) const {
    if (isSwizzled || addsLane)
      return std::nullopt;
    if (generation >= Generation::Gfx10)
      return boundsCheck == 3 ? std::optional<int64_t>(records) : std::nullopt;
    return !stride || generation >= Generation::Gfx8 ? std::optional(int64_t(records) - scalarOffset) : std::nullopt;
  }

  uint64_t offsetOf(uint32_t index, uint32_t offset) const {
    if (!isSwizzled)
      return uint64_t(index) * stride + offset;
    uint64_t row = uint64_t(index / indexStride) * stride + offset / elementSize * elementSize;
    return row * indexStride + index % indexStride * elementSize + offset % elementSize;
  }

  Generation generation;
  uint64_t base;
  uint32_t stride;
  uint32_t records;
  uint32_t elementSize = 4;
  uint32_t indexStride;
  uint32_t boundsCheck;
  bool isSwizzled;
  bool addsLane;
};

} // namespace swell::emulator
