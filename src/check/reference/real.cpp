#include "check/reference/real.h"

#include <algorithm>
#include <bit>

namespace swell::check {
namespace {

constexpr FormatInfo formats[] = {
    {},
    {16, 11, 15, 0x1p-14, 65504},
    {16, 8, 127, 0x1p-126, 0x1.fep127},
    {32, 24, 127, 0x1p-126, std::numeric_limits<float>::max()},
    {64, 53, 1023, 0x1p-1022, std::numeric_limits<double>::max()},
};

uint64_t signBit(Format format) {
  return uint64_t(1) << (infoOf(format).bits - 1);
}
uint64_t fractionMask(Format format) {
  return lowMask(infoOf(format).precision - 1);
}
uint64_t infinityBits(Format format) {
  return (signBit(format) - 1) & ~fractionMask(format);
}
uint64_t quietBit(Format format) {
  return (fractionMask(format) + 1) / 2;
}

/// The values whose bits match `scalar` where those are known.
Real fromKnownBits(const Scalar& scalar, Format format) {
  uint64_t sign = signBit(format);
  uint64_t least = scalar.bits & ~scalar.unknown & ~sign;
  uint64_t most = (scalar.bits | scalar.unknown) & ~sign;
  Real real;
  if (most > infinityBits(format))
    real.nan = least & quietBit(format) ? Nan::Quiet : Nan::Any;
  if (least <= infinityBits(format)) {
    real.low = decode(least, format);
    real.high = decode(std::min(most, infinityBits(format)), format);
  }
  if (scalar.unknown & sign)
    real.include(negated(real));
  else if (scalar.bits & sign)
    real = negated(real);
  return real;
}

uint64_t unknownBits(const Real& real, Format format) {
  uint64_t all = lowMask(infoOf(format).bits);
  if (real.nan != Nan::No)
    return real.hasNumbers() ? all : all & ~infinityBits(format);
  uint64_t low = encode(roundTo(format, real.low), format);
  uint64_t high = encode(roundTo(format, real.high), format);
  uint64_t sign = signBit(format);
  if ((low ^ high) & sign)
    return sign | lowMask(std::bit_width((low | high) & ~sign));
  return lowMask(std::bit_width(low ^ high));
}

} // namespace

const FormatInfo& infoOf(Format format) {
  return formats[static_cast<unsigned>(format)];
}

double decode(uint64_t bits, Format format) {
  switch (format) {
  case Format::Double:
    return std::bit_cast<double>(bits);
  case Format::Single:
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  case Format::BFloat:
    return decode(bits << 16, Format::Single);
  default:
    // In a double's fields, the same bits stand for a number smaller by the difference of the biases.
    uint64_t magnitude = (bits & 0x7fff) << 42;
    double number = (bits & 0x7c00) == 0x7c00 ? std::bit_cast<double>(magnitude | 0x7ffull << 52)
                    : bits & 0x7c00           ? std::bit_cast<double>(magnitude) * 0x1p1008
                                              : static_cast<double>(bits & 0x3ff) * 0x1p-24;
    return bits & 0x8000 ? -number : number;
  }
}

uint64_t encode(double number, Format format) {
  if (std::isnan(number))
    return infinityBits(format) | quietBit(format);
  switch (format) {
  case Format::Double:
    return std::bit_cast<uint64_t>(number);
  case Format::Single:
    return std::bit_cast<uint32_t>(static_cast<float>(number));
  case Format::BFloat:
    return encode(number, Format::Single) >> 16;
  default:
    double size = std::fabs(number);
    uint64_t magnitude = std::isinf(size) ? 0x7c00
                         : size < 0x1p-14 ? static_cast<uint64_t>(size * 0x1p24)
                                          : std::bit_cast<uint64_t>(size * 0x1p-1008) >> 42;
    return magnitude | (std::signbit(number) ? 0x8000 : 0);
  }
}

double ulpAt(double number, Format format) {
  const FormatInfo& info = infoOf(format);
  double size = std::max(std::fabs(number), info.smallestNormal);
  double power = std::bit_cast<double>(std::bit_cast<uint64_t>(size) & ~lowMask(52));
  return power / static_cast<double>(uint64_t(1) << (info.precision - 1));
}

double roundTo(Format format, double number) {
  if (format == Format::Single)
    return static_cast<float>(number);
  if (format == Format::Double || !std::isfinite(number))
    return number;
  double ulp = ulpAt(number, format);
  double rounded = std::nearbyint(number / ulp) * ulp;
  return std::fabs(rounded) > infoOf(format).largest ? std::copysign(infinity, number) : rounded;
}

double fusedMultiplyAdd(double a, double b, double c, Format format) {
  if (format == Format::Double)
    return std::fma(a, b, c);
  // The product is exact. Rounding the sum to odd keeps the second rounding from going wrong.
  double product = a * b;
  double sum = product + c;
  double share = sum - product;
  double lost = (product - (sum - share)) + (c - share);
  if (std::isfinite(sum) && lost != 0 && !(std::bit_cast<uint64_t>(sum) & 1))
    sum = std::nextafter(sum, std::copysign(infinity, lost));
  return roundTo(format, sum);
}

void Real::include(const Real& other) {
  nan = std::max(nan, other.nan);
  if (!other.hasNumbers())
    return;
  include(other.low);
  include(other.high);
}

void Real::allowEitherZero() {
  if (low == 0)
    low = -0.0;
  if (high == 0)
    high = 0.0;
}

void Real::allowFlush(Format format) {
  double normal = infoOf(format).smallestNormal;
  if (low > 0 && low <= normal)
    low = 0.0;
  if (high < 0 && high >= -normal)
    high = -0.0;
  if (std::fabs(value) < normal) {
    value = std::copysign(0.0, value);
    include(value);
  }
}

void Real::allowError(double error, Format format) {
  value = roundTo(format, value);
  if (!hasNumbers())
    return;
  low = roundTo(format, std::isfinite(low) && error ? low - error : low);
  high = roundTo(format, std::isfinite(high) && error ? high + error : high);
}

void Real::allowUlps(double ulps, Format format) {
  auto moved = [&](double end, double direction) {
    if (end == 0 || !std::isfinite(end))
      return end;
    double result = end + direction * ulps * ulpAt(end, format);
    return roundTo(format, std::signbit(result) == std::signbit(end) ? result : std::copysign(0.0, end));
  };
  value = roundTo(format, value);
  low = moved(low, -1);
  high = moved(high, 1);
}

Real negated(Real real) {
  std::swap(real.low, real.high);
  real.low = -real.low;
  real.high = -real.high;
  real.value = -real.value;
  return real;
}

Real absolute(Real real) {
  real.value = std::fabs(real.value);
  if (real.hasNumbers()) {
    double most = real.magnitude();
    real.low = real.mayBeZero() ? 0.0 : std::min(std::fabs(real.low), std::fabs(real.high));
    real.high = most;
  }
  return real;
}

Real readReal(const Scalar& scalar, Format format) {
  double value = decode(scalar.bits, format);
  if (scalar.format == format)
    return {value, scalar.low, scalar.high, scalar.nan, scalar.doubt, scalar.terms, scalar.scale};
  if (scalar.isFixed() && !std::isnan(value))
    return {value, value, value};
  Scalar data = asData(scalar, infoOf(format).bits);
  Real real = fromKnownBits(data, format);
  real.value = value;
  real.doubt = data.doubt;
  return real;
}

Scalar writeReal(const Real& real, Format format) {
  uint64_t bits = encode(real.value, format);
  if (real.doubt == Doubt::Poison)
    return Scalar::doubtful(Doubt::Poison, infoOf(format).bits, bits);
  if (real.isExact() && !real.terms)
    return {.bits = bits};
  uint64_t unknown = unknownBits(real, format);
  return {.bits = bits,
          .unknown = unknown,
          .low = real.low,
          .high = real.high,
          .scale = static_cast<float>(real.scale),
          .terms = static_cast<uint8_t>(real.terms),
          .doubt = unknown ? std::max(real.doubt, Doubt::Open) : Doubt::None,
          .format = format,
          .nan = real.nan};
}

} // namespace swell::check
