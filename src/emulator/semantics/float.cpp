// Floating-point arithmetic whose results are exact or correctly rounded.

#include "emulator/semantics/lanes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace swell::emulator {

using namespace target;

namespace {

/// The host's type for arithmetic on an operand.
template <typename Float>
using Host = std::conditional_t<std::same_as<Float, float>, float, double>;

template <typename Float>
using Bits = std::conditional_t<std::same_as<Float, float>, uint32_t, uint64_t>;

template <typename Float>
constexpr Bits<Float> quietBit = Bits<Float>(1) << (std::numeric_limits<Host<Float>>::digits - 2);

template <typename Float>
bool isSignalling(Float a) {
  return std::isnan(a) && !(std::bit_cast<Bits<Float>>(a) & quietBit<Float>);
}

template <typename Float>
Float quieten(Float a) {
  return std::isnan(a) ? std::bit_cast<Host<Float>>(std::bit_cast<Bits<Float>>(a) | quietBit<Float>) : Host<Float>(a);
}

template <typename Float>
Float add(Float a, Float b) {
  return a + b;
}

template <typename Float>
Float subtract(Float a, Float b) {
  return a - b;
}

template <typename Float>
Float subtractReversed(Float a, Float b) {
  return b - a;
}

template <typename Float>
Float multiply(Float a, Float b) {
  return a * b;
}

template <typename Float>
Float fusedMultiplyAdd(Float a, Float b, Float c) {
  return std::fma(Host<Float>(a), Host<Float>(b), Host<Float>(c));
}

/// The product is rounded and flushed before the addition.
template <typename Float>
Float multiplyAdd(Lane lane, Float a, Float b, Float c) {
  return fromBits<Float>(toBits<Float>(a * b, lane.call), lane.call) + c;
}

float multiplyLegacy(float a, float b) {
  return a == 0 || b == 0 ? 0 : a * b;
}

float multiplyAddLegacy(Lane lane, float a, float b, float c) {
  return multiplyAdd(lane, multiplyLegacy(a, b), 1.f, c);
}

float multiplyForLighting(float a, float b, float c) {
  constexpr float lowest = std::numeric_limits<float>::lowest();
  return b > lowest && c > 0 ? multiplyLegacy(a, b) : lowest;
}

/// `v_mad_mix` flushes as f32's `v_mad` does, and f16 inputs and results too [LLVM PR 224911; Mesa issue 6178].
float mixedMultiplyAdd(float a, float b, float c) {
  auto flush = [](float value) { return std::bit_cast<float>(flushDenormal(std::bit_cast<uint32_t>(value))); };
  return flush(flush(flush(a) * flush(b)) + flush(c));
}

template <float function(float, float, float)>
Half narrowed(float a, float b, float c) {
  return function(a, b, c);
}

/// Of two numbers, with -0 below +0.
template <bool isMaximum, typename Float>
Float extreme(Float a, Float b) {
  bool isBelow = a < b || (a == b && std::signbit(a));
  return isBelow == isMaximum ? b : a;
}

/// A number wins over a NaN, but in IEEE mode not over a signalling one.
template <typename Float, bool isMaximum>
Float extremeNumber(Lane lane, Float a, Float b) {
  if (!std::isnan(a) && !std::isnan(b))
    return extreme<isMaximum>(a, b);
  bool isIeee = lane.call.wave.mode.bits & Mode::ieee;
  if (isIeee && (isSignalling(a) || isSignalling(b)))
    return quieten(isSignalling(a) ? a : b);
  Float chosen = std::isnan(b) ? a : b;
  return lane.has(Trait::IeeeModeBit) ? chosen : quieten(chosen);
}

/// A NaN wins.
template <typename Float, bool isMaximum>
Float extremeOrNan(Lane, Float a, Float b) {
  if (std::isnan(a) || std::isnan(b))
    return quieten(std::isnan(a) && (isSignalling(a) || !isSignalling(b)) ? a : b);
  return extreme<isMaximum>(a, b);
}

template <typename Float>
using Binary = Float(Lane, Float, Float);

template <typename Float, Binary<Float> first, Binary<Float> second>
Float chain(Lane lane, Float a, Float b, Float c) {
  return second(lane, first(lane, a, b), c);
}

template <typename Float>
Float median(Lane lane, Float a, Float b, Float c) {
  if (std::isnan(a) || std::isnan(b) || std::isnan(c))
    return chain<Float, extremeNumber<Float, false>, extremeNumber<Float, false>>(lane, a, b, c);
  Float largest = extreme<true>(extreme<true>(a, b), c);
  return largest == a ? extreme<true>(b, c) : extreme<true>(a, largest == b ? c : b);
}

template <typename Float>
Float truncate(Float a) {
  return quieten<Float>(std::trunc(a));
}

template <typename Float>
Float ceiling(Float a) {
  return quieten<Float>(std::ceil(a));
}

template <typename Float>
Float floor(Float a) {
  return quieten<Float>(std::floor(a));
}

/// Whatever the rounding mode.
template <typename Float>
Float roundToEven(Float a) {
  Host<Float> away = std::round(a);
  return quieten<Float>(std::abs(away - a) == 0.5 ? 2 * std::round(a / 2) : away);
}

template <typename Float>
Float fraction(Float a) {
  constexpr Host<Float> belowOne =
      1 - (std::same_as<Float, Half> ? 0x1p-11 : std::numeric_limits<Host<Float>>::epsilon() / 2);
  return std::min<Host<Float>>(a - std::floor(a), belowOne);
}

/// Every f16 and f32 is a normal double, so its fields give what `std::frexp` and `std::ldexp` do, with no call.
namespace widened {
constexpr int fractionBits = 52;
constexpr int bias = 1023;
constexpr uint64_t exponentField = uint64_t(0x7ff) << fractionBits;

int exponent(double a) {
  return int((std::bit_cast<uint64_t>(a) & exponentField) >> fractionBits) - (bias - 1);
}

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(uint64_t(exponent + bias) << fractionBits);
}
} // namespace widened

