// The instructions that the manuals give an error bound for. They use it, so that code cannot rely on more.

#include "emulator/semantics/lanes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace swell::emulator {

using namespace target;

namespace {

double reciprocal(double a) {
  return 1 / a;
}

double squareRoot(double a) {
  return std::sqrt(a);
}

double reciprocalRoot(double a) {
  return 1 / std::sqrt(a);
}

double exponential(double a) {
  return std::exp2(a);
}

double logarithm(double a) {
  return std::log2(a);
}

/// Of an angle in revolutions, and exact at the quarters.
double sine(double turns) {
  double reduced = std::remainder(turns, 1);
  if (std::abs(reduced) > 0.25)
    reduced = std::copysign(0.5, reduced) - reduced;
  return reduced == 0 && turns != 0 ? 0 : std::sin(2 * std::numbers::pi * reduced);
}

double cosine(double turns) {
  return sine(0.25 - std::abs(std::remainder(turns, 1)));
}

/// The same for the same operand, as on hardware.
bool errs(Lane lane, double operand) {
  return !lane.call.wave.run.options.exactApproximations &&
         std::bit_cast<uint64_t>(operand) * 0x9e37'79b9'7f4a'7c15 >> 63;
}

/// Within 1 ULP: either neighbour of the true value.
template <double function(double)>
float single(Lane lane, float a) {
  double exact = function(a);
  auto nearest = float(exact);
  if (nearest == exact || !std::isnormal(nearest) || !errs(lane, a))
    return nearest;
  float other = std::nextafter(nearest, exact > nearest ? HUGE_VALF : -HUGE_VALF);
  return std::isnormal(other) ? other : nearest;
}

/// The bound of 0.51 ULP leaves next to no choice.
template <double function(double)>
Half half(Half a) {
  return function(a);
}

/// Within 2^29 ULP: only the bits of an f32 are right.
template <double function(double)>
double wide(Lane lane, double a) {
  constexpr uint64_t unreliable = (1 << 29) - 1;
  double exact = function(a);
  auto bits = std::bit_cast<uint64_t>(exact);
  if (!std::isnormal(exact) || !(bits & unreliable) || lane.call.wave.run.options.exactApproximations)
    return exact;
  return std::bit_cast<double>(errs(lane, a) ? bits | unreliable : bits & ~unreliable);
}

/// The manuals promise that Newton's method takes a reciprocal to the correctly rounded one.
template <typename Float, Float estimate(Lane, Float), unsigned steps>
Float convergent(Lane lane, Float a) {
  Float first = estimate(lane, a);
  Float refined = first;
  for (unsigned step = 0; step < steps; ++step)
    refined = std::fma(std::fma(-a, refined, Float(1)), refined, refined);
  return refined == 1 / a ? first : 1 / a;
}

/// Older processors take only 256 revolutions either way.
template <typename Float, double function(double)>
Float trigonometric(Lane lane, Float turns) {
  if (lane.has(Trait::TrigReducedRange) && std::isfinite(turns) && std::abs(turns) > 256)
    turns = 0;
  if constexpr (std::same_as<Float, Half>)
    return half<function>(turns);
  else
    return single<function>(lane, turns);
}

template <typename Float, Float function(Lane, Float)>
Float clamped(Lane lane, Float a) {
  return std::clamp(function(lane, a), std::numeric_limits<Float>::lowest(), std::numeric_limits<Float>::max());
}

template <float function(Lane, float)>
float zeroForInfinity(Lane lane, float a) {
  float result = function(lane, a);
  return std::isinf(result) ? std::copysign(0.f, result) : result;
}

/// 53 bits of 2/pi, from the place that reducing `angle` needs.
double twoOverPiSegment(double angle, uint32_t segment) {
  static constexpr uint64_t fraction[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  int exponent = int(std::bit_cast<uint64_t>(angle) >> 52 & 0x7ff);
  int skipped = int(segment % 32) * 53 + std::max(exponent - 1077, 0);
  uint64_t bits = 0;
  for (size_t place = skipped; place < size_t(skipped) + 53; ++place)
    bits = bits << 1 | (place / 64 < std::size(fraction) ? fraction[place / 64] >> (63 - place % 64) & 1 : 0);
  return std::ldexp(double(bits), -53 - skipped + (exponent >= 1968 ? 128 : 0));
}

} // namespace

void addApproximateSemantics(SemanticsTable& table) {
  using enum Opcode;
  using enum Denormals;
  table.add({
      {v_rcp_f16, lanewise<half<reciprocal>>},
      {v_rcp_f32, lanewise<convergent<float, single<reciprocal>, 1>, Flushed>},
      {v_rcp_f64, lanewise<convergent<double, wide<reciprocal>, 2>>},
      {v_sqrt_f16, lanewise<half<squareRoot>>},
      {v_sqrt_f32, lanewise<single<squareRoot>, Flushed>},
      {v_sqrt_f64, lanewise<wide<squareRoot>>},
      {v_rsq_f16, lanewise<half<reciprocalRoot>>},
      {v_rsq_f32, lanewise<single<reciprocalRoot>, Flushed>},
      {v_rsq_f64, lanewise<wide<reciprocalRoot>>},
      {v_exp_f16, lanewise<half<exponential>>},
      {v_exp_f32, lanewise<single<exponential>, Flushed>},
      {v_log_f16, lanewise<half<logarithm>>},
      {v_log_f32, lanewise<single<logarithm>, Flushed>},
      {v_sin_f16, lanewise<trigonometric<Half, sine>>},
      {v_sin_f32, lanewise<trigonometric<float, sine>>},
      {v_cos_f16, lanewise<trigonometric<Half, cosine>>},
      {v_cos_f32, lanewise<trigonometric<float, cosine>>},
      {v_trig_preop_f64, lanewise<twoOverPiSegment>},
      {v_log_clamp_f32, lanewise<clamped<float, single<logarithm>>, Flushed>},
      {v_rcp_clamp_f32, lanewise<clamped<float, single<reciprocal>>, Flushed>},
      {v_rsq_clamp_f32, lanewise<clamped<float, single<reciprocalRoot>>, Flushed>},
      {v_rcp_clamp_f64, lanewise<clamped<double, wide<reciprocal>>>},
      {v_rsq_clamp_f64, lanewise<clamped<double, wide<reciprocalRoot>>>},
      {v_rcp_legacy_f32, lanewise<zeroForInfinity<single<reciprocal>>, Flushed>},
      {v_rsq_legacy_f32, lanewise<zeroForInfinity<single<reciprocalRoot>>, Flushed>},
  });
  table.addAliases({
      {v_rcp_iflag_f32, v_rcp_f32},
      {v_exp_legacy_f32, v_exp_f32},
      {v_log_legacy_f32, v_log_f32},
      {v_s_rcp_f16, v_rcp_f16},
      {v_s_rcp_f32, v_rcp_f32},
      {v_s_sqrt_f16, v_sqrt_f16},
      {v_s_sqrt_f32, v_sqrt_f32},
      {v_s_rsq_f16, v_rsq_f16},
      {v_s_rsq_f32, v_rsq_f32},
      {v_s_exp_f16, v_exp_f16},
      {v_s_exp_f32, v_exp_f32},
      {v_s_log_f16, v_log_f16},
      {v_s_log_f32, v_log_f32},
  });
}

} // namespace swell::emulator
