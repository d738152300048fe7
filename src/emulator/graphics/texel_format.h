#pragma once

// How a texel, or an element of a typed buffer, lies in memory [ISA manuals: Data Formats].

#include "emulator/isa/processors.h"

#include <array>
#include <optional>

namespace swell::emulator {

/// Red, green, blue and alpha as registers hold them: integers for an integer format, and else floats.
using Texel = std::array<uint32_t, 4>;
/// Room for a texel of any format.
using TexelBytes = std::array<uint8_t, 16>;

/// The widths of the channels, named from the highest bits down, with the numbers of the DFMT field.
enum class ChannelLayout : uint8_t {
  Bits8 = 1,
  Bits16,
  Bits8x2,
  Bits32,
  Bits16x2,
  Bits10_11_11,
  Bits11_11_10,
  Bits10_10_10_2,
  Bits2_10_10_10,
  Bits8x4,
  Bits32x2,
  Bits16x4,
  Bits32x3,
  Bits32x4,
};

/// What the bits of a channel mean, with the numbers of the NFMT field.
enum class NumberFormat : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float = 7, Srgb = 9 };

struct TexelFormat {
  ChannelLayout layout = ChannelLayout::Bits32;
  NumberFormat number = NumberFormat::Uint;

  /// From the DFMT and NFMT fields, before gfx10. Nothing for a format that is invalid or not modelled.
  static std::optional<TexelFormat> fromFields(unsigned dataFormat, unsigned numberFormat);
  /// From the FORMAT field. Before gfx10 that is `DFMT | NFMT << 4`, as in a typed buffer instruction.
  static std::optional<TexelFormat> fromCode(Generation generation, unsigned code);
  /// Nothing if no format has so many channels of that width and kind.
  static std::optional<TexelFormat> withChannels(unsigned count, unsigned bits, NumberFormat number);
  /// 0 if the generation lacks it.
  unsigned code(Generation generation) const;

  unsigned channels() const;
  unsigned bitsOf(unsigned channel) const;
  unsigned bytes() const;
  bool isInteger() const { return number == NumberFormat::Uint || number == NumberFormat::Sint; }
  uint32_t one() const;

  /// Channels that the format lacks are 0.
  Texel decode(const TexelBytes& bytes) const;
  TexelBytes encode(const Texel& texel) const;

  /// A channel to and from the 16 bits that a D16 instruction has for it.
  uint32_t narrow(uint32_t value) const;
  uint32_t widen(uint32_t half) const;

  bool operator==(const TexelFormat&) const = default;
};

/// The DST_SEL fields of a resource: where each channel of a register comes from.
struct Swizzle {
  static constexpr uint32_t identity = 07654;

  uint32_t selectors = identity; ///< three bits each: 0 and 1 are themselves, and 4 to 7 the channels in memory

  /// The channels in order, then zeros, and one for alpha.
  static Swizzle forChannels(unsigned count);

  Texel fromMemory(const Texel& stored, TexelFormat format) const;
  Texel toMemory(const Texel& texel) const;
};

/// The texel that a store makes of its registers, which hold the channels in `mask`.
Texel expandStored(const Texel& registers, unsigned mask, Generation generation);

} // namespace swell::emulator