template <typename Integer, typename Float>
Integer exponent(Float a) {
  int result = widened::exponent(a);
  if constexpr (std::same_as<Float, double>)
    std::frexp(a, &result);
  return Integer(std::isfinite(a) && a != 0 ? result : 0);
}

template <typename Float>
Float mantissa(Float a) {
  if constexpr (std::same_as<Float, double>) {
    int unused = 0;
    return quieten(std::frexp(a, &unused));
  } else {
    return quieten<Float>(Host<Float>(a * widened::powerOfTwo(-exponent<int>(a))));
  }
}

template <typename Float, typename Integer>
Float scale(Float a, Integer amount) {
  constexpr int enough = std::same_as<Float, Half> ? 64 : std::same_as<Float, float> ? 512 : 4096;
  int clamped = std::clamp<int>(amount, -enough, enough);
  if constexpr (std::same_as<Float, double>)
    return std::ldexp(a, clamped);
  else
    return Host<Float>(a * widened::powerOfTwo(clamped));
}

/// The three instructions around a division. The manuals' pseudo-code for them has the wrong direction for some
/// scalings; these follow from what the division sequence needs.
template <typename Float>
struct Division {
  using Limits = std::numeric_limits<Float>;
  static constexpr int shift = sizeof(Float) == 4 ? 64 : 128;
  static constexpr int hugeQuotient = sizeof(Float) == 4 ? 96 : 768;
  static constexpr int tinyNumerator = sizeof(Float) == 4 ? 23 : 53;

  static int biasedExponent(Float a) { return int(std::bit_cast<Bits<Float>>(std::abs(a)) >> (Limits::digits - 1)); }

  /// The flag says that the quotient is scaled too.
  static WithFlag<Float> scale(Float value, Float denominator, Float numerator) {
    if (numerator == 0 || denominator == 0)
      return {Limits::quiet_NaN(), false};
    auto scaledIf = [&](bool applies, int amount) { return applies ? std::ldexp(value, amount) : value; };
    if (biasedExponent(numerator) - biasedExponent(denominator) >= hugeQuotient)
      return {scaledIf(value == denominator, shift), true};
    if (biasedExponent(denominator) == 0)
      return {scaledIf(true, shift), false};
    bool isReciprocalTiny = std::abs(denominator) > 1 / Limits::min();
    bool isQuotientTiny = std::abs(denominator) > std::abs(numerator) / Limits::min();
    if (isReciprocalTiny)
      return {scaledIf(!isQuotientTiny || value == denominator, -shift), isQuotientTiny};
    if (isQuotientTiny)
      return {scaledIf(value == numerator, shift), true};
    return {scaledIf(biasedExponent(numerator) <= tinyNumerator, shift), false};
  }

