#pragma once

// Images and samplers as a runtime hands them to a kernel.

#include "emulator/graphics/descriptors.h"

namespace swell::emulator {

/// An image, a sampler, or both, as in one of HIP's texture objects.
struct Texture {
  /// ROCm keeps an image in so many dwords, and a texture object's sampler after them.
  static constexpr unsigned imageDwords = 12;

  std::optional<Image> image;
  std::optional<Sampler> sampler;

  /// The descriptors as ROCm lays them out in memory, for the device library to read.
  std::vector<uint32_t> inMemory(Generation generation) const;
  /// The same with nothing between them, as registers hold them.
  std::vector<uint32_t> inRegisters(Generation generation) const;
};

} // namespace swell::emulator
