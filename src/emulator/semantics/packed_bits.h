#pragma once

#include "emulator/wave.h"

namespace swell::emulator {

/// A field of at most 32 bits from one lane of consecutive registers.
inline uint32_t readBits(const Lanes* registers, unsigned lane, unsigned first, unsigned width) {
  uint64_t bits = registers[first / 32][lane];
  if (first % 32 + width > 32)
    bits |= uint64_t(registers[first / 32 + 1][lane]) << 32;
  return uint32_t(bits >> first % 32 & ((uint64_t(1) << width) - 1));
}

inline void writeBits(Lanes* registers, unsigned lane, unsigned first, unsigned width, uint32_t value) {
  uint64_t mask = ((uint64_t(1) << width) - 1) << first % 32;
  uint64_t bits = uint64_t(value) << first % 32 & mask;
  for (Lanes* target = registers + first / 32; mask; mask >>= 32, bits >>= 32, ++target)
    (*target)[lane] = ((*target)[lane] & ~uint32_t(mask)) | uint32_t(bits);
}

} // namespace swell::emulator
