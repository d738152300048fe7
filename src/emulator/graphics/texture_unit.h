#pragma once

// What the texture unit does for one lane. The instructions and the IR's intrinsics are both defined by it; they differ
// in how they hand over their operands.

#include "emulator/graphics/descriptors.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::emulator {

/// What the name of an image instruction, or of an intrinsic, asks for.
struct ImageOperation {
  enum class Kind : uint8_t { Load, Store, Atomic, Sample, Gather, LoadFragments, QueryLod, QuerySize };

  Kind kind = Kind::Load;
  bool hasOffset = false;
  bool hasBias = false;
  bool compares = false;
  bool hasGradients = false;
  bool hasLevel = false;
  bool hasLeastLevel = false;
  bool takesFirstLevel = false;
  bool hasShortGradients = false;

  /// From what follows `image` in the name, up to an intrinsic's dimension. Nothing for one that is not modelled.
  static std::optional<ImageOperation> parse(std::string_view words, char separator);

  bool hasSampler() const { return kind == Kind::Sample || kind == Kind::Gather || kind == Kind::QueryLod; }
  /// Whether it takes the level from the coordinates of its quad.
  bool derives() const { return hasSampler() && !hasGradients && !hasLevel && !takesFirstLevel; }
  /// Whether it gives four values of one channel.
  bool gathers() const { return kind == Kind::Gather || kind == Kind::LoadFragments; }
};

/// The groups of values in an address, in their order [RDNA3 ISA 10.4].
enum class AddressPart : uint8_t { Offset, Bias, Reference, HorizontalGradient, VerticalGradient, Body };

/// One lane's address. An operation with a sampler has all but `place`, and the others only that.
struct ImageAddress {
  using Vector = std::array<double, 3>;

  TexelPlace place;
  Vector position{};
  double layer = 0;
  std::array<int, 3> offset{};
  std::array<Vector, 2> gradients{};
  double bias = 0;
  double reference = 0;
  double level = 0; ///< or the least one

  /// `next` gives each value in turn, widened to 32 bits.
  static ImageAddress read(const ImageOperation& operation, Dimension dimension,
                           llvm::function_ref<uint32_t(AddressPart)> next);
  /// Takes the gradients from the first three lanes of a quad.
  void derive(const ImageAddress& topLeft, const ImageAddress& topRight, const ImageAddress& bottomLeft);
};

/// An instruction that reads an image.
struct ImageRead {
  ImageOperation operation;
  Image image;
  Sampler sampler;
  unsigned channelMask = 15;
  bool isUnnormalized = false;

  /// Whether the gradients make any difference.
  bool dependsOnGradients() const;
  /// The values for its registers, in order.
  Texel perform(const ImageAddress& address, llvm::function_ref<TexelBytes(uint64_t address)> fetch) const;
};

/// How many values an instruction with this mask of channels reads or writes.
unsigned valueCount(const ImageOperation& operation, unsigned channelMask);

} // namespace swell::emulator
