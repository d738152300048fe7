#pragma once

// Image resources and samplers: the T# and the S# of the manuals.

#include "emulator/graphics/texel_format.h"

namespace swell::emulator {

using ImageWords = std::array<uint32_t, 8>;
using SamplerWords = std::array<uint32_t, 4>;

/// With the numbers of the DIM field.
enum class Dimension : uint8_t { D1, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray };

/// How many coordinates run through one layer.
constexpr unsigned axesOf(Dimension dimension) {
  return dimension == Dimension::D3 ? 3 : dimension == Dimension::D1 || dimension == Dimension::D1Array ? 1 : 2;
}

/// The faces of a cube count as layers.
constexpr bool hasLayers(Dimension dimension) {
  return dimension >= Dimension::Cube && dimension != Dimension::D2Msaa;
}

constexpr bool hasFragments(Dimension dimension) {
  return dimension >= Dimension::D2Msaa;
}

/// Where a texel is. Its layer and level count from the start of the view.
struct TexelPlace {
  std::array<uint32_t, 3> position{};
  uint32_t layer = 0;
  uint32_t level = 0;
  uint32_t fragment = 0;
};

/// An image in linear order. The levels follow each other with no gaps, each with all its layers.
struct Image {
  static constexpr uint32_t largestSize = 1 << 14;
  static constexpr uint32_t mostLayers = 1 << 13;
  static constexpr uint64_t alignment = 256;

  uint64_t address = 0;
  TexelFormat format;
  Swizzle swizzle;
  Dimension dimension = Dimension::D2;
  std::array<uint32_t, 3> size{1, 1, 1};
  uint32_t pitch = 0; ///< texels in a row of the first level, if that is more than the width
  uint32_t firstLayer = 0;
  uint32_t lastLayer = 0;
  uint32_t firstLevel = 0;
  uint32_t lastLevel = 0;
  uint32_t fragments = 1;

  /// Nothing for a resource that is not bound. Reports one that is not modelled.
  static std::optional<Image> decode(const ImageWords& words, Generation generation);
  ImageWords encode(Generation generation) const;

  uint32_t layers() const { return lastLayer - firstLayer + 1; }
  uint32_t levels() const { return lastLevel - firstLevel + 1; }
  std::array<uint32_t, 3> sizeAt(uint32_t level) const;
  uint64_t bytes() const { return startOf(lastLevel + 1); }
  /// Nothing for a place outside the image.
  std::optional<uint64_t> addressOf(const TexelPlace& place) const;

private:
  /// These count levels from the start of the resource.
  std::array<uint32_t, 3> storedSize(uint32_t level) const;
  uint64_t startOf(uint32_t level) const;
};

/// These have the numbers of the sampler's fields.
enum class Wrap : uint8_t {
  Repeat,
  Mirror,
  Clamp,
  MirrorOnce,
  HalfBorder,
  MirrorOnceHalfBorder,
  Border,
  MirrorOnceBorder,
};
enum class Filter : uint8_t { None, Nearest, Linear };
enum class Reduction : uint8_t { Blend, Minimum, Maximum };
enum class Border : uint8_t { TransparentBlack, OpaqueBlack, White };
/// A bit each for less, equal and greater.
enum class Comparison : uint8_t { Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always };

struct Sampler {
  std::array<Wrap, 3> wrap{Wrap::Clamp, Wrap::Clamp, Wrap::Clamp};
  Filter magnification = Filter::Nearest;
  Filter minification = Filter::Nearest;
  Filter depthFilter = Filter::None; ///< none leaves it to the two above
  Filter mipFilter = Filter::None;
  Reduction reduction = Reduction::Blend;
  Border border = Border::TransparentBlack;
  Comparison comparison = Comparison::Never;
  bool isUnnormalized = false;
  bool truncates = true; ///< the nearest filter does not round its coordinates first
  double leastLod = 0;
  double mostLod = 15;
  double lodBias = 0;

  /// Reports one that is not modelled.
  static Sampler decode(const SamplerWords& words, Generation generation);
  SamplerWords encode(Generation generation) const;
};

/// How a formatted access reads a buffer.
struct BufferFormat {
  TexelFormat format;
  Swizzle swizzle;

  /// From the last dword of a buffer resource, or the FORMAT field of a typed instruction if there is one. Nothing for
  /// a resource that is not bound. Reports a format that is not modelled.
  static std::optional<BufferFormat> decode(uint32_t word, std::optional<unsigned> typedCode, Generation generation);
  /// Its bits of that dword.
  uint32_t encode(Generation generation) const;
};

} // namespace swell::emulator
