// Conversions to and from the floats of 8 and 4 bits. The last two parts of a name give the result's and the source's
// formats, and the last operand says which part of a register holds the narrow values.

#include "check/semantics/floats.h"

#include <llvm/ADT/APFloat.h>

namespace swell::check {
namespace {

using llvm::APFloat;

/// The power of two in a scale's exponent field; NaN if that is not known, or all ones.
double scaleAt(FloatCase& x, unsigned index) {
  Scalar scale = x.bitsOf(index);
  int exponent = static_cast<int>(scale.bits >> 23 & 0xff);
  return scale.unknown >> 23 & 0xff || exponent == 0xff ? NAN : std::ldexp(1.0, exponent - 127);
}

/// The operands are the source, a scale if `Scaled`, and the position.
template <bool Scaled>
void widen(Wave& wave, const Operation& operation) {
  const auto& semantics = *narrowFloatNamed(llvm::StringRef(operation.name).rsplit('.').second, wave.dispatch.hardware);
  unsigned width = APFloat::getSizeInBits(semantics);
  unsigned count = operation.result.type.count;
  uint64_t first = wave.immediate(operation, operation.operands.size() - 1) * count;
  if (first * width >= 32)
    lacking(wave, operation);
  for (unsigned lane : wave.active) {
    for (unsigned element = 0; element < count; ++element) {
      FloatCase x(wave, operation, lane, 0);
      Scalar source = x.bitsOf(0);
      unsigned shift = (first + element) * width;
      double factor = Scaled ? scaleAt(x, 1) : 1;
      double value = APFloat(semantics, llvm::APInt(width, source.bits >> shift & lowMask(width))).convertToDouble();
      Real result = Real::exactly(roundTo(x.format, value * factor));
      if (source.unknown >> shift & lowMask(width) || std::isnan(factor))
        result = Real::anything(result.value);
      if (Scaled)
        result.allowFlush(x.format);
      wave.out(operation, lane)[element] = x.result(result);
    }
  }
}

/// What happens beyond the largest number depends on a bit of the mode, so that is left open.
Scalar narrowed(const Real& real, double divisor, const llvm::fltSemantics& semantics) {
  auto bitsOf = [&](double number) {
    APFloat converted(number / divisor);
    bool inexact = false;
    converted.convert(semantics, APFloat::rmNearestTiesToEven, &inexact);
    return converted.bitcastToAPInt().getZExtValue();
  };
  unsigned width = APFloat::getSizeInBits(semantics);
  if (real.nan != Nan::No || !(real.magnitude() / divisor <= APFloat::getLargest(semantics).convertToDouble()))
    return Scalar::doubtful(Doubt::Open, width);
  uint64_t low = bitsOf(real.low);
  return {.bits = bitsOf(real.value), .unknown = lowMask(std::bit_width(low ^ bitsOf(real.high)))};
}

/// Replaces two elements of a register. Without a scale the operands are two numbers, the register and the position.
/// With one they are the register, two numbers or a vector of two, the scale and the position.
template <bool Scaled>
void narrow(Wave& wave, const Operation& operation) {
  llvm::StringRef kind = llvm::StringRef(operation.name).rsplit('.').first.rsplit('.').second;
  const auto& semantics = *narrowFloatNamed(kind, wave.dispatch.hardware);
  unsigned width = APFloat::getSizeInBits(semantics);
  unsigned last = operation.operands.size() - 1;
  unsigned old = Scaled ? 0 : 2;
  Type elements = Type::integer(width, 32 / width);
  uint64_t first = 2 * wave.immediate(operation, last) % elements.count;
  for (unsigned lane : wave.active) {
    Scalar held[8];
    reinterpret(wave.in(operation, old, lane), operation.operands[old].type, held, elements);
    for (unsigned half = 0; half < 2; ++half) {
      FloatCase x(wave, operation, lane, half);
      unsigned index = Scaled + (operation.operands[Scaled].type.count == 1 ? half : 0);
      Real source = x.operand(index);
      source.allowFlush(operation.operands[index].type.format);
      Scalar result = narrowed(source, Scaled ? scaleAt(x, last - 1) : 1, semantics);
      held[first + half] = x.integerResult(result.bits, result.unknown, width);
    }
    reinterpret(held, elements, wave.out(operation, lane), operation.result.type);
  }
}

constexpr Meaning meanings[] = {
    {"llvm.amdgcn.cvt.f32.fp8", widen<false>},          {"llvm.amdgcn.cvt.f32.bf8", widen<false>},
    {"llvm.amdgcn.cvt.pk.f32.fp8", widen<false>},       {"llvm.amdgcn.cvt.pk.f32.bf8", widen<false>},
    {"llvm.amdgcn.cvt.pk.fp8.f32", narrow<false>},      {"llvm.amdgcn.cvt.pk.bf8.f32", narrow<false>},
    {"llvm.amdgcn.cvt.scalef32.f32.", widen<true>},     {"llvm.amdgcn.cvt.scalef32.pk.f32.", widen<true>},
    {"llvm.amdgcn.cvt.scalef32.pk.f16.", widen<true>},  {"llvm.amdgcn.cvt.scalef32.pk.bf16.", widen<true>},
    {"llvm.amdgcn.cvt.scalef32.pk.fp8.", narrow<true>}, {"llvm.amdgcn.cvt.scalef32.pk.bf8.", narrow<true>},
    {"llvm.amdgcn.cvt.scalef32.pk.fp4.", narrow<true>},
};

} // namespace

const llvm::fltSemantics* narrowFloatNamed(std::string_view name, const Hardware& hardware) {
  if (name == "fp8")
    return &(hardware.fnuzFloat8 ? APFloat::Float8E4M3FNUZ() : APFloat::Float8E4M3FN());
  if (name == "bf8")
    return &(hardware.fnuzFloat8 ? APFloat::Float8E5M2FNUZ() : APFloat::Float8E5M2());
  return name == "fp4" ? &APFloat::Float4E2M1FN() : nullptr;
}

std::span<const Meaning> narrowFloatMeanings() {
  return meanings;
}

} // namespace swell::check
