// Floating-point arithmetic, with the freedom that flags and approximate instructions give.

#include "check/semantics/floats.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <numbers>

namespace swell::check {
namespace {

/// What v_rcp_f64, v_rsq_f64 and v_sqrt_f64 may err by.
constexpr double coarseDoubleUlps = 0x1p29;
/// The longest chain that a compiler is taken to reorder at once.
constexpr unsigned mostTerms = 16;

double scaleOf(const Real& real) {
  return real.terms ? std::max(real.scale, real.magnitude()) : real.magnitude();
}

/// Widens `result` by what another order of the operations behind it could change.
Real reassociated(Real result, double scale, unsigned earlierTerms, Format format) {
  const FormatInfo& info = infoOf(format);
  if (earlierTerms && !(scale <= std::min(info.largest / 2, 0x1p126)))
    return Real::anything(result.value);
  result.terms = std::min(earlierTerms + 1, mostTerms);
  result.scale = scale;
  if (earlierTerms && scale != 0)
    result.allowError(result.terms * ulpAt(scale, format), format);
  if (earlierTerms)
    result.allowEitherZero();
  return result;
}

/// Whether a product could overflow or underflow on the way if it were regrouped with this factor.
bool isExtreme(const Real& real, Format format) {
  double limit = std::ldexp(1.0, std::min(infoOf(format).maxExponent, 127) / 2);
  double size = real.magnitude();
  return size > limit || (size != 0 && size < 1 / limit);
}

Real reassociatedProduct(const FloatCase& x, const Real& result, const Real& a, const Real& b, double scale) {
  if (!x.flags.reassociate)
    return result;
  unsigned terms = a.terms + b.terms;
  if (terms && (isExtreme(a, x.format) || isExtreme(b, x.format)))
    return Real::anything(result.value);
  return reassociated(result, scale, terms, x.format);
}

Real product(const Real& a, const Real& b, Format format) {
  return atCorners([format](double x, double y) { return roundTo(format, x * y); }, a, b);
}

Real fused(const Real& a, const Real& b, const Real& c, Format format) {
  return atCorners([format](double x, double y, double z) { return fusedMultiplyAdd(x, y, z, format); }, a, b, c);
}

/// A product that is rounded or, if it is fused into a later sum, not.
Real fusibleProduct(const Real& a, const Real& b, Format format) {
  Real result = product(a, b, format);
  if (format != Format::Double) {
    result.include(product(a, b, Format::Double));
  } else if (!a.isExact() || !b.isExact() || std::fma(a.value, b.value, -result.value) != 0) {
    result.include(std::nextafter(result.low, -infinity));
    result.include(std::nextafter(result.high, infinity));
  }
  // A product that overflows or underflows when rounded is beyond what the bounds can hold.
  bool vanished = format == Format::Double && result.magnitude() < 0x1p-960 && a.value != 0 && b.value != 0;
  if (vanished)
    result.allowError(0x1p-1073, format);
  if (format == Format::Double && result.mayBeInfinite() && !a.mayBeInfinite() && !b.mayBeInfinite())
    return Real::anything(result.value);
  return result;
}

template <bool Subtract>
Scalar add(FloatCase& x) {
  Real a = x.operand(0);
  Real b = Subtract ? negated(x.operand(1)) : x.operand(1);
  Real result = sum(a, b, x.format);
  if (x.flags.reassociate)
    result = reassociated(result, scaleOf(a) + scaleOf(b), a.terms + b.terms, x.format);
  return x.result(result);
}

Scalar multiply(FloatCase& x) {
  Real a = x.operand(0);
  Real b = x.operand(1);
  Real result = x.flags.contract ? fusibleProduct(a, b, x.format) : product(a, b, x.format);
  return x.result(reassociatedProduct(x, result, a, b, scaleOf(a) * scaleOf(b)));
}

template <bool MustFuse>
Scalar multiplyAdd(FloatCase& x) {
  Real a = x.operand(0);
  Real b = x.operand(1);
  Real c = x.operand(2);
  Real result = fused(a, b, c, x.format);
  if (!MustFuse || x.flags.reassociate) {
    Real rounded = product(a, b, x.format);
    if (x.flushes(x.format))
      rounded.allowFlush(x.format);
    result.include(sum(rounded, c, x.format));
  }
  if (x.flags.reassociate)
    result = reassociated(result, scaleOf(a) * scaleOf(b) + scaleOf(c), a.terms + b.terms + c.terms + 1, x.format);
  return x.result(result);
}

/// v_mad, which flushes whatever the mode.
Scalar flushingMultiplyAdd(FloatCase& x) {
  auto flushed = [&](Real real) {
    real.allowFlush(x.format);
    return real;
  };
  Real rounded = flushed(product(flushed(x.operand(0)), flushed(x.operand(1)), x.format));
  return x.result(flushed(sum(rounded, flushed(x.operand(2)), x.format)));
}

/// Zero times anything is +0.
template <bool Adds>
Scalar legacyMultiply(FloatCase& x) {
  Real a = x.operand(0);
  Real b = x.operand(1);
  Real zero = Adds ? sum(Real::exactly(0), x.operand(2), x.format) : Real::exactly(0);
  // The instruction passes its addend on, even if that is -0.
  if (Adds)
    zero.include(x.operand(2));
  if ((a.isExact() && a.value == 0) || (b.isExact() && b.value == 0))
    return x.result(zero);
  Real result = Adds ? fused(a, b, x.operand(2), x.format) : product(a, b, x.format);
  if (a.mayBeZero() || b.mayBeZero())
    result.include(zero);
  return x.result(result);
}

/// Not rounded to the format.
Real quotient(const Real& a, const Real& b) {
  Real result = atCorners([](double x, double y) { return x / y; }, a, b);
  return b.mayBeZero() && !b.isOneNumber() ? Real::anything(result.value) : result;
}

/// Rounds the result of an approximate instruction. Those of single precision flush whatever the mode.
Real approximated(Real real, double ulps, Format format, bool flushes) {
  real.allowUlps(ulps, format);
  if (flushes)
    real.allowFlush(format);
  return real;
}

Real flushedIf(Real real, bool flushes, Format format) {
  if (flushes)
    real.allowFlush(format);
  return real;
}

Scalar divide(FloatCase& x) {
  Real a = x.operand(0);
  Real b = x.operand(1);
  bool coarse = x.flags.approximate;
  double ulps = std::max<double>(x.operation.ulps, coarse ? 2.5 : 0);
  // A square root that feeds this may be fused with it.
  if (!ulps && x.flags.contract && !b.isExact())
    ulps = 1;
  Real result = approximated(quotient(a, b), ulps, x.format, coarse);
  if (coarse || x.flags.reciprocal) {
    bool flushes = coarse || x.flushes(x.format);
    Real inverse = quotient(Real::exactly(1), flushedIf(b, coarse, x.format));
    result.include(product(a, approximated(inverse, ulps, x.format, flushes), x.format));
    // Newton's iteration in place of a division fails at both ends of the range.
    if (coarse && x.format == Format::Double && (isExtreme(a, x.format) || isExtreme(b, x.format) || b.mayBeZero()))
      result = Real::anything(result.value);
  }
  double least = absolute(b).low;
  return x.result(reassociatedProduct(x, result, a, b, scaleOf(a) / least * (scaleOf(b) / least)));
}

/// llvm.amdgcn.fdiv.fast.
Scalar divideFast(FloatCase& x) {
  Real result = quotient(flushedIf(x.operand(0), true, x.format), flushedIf(x.operand(1), true, x.format));
  return x.result(approximated(result, 2.5, x.format, true));
}

/// For a function that is not monotonic, or not continuous.
template <typename Function>
Real ofExact(Function function, const Real& a, const Real& b) {
  double value = function(a.value, b.value);
  return a.isExact() && b.isExact() ? Real::exactly(value) : Real::anything(value);
}

Scalar remainder(FloatCase& x) {
  Real a = x.operand(0);
  Real result = ofExact([](double x, double y) { return std::fmod(x, y); }, a, x.operand(1));
  return x.result(x.flags.approximate ? Real::anything(result.value) : result);
}

Scalar squareRoot(FloatCase& x) {
  bool coarse = x.flags.approximate;
  double ulps = std::max<double>(x.operation.ulps, !coarse ? 0 : x.format == Format::Double ? coarseDoubleUlps : 2);
  if (x.flags.contract)
    ulps = std::max(ulps, 1.0);
  Real result = atCorners([](double a) { return std::sqrt(a); }, flushedIf(x.operand(0), coarse, x.format));
  return x.result(approximated(result, ulps, x.format, false));
}

/// An instruction that is good to 1 ULP. With `Pole`, the function jumps at zero.
template <auto Function, bool Pole = false>
Scalar hardware(FloatCase& x) {
  bool flushes = x.format == Format::Single;
  Real a = flushedIf(x.operand(0), flushes, x.format);
  Real result = atCorners(Function, a);
  if (Pole && a.mayBeZero() && !a.isOneNumber())
    result = Real::anything(result.value);
  return x.result(approximated(result, x.format == Format::Double ? coarseDoubleUlps : 1.5, x.format, flushes));
}

Scalar clampedInverseRoot(FloatCase& x) {
  Real root = readReal(hardware<[](double a) { return 1 / std::sqrt(a); }, true>(x), x.format);
  Real largest = Real::exactly(infoOf(x.format).largest);
  // What becomes of a NaN depends on the processor.
  if (root.nan != Nan::No)
    return x.result(Real::anything(root.value));
  return x.result(extremeNumber(extremeNumber(root, largest, false), negated(largest), true));
}

/// Gives an estimate of c / b the right sign, or replaces it where the quotient is not an ordinary number.
Scalar fixUpQuotient(FloatCase& x) {
  Real estimate = absolute(x.operand(0));
  Real b = x.operand(1);
  Real c = x.operand(2);
  double exact = c.value / b.value;
  auto isSpecial = [](double number) { return number == 0 || !std::isfinite(number); };
  if (!b.isExact() || !c.isExact())
    return x.result(Real::anything(0));
  if (isSpecial(b.value) || isSpecial(c.value))
    return x.result(Real::exactly(exact));
  if (isExtreme(b, x.format) || isExtreme(c, x.format) || estimate.nan != Nan::No || estimate.mayBeInfinite())
    return x.result(Real::anything(0));
  return x.result(std::signbit(exact) ? negated(estimate) : estimate);
}

/// The manuals disagree on the scale that the last operand asks for, so that case is left open.
Scalar scaledMultiplyAdd(FloatCase& x) {
  Real result = fused(x.operand(0), x.operand(1), x.operand(2), x.format);
  Scalar scales = x.bitsOf(3);
  return x.result(scales.bits || scales.unknown ? Real::anything(result.value) : result);
}

/// A monotonic function from the maths library, to OpenCL's 3 ULP. With afn, the argument of an exponential is
/// scaled with one rounding, whose error grows with the argument.
template <auto Function, bool Exponential>
Scalar library(FloatCase& x) {
  bool coarse = x.flags.approximate || x.format == Format::Half;
  Real a = flushedIf(x.operand(0), x.flags.approximate, x.format);
  double ulps = 3 + (coarse && Exponential ? 8 * std::min(a.magnitude(), 1024.0) : 0);
  return x.result(approximated(atCorners(Function, a), ulps, x.format, x.flags.approximate));
}

/// The hardware's sine and cosine have an absolute error, and count in turns.
template <bool Cosine, bool InTurns>
Scalar trigonometric(FloatCase& x) {
  Real a = x.operand(0);
  double unit = InTurns ? 2 * std::numbers::pi : 1;
  Real result = Real::exactly(Cosine ? std::cos(a.value * unit) : std::sin(a.value * unit));
  if (a.nan != Nan::No || a.magnitude() * unit > 1500)
    return x.result(Real::anything(roundTo(x.format, result.value)));
  result.allowError(unit * (a.high - a.low) + 4 * ulpAt(1 + a.magnitude() * unit, x.format), x.format);
  return x.result(result);
}

/// By way of exp2(b * log2(a)).
Scalar power(FloatCase& x) {
  Real a = x.operand(0);
  Real b = x.operation.operands[1].type.kind == Type::Float ? x.operand(1) : x.integer(1, true);
  Real result = ofExact([](double x, double y) { return std::pow(x, y); }, a, b);
  double exponent = std::fabs(b.value * std::log2(a.value));
  if (!(exponent < infoOf(x.format).maxExponent - 2) || a.low < infoOf(x.format).smallestNormal)
    return x.result(Real::anything(roundTo(x.format, result.value)));
  return x.result(approximated(result, 16 + 8 * exponent + std::fabs(b.value), x.format, false));
}

/// A monotonic function whose result is exact.
template <auto Function>
Scalar exact(FloatCase& x) {
  return x.result(atCorners(Function, x.operand(0)));
}

Scalar fraction(FloatCase& x) {
  Real a = x.operand(0);
  double belowOne = 1 - ulpAt(0.5, x.format);
  auto function = [&](double v) {
    return std::isfinite(v) ? std::min(roundTo(x.format, v - std::floor(v)), belowOne) : NAN;
  };
  Real result = atCorners(function, a);
  result.allowEitherZero();
  return x.result(std::floor(a.low) == std::floor(a.high) ? result : Real::anything(result.value));
}

Scalar scaleByPowerOfTwo(FloatCase& x) {
  auto function = [&](double a, double exponent) {
    return roundTo(x.format, std::ldexp(a, static_cast<int>(std::clamp(exponent, -9999.0, 9999.0))));
  };
  Real a = x.operand(0);
  return x.result(atCorners(function, a, x.integer(1, true)));
}

/// Changes only the sign bit, so that even a NaN keeps its other bits.
Scalar withSign(FloatCase& x, const Real& result, bool negative, bool signIsKnown) {
  Scalar bits = x.bitsOf(0);
  Scalar scalar = x.unflushedResult(result);
  if (!std::isnan(result.value) || bits.unknown || !signIsKnown || x.doubt != Doubt::None)
    return scalar;
  uint64_t sign = uint64_t(1) << (infoOf(x.format).bits - 1);
  return {.bits = (bits.bits & ~sign) | (negative ? sign : 0)};
}

bool signOf(FloatCase& x, unsigned index) {
  return x.bitsOf(index).bits >> (x.operation.operands[index].type.bits - 1);
}

Scalar copySign(FloatCase& x) {
  Real size = absolute(x.unflushed(0));
  Real sign = x.unflushed(1);
  bool negative = signOf(x, 1);
  bool known =
      !(x.bitsOf(1).unknown >> (x.operation.operands[1].type.bits - 1)) && !(x.flags.noSignedZeros && sign.mayBeZero());
  Real result = negative ? negated(size) : size;
  if (!known)
    result.include(negated(result));
  return withSign(x, result, negative, known);
}

enum class Extreme { Number, NumberWithOrderedZeros, PropagatingNan };

template <bool Greatest, Extreme Kind>
Scalar extreme(FloatCase& x) {
  Real a = x.operand(0);
  Real b = x.operand(1);
  if (Kind == Extreme::Number)
    return x.result(extremeNumber(a, b, Greatest));
  auto pick = [](double p, double q) {
    if (std::isnan(p) || std::isnan(q))
      return Kind == Extreme::PropagatingNan ? NAN : std::isnan(p) ? q : p;
    return precedes(p, q) == Greatest ? q : p;
  };
  Real result = Real::exactly(pick(a.value, b.value));
  if (a.hasNumbers() && b.hasNumbers()) {
    result.include(pick(a.low, b.low));
    result.include(pick(a.high, b.high));
  }
  if (Kind == Extreme::PropagatingNan) {
    result.nan = std::max(a.nan, b.nan);
    return x.result(result);
  }
  if (a.nan != Nan::No)
    result.include(b);
  if (b.nan != Nan::No)
    result.include(a);
  return x.result(result);
}

Scalar median(FloatCase& x) {
  Real a = x.operand(0);
  Real b = x.operand(1);
  Real c = x.operand(2);
  Real result = extremeNumber(extremeNumber(a, b, false), extremeNumber(extremeNumber(a, b, true), c, false), true);
  // With a NaN it is the least of the others, in an order that depends on the processor and the mode.
  if (a.nan != Nan::No || b.nan != Nan::No || c.nan != Nan::No) {
    result.include(a);
    result.include(b);
    result.include(c);
  }
  return x.result(result);
}

/// The roundings inside v_dot2 are not documented, and it flushes.
void dotProduct(Wave& wave, const Operation& operation) {
  Format format = operation.result.type.format;
  for (unsigned lane : wave.active) {
    FloatCase x(wave, operation, lane, 0);
    Real result = flushedIf(x.operand(2), true, format);
    double scale = result.magnitude();
    for (unsigned half = 0; half < 2; ++half) {
      Format source = operation.operands[0].type.format;
      FloatCase pair(wave, operation, lane, half);
      Real a = flushedIf(pair.operand(0), true, source);
      Real term = product(a, flushedIf(pair.operand(1), true, source), Format::Double);
      scale += term.magnitude();
      result = sum(result, term, Format::Double);
      x.doubt = std::max(x.doubt, pair.doubt);
    }
    result.value = roundTo(format, result.value);
    result = flushedIf(reassociated(result, scale, 2, format), true, format);
    if (operation.operands.size() > 3 && wave.immediate(operation, 3))
      result = extremeNumber(extremeNumber(result, Real::exactly(0), true), Real::exactly(1), false);
    *wave.out(operation, lane) = x.result(result);
  }
}

/// 53 bits of 2/pi, for the reduction of large arguments of sine and cosine.
Scalar twoOverPiSegment(FloatCase& x) {
  static const llvm::APInt twoOverPi(
      1216,
      "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea09d1921cfe1deb1cb129"
      "a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f6d367ecf"
      "27cb09b74f463f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b6bab",
      16);
  Scalar a = x.bitsOf(0);
  Scalar segment = x.bitsOf(1);
  int exponent = a.bits >> 52 & 0x7ff;
  int shift = (segment.bits & 31) * 53 + std::max(0, exponent - 1077);
  if (a.unknown >> 52 || segment.unknown || shift + 53 > 1200)
    return x.result(Real::anything(0));
  auto bits = static_cast<double>(twoOverPi.extractBitsAsZExtValue(53, 1216 - 53 - shift));
  return x.result(Real::exactly(std::ldexp(bits, -53 - shift + (exponent >= 1968 ? 128 : 0))));
}

/// Rounds a product that could otherwise be fused, and ends the chain that may be reassociated.
Scalar fence(FloatCase& x) {
  Real a = x.unflushed(0);
  if (Scalar bits = x.bitsOf(0); !bits.unknown && !x.flags.noSignedZeros && x.doubt == Doubt::None)
    return bits;
  a.allowError(0, x.format);
  a.terms = 0;
  return x.unflushedResult(a);
}

constexpr Meaning meanings[] = {
    {"fadd", floating<add<false>>},
    {"fsub", floating<add<true>>},
    {"fmul", floating<multiply>},
    {"fdiv", floating<divide>},
    {"frem", floating<remainder>},
    {"fneg", floating<[](FloatCase& x) { return withSign(x, negated(x.unflushed(0)), !signOf(x, 0), true); }>},
    {"llvm.fabs", floating<[](FloatCase& x) { return withSign(x, absolute(x.unflushed(0)), false, true); }>},
    {"llvm.copysign", floating<copySign>},
    {"llvm.arithmetic.fence", floating<fence>},
    {"llvm.fma", floating<multiplyAdd<true>>},
    {"llvm.fmuladd", floating<multiplyAdd<false>>},
    {"llvm.sqrt", floating<squareRoot>},
    {"llvm.ldexp", floating<scaleByPowerOfTwo>},
    {"llvm.canonicalize", floating<exact<[](double a) { return a; }>>},
    {"llvm.floor", floating<exact<[](double a) { return std::floor(a); }>>},
    {"llvm.ceil", floating<exact<[](double a) { return std::ceil(a); }>>},
    {"llvm.trunc", floating<exact<[](double a) { return std::trunc(a); }>>},
    {"llvm.round", floating<exact<[](double a) { return std::round(a); }>>},
    {"llvm.rint", floating<exact<[](double a) { return std::nearbyint(a); }>>},
    {"llvm.nearbyint", floating<exact<[](double a) { return std::nearbyint(a); }>>},
    {"llvm.roundeven", floating<exact<[](double a) { return std::nearbyint(a); }>>},
    {"llvm.minnum", floating<extreme<false, Extreme::Number>>},
    {"llvm.maxnum", floating<extreme<true, Extreme::Number>>},
    {"llvm.minimumnum", floating<extreme<false, Extreme::NumberWithOrderedZeros>>},
    {"llvm.maximumnum", floating<extreme<true, Extreme::NumberWithOrderedZeros>>},
    {"llvm.minimum", floating<extreme<false, Extreme::PropagatingNan>>},
    {"llvm.maximum", floating<extreme<true, Extreme::PropagatingNan>>},
    {"llvm.exp", floating<library<[](double a) { return std::exp(a); }, true>>},
    {"llvm.exp2", floating<library<[](double a) { return std::exp2(a); }, false>>},
    {"llvm.exp10", floating<library<[](double a) { return std::pow(10.0, a); }, true>>},
    {"llvm.log", floating<library<[](double a) { return std::log(a); }, false>>},
    {"llvm.log2", floating<library<[](double a) { return std::log2(a); }, false>>},
    {"llvm.log10", floating<library<[](double a) { return std::log10(a); }, false>>},
    {"llvm.sin", floating<trigonometric<false, false>>},
    {"llvm.cos", floating<trigonometric<true, false>>},
    {"llvm.pow", floating<power>},
    {"llvm.powi", floating<power>},
    {"llvm.amdgcn.rcp", floating<hardware<[](double a) { return 1 / a; }, true>>},
    {"llvm.amdgcn.rsq", floating<hardware<[](double a) { return 1 / std::sqrt(a); }, true>>},
    {"llvm.amdgcn.rsq.clamp", floating<clampedInverseRoot>},
    {"llvm.amdgcn.sqrt", floating<hardware<[](double a) { return std::sqrt(a); }>>},
    {"llvm.amdgcn.exp2", floating<hardware<[](double a) { return std::exp2(a); }>>},
    {"llvm.amdgcn.log", floating<hardware<[](double a) { return std::log2(a); }>>},
    {"llvm.amdgcn.sin", floating<trigonometric<false, true>>},
    {"llvm.amdgcn.cos", floating<trigonometric<true, true>>},
    {"llvm.amdgcn.fract", floating<fraction>},
    {"llvm.amdgcn.fmed3", floating<median>},
    {"llvm.amdgcn.fdiv.fast", floating<divideFast>},
    {"llvm.amdgcn.fmad.ftz", floating<flushingMultiplyAdd>},
    {"llvm.amdgcn.fmul.legacy", floating<legacyMultiply<false>>},
    {"llvm.amdgcn.fma.legacy", floating<legacyMultiply<true>>},
    {"llvm.amdgcn.fdot2", dotProduct},
    {"llvm.amdgcn.fdot2.f16.f16", dotProduct},
    {"llvm.amdgcn.fdot2.bf16.bf16", dotProduct},
    {"llvm.amdgcn.fdot2.f32.bf16", dotProduct},
    {"llvm.amdgcn.fdot2c.f32.bf16", dotProduct},
    {"llvm.amdgcn.trig.preop", floating<twoOverPiSegment>},
    {"llvm.amdgcn.div.fixup", floating<fixUpQuotient>},
    {"llvm.amdgcn.div.fmas", floating<scaledMultiplyAdd>},
};

} // namespace

std::span<const Meaning> floatMeanings() {
  return meanings;
}

} // namespace swell::check
