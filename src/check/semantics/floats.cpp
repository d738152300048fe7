#include "check/semantics/floats.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace swell::check {

void FloatCase::applyFlags(Real& real) {
  if (flags.noSignedZeros)
    real.allowEitherZero();
  if ((flags.noNans && std::isnan(real.value)) || (flags.noInfinities && std::isinf(real.value)))
    doubt = Doubt::Poison;
  else if ((flags.noNans && real.nan != Nan::No) || (flags.noInfinities && real.mayBeInfinite()))
    real = Real::anything(real.value);
}

Real FloatCase::unflushed(unsigned index) {
  const Operand& source = operation.operands[index];
  Real real = readReal(*elementOf(wave, source, lane, element), source.type.format);
  doubt = std::max(doubt, real.doubt);
  applyFlags(real);
  return real;
}

Real FloatCase::operand(unsigned index) {
  Real real = unflushed(index);
  Format source = operation.operands[index].type.format;
  if (!flushes(source))
    return real;
  real.allowFlush(source);
  if (flags.noSignedZeros)
    real.allowEitherZero();
  return real;
}

Scalar FloatCase::bitsOf(unsigned index) {
  const Operand& source = operation.operands[index];
  Scalar data = asData(*elementOf(wave, source, lane, element), source.type.bits);
  doubt = std::max<Doubt>(doubt, data.doubt);
  return data;
}

Real FloatCase::integer(unsigned index, bool isSigned) {
  unsigned width = std::min(64u, operation.operands[index].type.bits);
  Scalar data = bitsOf(index);
  auto number = [&](uint64_t bits) {
    return isSigned ? static_cast<double>(llvm::SignExtend64(bits, width)) : static_cast<double>(bits);
  };
  uint64_t sign = isSigned ? data.unknown & uint64_t(1) << (width - 1) : 0;
  return {.value = number(data.bits),
          .low = number((data.bits & ~data.unknown) | sign),
          .high = number((data.bits | data.unknown) & ~sign)};
}

Scalar FloatCase::unflushedResult(Real real) {
  applyFlags(real);
  real.doubt = doubt;
  return writeReal(real, format);
}

Scalar FloatCase::result(Real real) {
  if (flushes(format))
    real.allowFlush(format);
  return unflushedResult(real);
}

Scalar FloatCase::integerResult(uint64_t bits, uint64_t unknown, unsigned width) const {
  if (doubt == Doubt::Poison)
    return Scalar::doubtful(doubt, width);
  unknown &= lowMask(width);
  return {
      .bits = bits & lowMask(width), .unknown = unknown, .doubt = unknown ? std::max(doubt, Doubt::Open) : Doubt::None};
}

void computeFloats(Wave& wave, const Operation& operation, unsigned first, unsigned count, FloatRule rule) {
  wave.spend(2 * count * std::popcount(wave.active.mask));
  for (unsigned lane : wave.active) {
    for (unsigned element = 0; element < count; ++element) {
      FloatCase x(wave, operation, lane, element);
      wave.out(operation, lane)[first + element] = rule(x);
    }
  }
}

void applyFloatFlags(Wave& wave, const Operation& operation) {
  Operation inPlace{.result = operation.result, .operands = {operation.result}, .flags = operation.flags};
  floating<[](FloatCase& x) { return x.unflushedResult(x.unflushed(0)); }>(wave, inPlace);
}

Real sum(const Real& a, const Real& b, Format format) {
  // An operand may be an unrounded product, so a sum in double precision would round twice.
  return atCorners([format](double x, double y) { return fusedMultiplyAdd(x, 1, y, format); }, a, b);
}

Real extremeNumber(const Real& a, const Real& b, bool greatest) {
  auto pick = [&](double x, double y) { return std::isnan(x) || (greatest ? y > x : y < x) ? y : x; };
  Real result = Real::exactly(pick(a.value, b.value));
  if (a.hasNumbers() && b.hasNumbers()) {
    result.include(pick(a.low, b.low));
    result.include(pick(a.high, b.high));
  }
  if (a.nan != Nan::No)
    result.include(b);
  if (b.nan != Nan::No)
    result.include(a);
  // A signalling NaN may win, and so may either of two zeros.
  if (a.nan == Nan::Any || b.nan == Nan::Any)
    result.nan = Nan::Any;
  if (a.mayBeZero() && b.mayBeZero() &&
      !(a.isOneNumber() && b.isOneNumber() && std::signbit(a.low) == std::signbit(b.low)))
    result.allowEitherZero();
  return result;
}

std::optional<bool> comparesTrue(unsigned predicate, const Real& a, const Real& b) {
  // A predicate is the set of relations for which it holds.
  enum : unsigned { Equal = 1, Greater = 2, Less = 4, Unordered = 8 };
  unsigned possible = a.nan != Nan::No || b.nan != Nan::No ? Unordered : 0u;
  if (a.hasNumbers() && b.hasNumbers()) {
    possible |= a.low <= b.high && b.low <= a.high ? Equal : 0u;
    possible |= a.high > b.low ? Greater : 0u;
    possible |= a.low < b.high ? Less : 0u;
  }
  if ((possible & predicate) && (possible & ~predicate))
    return std::nullopt;
  return (possible & predicate) != 0;
}

} // namespace swell::check
