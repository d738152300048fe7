#pragma once

// Pixel shaders' attributes, and the arithmetic of interpolating them [ISA manuals: Pixel Parameter Interpolation].

#include "emulator/float_formats.h"

#include <cmath>
#include <span>

namespace swell::emulator {

/// An attribute's value at the first vertex, and its differences to the other two.
enum class Parameter : uint8_t { P0, P10, P20 };

/// What `v_interp_mov_f32` selects with 0, 1 and 2.
constexpr Parameter movedParameters[] = {Parameter::P10, Parameter::P20, Parameter::P0};

/// The dword of LDS that holds a parameter for a lane. M0 has a bit for each quad that starts a new primitive, above
/// the address at which the attributes start.
constexpr uint32_t parameterIndex(uint32_t m0, unsigned lane, unsigned attribute, unsigned channel,
                                  Parameter parameter) {
  uint32_t newPrimitives = m0 >> 16 & 0x7fff;
  unsigned primitive = std::popcount(newPrimitives & ((1u << lane / 4) - 1));
  unsigned record = attribute * (std::popcount(newPrimitives) + 1) + primitive;
  return (m0 & 0xffff) / 4 + 12 * record + 4 * unsigned(parameter) + channel;
}

inline float halfOf(uint32_t dword, bool isHigh) {
  return float(formats::f16.decode(dword >> 16 * isHigh & 0xffff));
}

/// One step is a fused multiply-add.
inline uint32_t interpolate(float difference, float barycentric, float start, Rounding rounding = Rounding::Nearest) {
  constexpr FloatFormat single{8, 23, 127};
  if (rounding == Rounding::Nearest)
    return std::bit_cast<uint32_t>(std::fma(difference, barycentric, start));
  return single.encode(std::fma(double(difference), double(barycentric), double(start)), rounding);
}

inline uint32_t interpolateToHalf(float difference, float barycentric, float start,
                                  Rounding rounding = Rounding::Nearest) {
  return formats::f16.encode(std::fma(double(difference), double(barycentric), double(start)), rounding);
}

} // namespace swell::emulator