  /// Undoes the scaling before it rounds.
  static Float multiplyAddAndScale(Float a, Float b, Float c, bool isScaled) {
    Float sum = std::fma(a, b, c);
    if (!isScaled)
      return sum;
    if (std::abs(c) >= 2)
      return std::ldexp(sum, shift);
    Float result = std::ldexp(sum, -shift);
    // Rounding twice errs only where the first rounding made a tie.
    Float error = std::fma(a, b, c - sum);
    Float excess = std::ldexp(result, shift) - sum;
    bool isTie = std::abs(excess) == std::ldexp(Limits::denorm_min(), shift - 1);
    if (isTie && error != 0 && std::signbit(error) != std::signbit(excess))
      return std::ldexp(sum - excess, -shift);
    return result;
  }
};

template <typename Float>
Float fixUpDivision(Float quotient, Float denominator, Float numerator) {
  using Limits = std::numeric_limits<Host<Float>>;
  if (std::isnan(numerator) || std::isnan(denominator))
    return quieten(std::isnan(numerator) ? numerator : denominator);
  if ((numerator == 0 && denominator == 0) || (std::isinf(numerator) && std::isinf(denominator)))
    return -Limits::quiet_NaN();
  Host<Float> sign = std::signbit(numerator) != std::signbit(denominator) ? -1 : 1;
  if (denominator == 0 || std::isinf(numerator))
    return sign * Limits::infinity();
  if (numerator == 0 || std::isinf(denominator))
    return sign * 0;
  if constexpr (!std::same_as<Float, Half>) {
    int exponent = Division<Float>::biasedExponent(numerator) - Division<Float>::biasedExponent(denominator);
    if (exponent < Limits::min_exponent - Limits::digits - 1)
      return sign * Limits::min() * Limits::min();
    if (!std::isfinite(quotient))
      return sign * Limits::max() * 2;
  }
  return std::copysign(quotient, sign);
}

/// A cube map's face, its two coordinates and twice its major axis.
template <unsigned part>
float cubeMap(float x, float y, float z) {
  using Parts = std::array<float, 4>;
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return (z < 0 ? Parts{5, -x, -y, 2 * z} : Parts{4, x, -y, 2 * z})[part];
  if (std::abs(y) >= std::abs(x))
    return (y < 0 ? Parts{3, x, -z, 2 * y} : Parts{2, x, z, 2 * y})[part];
  return (x < 0 ? Parts{1, z, -y, 2 * x} : Parts{0, -z, -y, 2 * x})[part];
}

SWELL_INLINE double sumOfProducts(const FloatFormat& format, uint32_t a, uint32_t b) {
  return format.decode(a & 0xffff) * format.decode(b & 0xffff) + format.decode(a >> 16) * format.decode(b >> 16);
}

template <typename Float, const FloatFormat& format>
SWELL_INLINE Float dot(uint32_t a, uint32_t b, Float c) {
  return Host<Float>(sumOfProducts(format, a, b) + c);
}

float dotOfHalves(Lane lane, uint32_t a, uint32_t b, float c) {
  auto flushed = [&](uint32_t pair) {
    uint32_t cleared = flushDenormal(uint16_t(pair)) | uint32_t(flushDenormal(uint16_t(pair >> 16))) << 16;
    return lane.has(Trait::Dot2FlushesHalves) ? cleared : pair;
  };
  return dot<float, formats::f16>(flushed(a), flushed(b), c);
}

uint16_t dotToBfloat(uint32_t a, uint32_t b, uint16_t c) {
  return uint16_t(formats::bf16.encode(sumOfProducts(formats::bf16, a, b) + formats::bf16.decode(c)));
}

