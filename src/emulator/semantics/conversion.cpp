// Conversions among integers and floating-point numbers of 16 bits and more.

#include "emulator/semantics/bits.h"
#include "emulator/semantics/lanes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace swell::emulator {

using namespace target;

namespace {

using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;

template <typename To, typename From>
To convert(From value) {
  return To(value);
}

/// Truncates and saturates; a NaN gives 0.
template <typename Integer, typename Float = double>
Integer toInteger(Float value) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(value) ? 0 : Integer(std::clamp<double>(value, Limits::min(), Limits::max()));
}

/// Maps -1 or 0 to 1 onto the integer's range.
template <typename Integer, typename Float>
Integer normalize(Float value) {
  return toInteger<Integer>(std::nearbyint(std::clamp<double>(value, -1, 1) * std::numeric_limits<Integer>::max()));
}

template <auto function, typename Float>
u32 pack(Float low, Float high) {
  return u16(function(low)) | u32(u16(function(high))) << 16;
}

template <unsigned byte>
float fromByte(u32 bytes) {
  return float(bytes >> 8 * byte & 0xff);
}

u32 insertByte(float value, u32 byte, u32 bytes) {
  unsigned shift = byte % 4 * 8;
  return (bytes & ~(0xffu << shift)) | u32(toInteger<uint8_t>(std::nearbyint(value))) << shift;
}

template <typename Float>
u32 packHalves(Lane lane, Float low, Float high) {
  return encodeHalf(low, lane.call) | u32(encodeHalf(high, lane.call)) << 16;
}

u32 packHalvesTowardZero(Lane lane, float low, float high) {
  LaneCall call = lane.call;
  call.other.rounding = Rounding::TowardZero;
  return packHalves(Lane{call, lane.index}, low, high);
}

u16 toBfloat(float value) {
  return u16(formats::bf16.encode(value));
}

} // namespace

void addConversionSemantics(SemanticsTable& table) {
  using enum Opcode;
  table.add({
      {v_cvt_f16_f32, lanewise<convert<Half, float>>},
      {v_cvt_f32_f16, lanewise<convert<float, Half>>},
      {v_cvt_f32_f64, lanewise<convert<float, double>>},
      {v_cvt_f64_f32, lanewise<convert<double, float>>},
      {v_cvt_f32_bf16, lanewise<[](u16 bits) { return u32(bits) << 16; }>},
      {s_cvt_hi_f32_f16, lanewise<[](Lane lane, u32 bits) { return float(fromBits<Half>(bits >> 16, lane.call)); }>},
      {v_pack_b32_f16, lanewise<packHalves<Half>>},
      {v_cvt_pk_f16_f32, lanewise<packHalves<float>>},
      {v_cvt_pk_rtz_f16_f32, lanewise<packHalvesTowardZero>},
      {v_cvt_pk_bf16_f32, lanewise<pack<toBfloat, float>>},

      {v_cvt_f16_i16, lanewise<convert<Half, i16>>},
      {v_cvt_f16_u16, lanewise<convert<Half, u16>>},
      {v_cvt_f32_i32, lanewise<convert<float, i32>>},
      {v_cvt_f32_u32, lanewise<convert<float, u32>>},
      {v_cvt_f64_i32, lanewise<convert<double, i32>>},
      {v_cvt_f64_u32, lanewise<convert<double, u32>>},
      {v_cvt_f32_ubyte0, lanewise<fromByte<0>>},
      {v_cvt_f32_ubyte1, lanewise<fromByte<1>>},
      {v_cvt_f32_ubyte2, lanewise<fromByte<2>>},
      {v_cvt_f32_ubyte3, lanewise<fromByte<3>>},
      {v_cvt_off_f32_i4, lanewise<[](i32 a) { return float(bits::extractField(a, 0, 4)) / 16; }>},

      {v_cvt_i16_f16, lanewise<toInteger<i16, Half>>},
      {v_cvt_u16_f16, lanewise<toInteger<u16, Half>>},
      {v_cvt_i32_f32, lanewise<toInteger<i32, float>>},
      {v_cvt_u32_f32, lanewise<toInteger<u32, float>>},
      {v_cvt_i32_f64, lanewise<toInteger<i32, double>>},
      {v_cvt_u32_f64, lanewise<toInteger<u32, double>>},
      {v_cvt_floor_i32_f32, lanewise<[](float a) { return toInteger<i32>(std::floor(a)); }>},
      {v_cvt_nearest_i32_f32, lanewise<[](float a) { return toInteger<i32>(std::floor(a + 0.5)); }>},
      {v_cvt_pk_u8_f32, lanewise<insertByte>},
      {v_cvt_pk_i16_f32, lanewise<pack<toInteger<i16>, float>>},
      {v_cvt_pk_u16_f32, lanewise<pack<toInteger<u16>, float>>},
      {v_cvt_norm_i16_f16, lanewise<normalize<i16, Half>>},
      {v_cvt_norm_u16_f16, lanewise<normalize<u16, Half>>},
      {v_cvt_pk_norm_i16_f16, lanewise<pack<normalize<i16, Half>, Half>>},
      {v_cvt_pk_norm_u16_f16, lanewise<pack<normalize<u16, Half>, Half>>},
      {v_cvt_pk_norm_i16_f32, lanewise<pack<normalize<i16, float>, float>>},
      {v_cvt_pk_norm_u16_f32, lanewise<pack<normalize<u16, float>, float>>},
  });
  table.addAliases({
      {s_cvt_f16_f32, v_cvt_f16_f32},
      {s_cvt_f32_f16, v_cvt_f32_f16},
      {s_cvt_f32_i32, v_cvt_f32_i32},
      {s_cvt_f32_u32, v_cvt_f32_u32},
      {s_cvt_i32_f32, v_cvt_i32_f32},
      {s_cvt_u32_f32, v_cvt_u32_f32},
      {s_cvt_pk_rtz_f16_f32, v_cvt_pk_rtz_f16_f32},
  });
}

} // namespace swell::emulator
