#pragma once

#include "check/reference/value.h"

#include <array>
#include <optional>

// Buffer resources, their range check, and the fat pointers that hold one.

namespace swell::check {

class Wave;

/// The 128 bits that the manuals call a V#.
using Resource = std::array<Scalar, 2>;

/// How a buffer's range check treats the bytes that follow an address. Between the two stretches, processors differ.
struct BufferRange {
  uint64_t offset = 0; ///< of the address in the buffer
  uint64_t insideEnd = 0;
  uint64_t outsideStart = 0;
  uint64_t outsideEnd = 0; ///< where the offset wraps

  /// Whether the check lets a part of an access through. Otherwise a load gives 0, and a store does nothing.
  bool admits(uint64_t start, uint64_t bytes) const;
};

struct Pointer {
  Scalar value;
  Space space;
  std::optional<BufferRange> range = std::nullopt;
};

struct BufferAddress {
  std::optional<uint64_t> index = std::nullopt; ///< of a record in a structured buffer
  uint64_t offset = 0;
  uint64_t scalarOffset = 0;
};

Pointer pointerInto(Wave& wave, const Resource& resource, const BufferAddress& address);

/// A fat pointer is a resource above an offset of 32 bits, in three scalars.
void writeFatPointer(Scalar* fat, const Resource& resource, const Scalar& offset);
Resource resourceOf(const Scalar* fat);
Scalar offsetOf(const Scalar* fat);

/// A raw buffer that every processor accepts.
Resource rawBuffer(uint64_t base, uint32_t bytes);

} // namespace swell::check
