#include "emulator/float_formats.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace swell::emulator {

namespace {

using Specials = FloatFormat::Specials;

constexpr unsigned doubleFractionBits = 52;
constexpr int doubleBias = 1023;
constexpr uint64_t doubleFractionMask = (uint64_t(1) << doubleFractionBits) - 1;
constexpr uint64_t doubleInfinity = uint64_t(0x7ff) << doubleFractionBits;

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(uint64_t(exponent + doubleBias) << doubleFractionBits);
}

uint32_t signBit(const FloatFormat& format) {
  return 1u << (format.bits() - 1);
}

uint32_t infinityBits(const FloatFormat& format) {
  return signBit(format) - (1u << format.fractionBits);
}

uint32_t largestFinite(const FloatFormat& format) {
  if (format.specials == Specials::Ieee)
    return infinityBits(format) - 1;
  return signBit(format) - (format.specials == Specials::NanIsAllOnes ? 2 : 1);
}

/// What a NaN or an infinity becomes, where `fraction` holds a double's.
uint32_t encodeNonFinite(const FloatFormat& format, uint32_t sign, uint64_t fraction) {
  if (format.specials == Specials::NanIsNegativeZero)
    return signBit(format);
  if (format.specials != Specials::Ieee)
    return sign | (signBit(format) - 1);
  uint32_t quiet = fraction ? 1u << (format.fractionBits - 1) : 0;
  return sign | infinityBits(format) | quiet | uint32_t(fraction >> (doubleFractionBits - format.fractionBits));
}

} // namespace

double FloatFormat::decode(uint32_t encoded) const {
  uint64_t sign = uint64_t((encoded & signBit(*this)) != 0) << 63;
  uint32_t magnitude = encoded & (signBit(*this) - 1);
  uint32_t fraction = magnitude & ((1u << fractionBits) - 1);
  if (magnitude > largestFinite(*this))
    return std::bit_cast<double>(sign | doubleInfinity | uint64_t(fraction) << (doubleFractionBits - fractionBits));
  if (specials == Specials::NanIsNegativeZero && sign && !magnitude)
    return std::numeric_limits<double>::quiet_NaN();
  int exponent = int(magnitude >> fractionBits);
  uint32_t significand = exponent ? fraction | 1u << fractionBits : fraction;
  double value = significand * powerOfTwo(std::max(exponent, 1) - bias - fractionBits);
  return sign ? -value : value;
}

uint32_t FloatFormat::encode(double value, Rounding rounding, bool saturate) const {
  auto wide = std::bit_cast<uint64_t>(value);
  uint32_t sign = wide >> 63 ? signBit(*this) : 0;
  int wideExponent = int(wide >> doubleFractionBits & 0x7ff);
  uint64_t significand = wide & doubleFractionMask;
  if (wideExponent == 0x7ff)
    return encodeNonFinite(*this, sign, significand);
  if (wideExponent)
    significand |= doubleFractionMask + 1;

  int exponent = wideExponent - doubleBias + bias;
  int dropped = std::min<int>(doubleFractionBits - fractionBits + std::max(1 - exponent, 0), 62);
  uint64_t rest = significand & ((uint64_t(1) << dropped) - 1);
  uint64_t half = uint64_t(1) << (dropped - 1);
  // The leading bit of the significand, and a carry out of it, add to the exponent.
  uint32_t magnitude = uint32_t(significand >> dropped) + (uint32_t(std::max(exponent - 1, 0)) << fractionBits);
  bool awayFromZero = rounding == (sign ? Rounding::Down : Rounding::Up);
  if (rounding == Rounding::Nearest)
    magnitude += rest > half || (rest == half && (magnitude & 1));
  else
    magnitude += awayFromZero && rest;

  if (magnitude > largestFinite(*this)) {
    bool overflows = !saturate && (rounding == Rounding::Nearest || awayFromZero);
    return overflows ? encodeNonFinite(*this, sign, 0) : sign | largestFinite(*this);
  }
  return !magnitude && specials == Specials::NanIsNegativeZero ? 0 : sign | magnitude;
}

} // namespace swell::emulator
