#pragma once

#include <cstdint>

namespace swell::emulator {

/// As the mode register encodes it.
enum class Rounding : uint8_t { Nearest, Up, Down, TowardZero };

/// A floating-point format narrower than the host's.
struct FloatFormat {
  /// What the largest exponent and the negative zero stand for.
  enum class Specials : uint8_t {
    Ieee,
    NanIsAllOnes,      ///< no infinity
    NanIsNegativeZero, ///< no infinity, and one zero
    None,              ///< every value is finite
  };

  uint8_t exponentBits;
  uint8_t fractionBits;
  int16_t bias;
  Specials specials = Specials::Ieee;

  constexpr unsigned bits() const { return 1 + exponentBits + fractionBits; }

  double decode(uint32_t encoded) const;
  /// With `saturate`, a finite value that is too large becomes the largest finite one.
  uint32_t encode(double value, Rounding rounding = Rounding::Nearest, bool saturate = false) const;
};

namespace formats {
constexpr FloatFormat f16{5, 10, 15};
constexpr FloatFormat bf16{8, 7, 127};
constexpr FloatFormat fp8{4, 3, 7, FloatFormat::Specials::NanIsAllOnes};
constexpr FloatFormat bf8{5, 2, 15};
constexpr FloatFormat fp8Fnuz{4, 3, 8, FloatFormat::Specials::NanIsNegativeZero};
constexpr FloatFormat bf8Fnuz{5, 2, 16, FloatFormat::Specials::NanIsNegativeZero};
constexpr FloatFormat fp6{2, 3, 1, FloatFormat::Specials::None};
constexpr FloatFormat bf6{3, 2, 3, FloatFormat::Specials::None};
constexpr FloatFormat fp4{2, 1, 1, FloatFormat::Specials::None};
} // namespace formats

} // namespace swell::emulator