void addArithmetic(SemanticsTable& table) {
  using enum Opcode;
  using enum Denormals;
  table.add({
      {v_add_f16, lanewise<add<Half>>},
      {v_add_f32, lanewise<add<float>>},
      {v_add_f64, lanewise<add<double>>},
      {v_sub_f16, lanewise<subtract<Half>>},
      {v_sub_f32, lanewise<subtract<float>>},
      {v_subrev_f16, lanewise<subtractReversed<Half>>},
      {v_subrev_f32, lanewise<subtractReversed<float>>},
      {v_mul_f16, lanewise<multiply<Half>>},
      {v_mul_f32, lanewise<multiply<float>>},
      {v_mul_f64, lanewise<multiply<double>>},
      {v_fma_f16, lanewise<fusedMultiplyAdd<Half>>},
      {v_fma_f32, lanewise<fusedMultiplyAdd<float>>},
      {v_fma_f64, lanewise<fusedMultiplyAdd<double>>},
      {v_mad_f16, lanewise<multiplyAdd<Half>, Flushed>},
      {v_mad_f32, lanewise<multiplyAdd<float>, Flushed>},
      {v_fma_mixlo_f16, lanewise<narrowed<fusedMultiplyAdd<float>>>},
      {v_mad_mix_f32, lanewise<mixedMultiplyAdd, Flushed>},
      {v_mad_mixlo_f16, lanewise<narrowed<mixedMultiplyAdd>, Flushed>},
      {v_mul_dx9_zero_f32, lanewise<multiplyLegacy>},
      {v_mad_legacy_f32, lanewise<multiplyAddLegacy, Flushed>},
      {v_fma_dx9_zero_f32,
       lanewise<[](float a, float b, float c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); }>},
      {v_mullit_f32, lanewise<multiplyForLighting>},
      {v_dot2_f32_f16, lanewise<dotOfHalves>},
      {v_dot2_f32_bf16, lanewise<dot<float, formats::bf16>>},
      {v_dot2_f16_f16, lanewise<dot<Half, formats::f16>>},
      {v_dot2_bf16_bf16, lanewise<dotToBfloat>},
      {v_div_scale_f32, lanewise<Division<float>::scale>},
      {v_div_scale_f64, lanewise<Division<double>::scale>},
      {v_div_fmas_f32, lanewise<Division<float>::multiplyAddAndScale, InputsKept>},
      {v_div_fmas_f64, lanewise<Division<double>::multiplyAddAndScale, InputsKept>},
      {v_div_fixup_f16, lanewise<fixUpDivision<Half>>},
      {v_div_fixup_f32, lanewise<fixUpDivision<float>>},
      {v_div_fixup_f64, lanewise<fixUpDivision<double>>},
      {v_cubeid_f32, lanewise<cubeMap<0>>},
      {v_cubesc_f32, lanewise<cubeMap<1>>},
      {v_cubetc_f32, lanewise<cubeMap<2>>},
      {v_cubema_f32, lanewise<cubeMap<3>>},
  });
  for (Opcode same : {v_fmac_f16, v_fmaak_f16, v_fmamk_f16, v_fma_legacy_f16, s_fmac_f16})
    table[same] = table[v_fma_f16];
  for (Opcode same : {v_fmac_f32, v_fmaak_f32, v_fmamk_f32, v_fma_mix_f32, s_fmac_f32, s_fmaak_f32, s_fmamk_f32})
    table[same] = table[v_fma_f32];
  for (Opcode same : {v_mac_f16, v_madak_f16, v_madmk_f16, v_mad_legacy_f16})
    table[same] = table[v_mad_f16];
  for (Opcode same : {v_mac_f32, v_madak_f32, v_madmk_f32})
    table[same] = table[v_mad_f32];
  table.addAliases({
      {v_fmac_f64, v_fma_f64},
      {v_fma_mixhi_f16, v_fma_mixlo_f16},
      {v_mad_mixhi_f16, v_mad_mixlo_f16},
      {v_mac_legacy_f32, v_mad_legacy_f32},
      {v_fmac_dx9_zero_f32, v_fma_dx9_zero_f32},
      {v_dot2acc_f32_f16, v_dot2_f32_f16},
      {v_dot2acc_f32_bf16, v_dot2_f32_bf16},
      {v_div_fixup_legacy_f16, v_div_fixup_f16},
      {s_add_f16, v_add_f16},
      {s_add_f32, v_add_f32},
      {s_sub_f16, v_sub_f16},
      {s_sub_f32, v_sub_f32},
      {s_mul_f16, v_mul_f16},
      {s_mul_f32, v_mul_f32},
  });
  table.addPacked({
      {v_pk_add_f16, v_add_f16},
      {v_pk_add_f32, v_add_f32},
      {v_pk_mul_f16, v_mul_f16},
      {v_pk_mul_f32, v_mul_f32},
      {v_pk_fma_f16, v_fma_f16},
      {v_pk_fmac_f16, v_fma_f16},
      {v_pk_fma_f32, v_fma_f32},
  });
}

