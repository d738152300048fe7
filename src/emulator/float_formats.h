#pragma once

#include "emulator/simd.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace swell::emulator {

/// As the mode register encodes it.
enum class Rounding : uint8_t { Nearest, Up, Down, TowardZero };

/// A floating-point format narrower than the host's. The conversions have no branches, so loops over them vectorise.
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

  SWELL_INLINE double decode(uint32_t encoded) const;
  /// With `saturate`, a finite value that is too large becomes the largest finite one.
  SWELL_INLINE uint32_t encode(double value, Rounding rounding = Rounding::Nearest, bool saturate = false) const;

private:
  static constexpr unsigned doubleFractionBits = 52;
  static constexpr int doubleBias = 1023;
  static constexpr int64_t doubleFractionMask = (int64_t(1) << doubleFractionBits) - 1;
  static constexpr int64_t doubleInfinity = int64_t(0x7ff) << doubleFractionBits;

  constexpr uint32_t signBit() const { return 1u << (bits() - 1); }
  constexpr uint32_t infinityBits() const { return signBit() - (1u << fractionBits); }
  constexpr uint32_t largestFinite() const {
    return specials == Specials::Ieee ? infinityBits() - 1 : signBit() - (specials == Specials::NanIsAllOnes ? 2 : 1);
  }

  /// What a NaN or an infinity becomes, where `fraction` holds a double's.
  constexpr uint32_t encodeNonFinite(uint32_t sign, int64_t fraction) const {
    if (specials == Specials::NanIsNegativeZero)
      return signBit();
    if (specials != Specials::Ieee)
      return sign | (signBit() - 1);
    uint32_t quiet = fraction ? 1u << (fractionBits - 1) : 0;
    return sign | infinityBits() | quiet | uint32_t(fraction >> (doubleFractionBits - fractionBits));
  }
};

double FloatFormat::decode(uint32_t encoded) const {
  uint32_t magnitude = encoded & (signBit() - 1);
  uint32_t fraction = magnitude & ((1u << fractionBits) - 1);
  int exponent = int(magnitude >> fractionBits);
  int significand = int(exponent ? fraction | 1u << fractionBits : fraction);
  auto scale = uint64_t(std::max(exponent, 1) - bias - fractionBits + doubleBias) << doubleFractionBits;
  auto finite = std::bit_cast<uint64_t>(significand * std::bit_cast<double>(scale));
  uint64_t other = doubleInfinity | uint64_t(fraction) << (doubleFractionBits - fractionBits);
  uint64_t sign = uint64_t((encoded & signBit()) != 0) << 63;
  if (specials == Specials::NanIsNegativeZero && sign && !magnitude)
    return std::numeric_limits<double>::quiet_NaN();
  return std::bit_cast<double>(sign | (magnitude > largestFinite() ? other : finite));
}

uint32_t FloatFormat::encode(double value, Rounding rounding, bool saturate) const {
  auto wide = std::bit_cast<uint64_t>(value);
  uint32_t sign = wide >> 63 ? signBit() : 0;
  int wideExponent = int(wide >> doubleFractionBits & 0x7ff);
  int64_t fraction = int64_t(wide) & doubleFractionMask;
  uint64_t significand = wideExponent ? fraction | (doubleFractionMask + 1) : fraction;

  int exponent = wideExponent - doubleBias + bias;
  int dropped = std::min<int>(int(doubleFractionBits - fractionBits) + std::max(1 - exponent, 0), 62);
  uint64_t droppedMask = (uint64_t(1) << dropped) - 1;
  bool awayFromZero = rounding == (sign ? Rounding::Down : Rounding::Up);
  uint64_t toNearestEven = (droppedMask >> 1) + (significand >> dropped & 1);
  uint64_t increment = rounding == Rounding::Nearest ? toNearestEven : awayFromZero ? droppedMask : 0;
  // The leading bit of the significand, and a carry out of it, add to the exponent.
  uint32_t magnitude =
      uint32_t((significand + increment) >> dropped) + (uint32_t(std::max(exponent - 1, 0)) << fractionBits);

  bool overflows = !saturate && (rounding == Rounding::Nearest || awayFromZero);
  uint32_t tooLarge = overflows ? encodeNonFinite(sign, 0) : sign | largestFinite();
  uint32_t inRange = !magnitude && specials == Specials::NanIsNegativeZero ? 0 : sign | magnitude;
  uint32_t nonFinite = encodeNonFinite(sign, fraction);
  return wideExponent == 0x7ff ? nonFinite : magnitude > largestFinite() ? tooLarge : inRange;
}

namespace formats {
inline constexpr FloatFormat f16{5, 10, 15};
inline constexpr FloatFormat bf16{8, 7, 127};
inline constexpr FloatFormat fp8{4, 3, 7, FloatFormat::Specials::NanIsAllOnes};
inline constexpr FloatFormat bf8{5, 2, 15};
inline constexpr FloatFormat fp8Fnuz{4, 3, 8, FloatFormat::Specials::NanIsNegativeZero};
inline constexpr FloatFormat bf8Fnuz{5, 2, 16, FloatFormat::Specials::NanIsNegativeZero};
inline constexpr FloatFormat fp6{2, 3, 1, FloatFormat::Specials::None};
inline constexpr FloatFormat bf6{3, 2, 3, FloatFormat::Specials::None};
inline constexpr FloatFormat fp4{2, 1, 1, FloatFormat::Specials::None};
} // namespace formats

} // namespace swell::emulator
