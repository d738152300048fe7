#pragma once

#include "check/reference/value.h"

#include <cmath>
#include <limits>

namespace swell::check {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The parameters of a binary floating-point format.
struct FormatInfo {
  unsigned bits;
  int precision; ///< with the hidden bit
  int maxExponent;
  double smallestNormal;
  double largest;
};

const FormatInfo& infoOf(Format format);
double decode(uint64_t bits, Format format);
/// `number` must be a value of the format.
uint64_t encode(double number, Format format);
/// To nearest, ties to even.
double roundTo(Format format, double number);
/// The distance between neighbouring values of the format around `number`.
double ulpAt(double number, Format format);
/// a * b + c, rounded once to the format.
double fusedMultiplyAdd(double a, double b, double c, Format format);

/// Orders numbers with -0 before +0.
inline bool precedes(double a, double b) {
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

/// The floating-point results that the IR permits: an interval, and perhaps NaN.
struct Real {
  double value = 0; ///< the one that the interpreter follows
  double low = infinity;
  double high = -infinity;
  Nan nan = Nan::No;
  Doubt doubt = Doubt::None;
  /// The number of operations behind this value that may be reassociated, and what they would give without any
  /// cancellation. Together they bound the error of every other order.
  unsigned terms = 0;
  double scale = 0;

  static Real exactly(double number) {
    Real real{.value = number};
    real.include(number);
    return real;
  }
  static Real anything(double value) { return {.value = value, .low = -infinity, .high = infinity, .nan = Nan::Any}; }

  bool hasNumbers() const { return low <= high; }
  bool isOneNumber() const { return low == high && std::signbit(low) == std::signbit(high); }
  bool isExact() const { return isOneNumber() && nan == Nan::No; }
  bool mayBeZero() const { return low <= 0 && high >= 0; }
  bool mayBeInfinite() const { return hasNumbers() && (low == -infinity || high == infinity); }
  double magnitude() const { return std::fmax(std::fabs(low), std::fabs(high)); }
  bool contains(double number) const {
    return std::isnan(number) ? nan != Nan::No : !precedes(number, low) && !precedes(high, number);
  }

  void include(double number) {
    if (std::isnan(number) && nan == Nan::No)
      nan = Nan::Quiet;
    if (precedes(number, low))
      low = number;
    if (precedes(high, number))
      high = number;
  }
  void include(const Real& other);

  /// Lets a zero have either sign.
  void allowEitherZero();
  /// Lets denormals become zero.
  void allowFlush(Format format);
  /// Lets finite results err by `error`, and rounds to the format.
  void allowError(double error, Format format);
  /// Lets finite results other than zero err by `ulps`, and rounds to the format.
  void allowUlps(double ulps, Format format);
};

Real negated(Real real);
Real absolute(Real real);

Real readReal(const Scalar& scalar, Format format);
Scalar writeReal(const Real& real, Format format);

/// The results of a function that is monotonic in each operand, and NaN for NaN.
template <typename Function, typename... Reals>
Real atCorners(Function function, const Reals&... operands) {
  Real result = Real::exactly(function(operands.value...));
  ((result.nan = std::max(result.nan, operands.nan)), ...);
  if (!(operands.hasNumbers() && ...) || (operands.isExact() && ...))
    return result;
  // Between the corners may lie a zero that meets an infinity.
  if (sizeof...(operands) > 1 && (operands.mayBeInfinite() || ...) && (operands.mayBeZero() || ...))
    return Real::anything(result.value);
  for (unsigned corner = 0; corner < 1u << sizeof...(operands); ++corner) {
    unsigned position = 0;
    double ends[] = {(corner >> position++ & 1 ? operands.high : operands.low)...};
    double number = [&]<size_t... Index>(std::index_sequence<Index...>) {
      return function(ends[Index]...);
    }(std::index_sequence_for<Reals...>());
    if (std::isnan(number))
      return Real::anything(result.value);
    result.include(number);
  }
  return result;
}

} // namespace swell::check