/// The opcodes that come for f16 and f32, and some for f64.
template <typename Float>
void addFamilies(SemanticsTable& table) {
  using enum Opcode;
  using enum Denormals;
  using Integer = std::conditional_t<std::same_as<Float, Half>, int16_t, int32_t>;
  constexpr auto min = extremeNumber<Float, false>;
  constexpr auto max = extremeNumber<Float, true>;
  constexpr auto minimum = extremeOrNan<Float, false>;
  constexpr auto maximum = extremeOrNan<Float, true>;
  auto of = [](Opcode f16, Opcode f32, Opcode f64 = invalid) {
    return std::same_as<Float, Half> ? f16 : std::same_as<Float, float> ? f32 : f64;
  };
  table.add({
      {of(v_min_f16, v_min_f32, v_min_f64), lanewise<min, Selected>},
      {of(v_max_f16, v_max_f32, v_max_f64), lanewise<max, Selected>},
      {of(v_minimum_f16, v_minimum_f32, v_minimum_f64), lanewise<minimum>},
      {of(v_maximum_f16, v_maximum_f32, v_maximum_f64), lanewise<maximum>},
      {of(v_trunc_f16, v_trunc_f32, v_trunc_f64), lanewise<truncate<Float>>},
      {of(v_ceil_f16, v_ceil_f32, v_ceil_f64), lanewise<ceiling<Float>>},
      {of(v_floor_f16, v_floor_f32, v_floor_f64), lanewise<floor<Float>>},
      {of(v_rndne_f16, v_rndne_f32, v_rndne_f64), lanewise<roundToEven<Float>>},
      {of(v_fract_f16, v_fract_f32, v_fract_f64), lanewise<fraction<Float>>},
      {of(v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64), lanewise<mantissa<Float>>},
      {of(v_frexp_exp_i16_f16, v_frexp_exp_i32_f32, v_frexp_exp_i32_f64), lanewise<exponent<Integer, Float>>},
      {of(v_ldexp_f16, v_ldexp_f32, v_ldexp_f64), lanewise<scale<Float, Integer>>},
  });
  if constexpr (!std::same_as<Float, double>) {
    table.add({
        {of(v_min3_f16, v_min3_f32), lanewise<chain<Float, min, min>, Selected>},
        {of(v_max3_f16, v_max3_f32), lanewise<chain<Float, max, max>, Selected>},
        {of(v_med3_f16, v_med3_f32), lanewise<median<Float>, Selected>},
        {of(v_minmax_f16, v_minmax_f32), lanewise<chain<Float, min, max>>},
        {of(v_maxmin_f16, v_maxmin_f32), lanewise<chain<Float, max, min>>},
        {of(v_minimum3_f16, v_minimum3_f32), lanewise<chain<Float, minimum, minimum>>},
        {of(v_maximum3_f16, v_maximum3_f32), lanewise<chain<Float, maximum, maximum>>},
        {of(v_minimummaximum_f16, v_minimummaximum_f32), lanewise<chain<Float, minimum, maximum>>},
        {of(v_maximumminimum_f16, v_maximumminimum_f32), lanewise<chain<Float, maximum, minimum>>},
    });
    table.addAliases({
        {of(s_min_f16, s_min_f32), of(v_min_f16, v_min_f32)},
        {of(s_max_f16, s_max_f32), of(v_max_f16, v_max_f32)},
        {of(s_minimum_f16, s_minimum_f32), of(v_minimum_f16, v_minimum_f32)},
        {of(s_maximum_f16, s_maximum_f32), of(v_maximum_f16, v_maximum_f32)},
        {of(s_trunc_f16, s_trunc_f32), of(v_trunc_f16, v_trunc_f32)},
        {of(s_ceil_f16, s_ceil_f32), of(v_ceil_f16, v_ceil_f32)},
        {of(s_floor_f16, s_floor_f32), of(v_floor_f16, v_floor_f32)},
        {of(s_rndne_f16, s_rndne_f32), of(v_rndne_f16, v_rndne_f32)},
    });
  }
}

} // namespace

void addFloatSemantics(SemanticsTable& table) {
  using enum Opcode;
  addArithmetic(table);
  addFamilies<Half>(table);
  addFamilies<float>(table);
  addFamilies<double>(table);
  table.add({
      {v_min_legacy_f32, lanewise<[](float a, float b) { return a < b ? a : b; }, Denormals::Selected>},
      {v_max_legacy_f32, lanewise<[](float a, float b) { return a >= b ? a : b; }, Denormals::Selected>},
  });
  table.addPacked({
      {v_pk_min_f16, v_min_f16},
      {v_pk_max_f16, v_max_f16},
      {v_pk_minimum_f16, v_minimum_f16},
      {v_pk_maximum_f16, v_maximum_f16},
      {v_pk_minimum3_f16, v_minimum3_f16},
      {v_pk_maximum3_f16, v_maximum3_f16},
  });
}

} // namespace swell::emulator
