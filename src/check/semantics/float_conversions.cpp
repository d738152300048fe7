// Floating-point conversions, comparisons and classification.

#include "check/semantics/floats.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

#include <algorithm>

namespace swell::check {
namespace {

using llvm::APFloat;
using llvm::APInt;

const llvm::fltSemantics& semanticsOf(Format format) {
  return format == Format::Half     ? APFloat::IEEEhalf()
         : format == Format::BFloat ? APFloat::BFloat()
         : format == Format::Single ? APFloat::IEEEsingle()
                                    : APFloat::IEEEdouble();
}

Scalar convert(FloatCase& x) {
  Real a = x.operand(0);
  Format source = x.operation.operands[0].type.format;
  // Widening keeps an unrounded product, which may still be fused.
  if (infoOf(x.format).bits > infoOf(source).bits)
    return x.result(a);
  Real result = atCorners([&](double v) { return roundTo(x.format, v); }, a);
  if (x.flags.approximate && source == Format::Double)
    result.include(atCorners([&](double v) { return roundTo(x.format, roundTo(Format::Single, v)); }, a));
  return x.result(result);
}

template <bool Signed>
void fromInteger(Wave& wave, const Operation& operation) {
  const Operand& source = operation.operands[0];
  Format format = operation.result.type.format;
  auto converted = [&](const APInt& value) {
    if (value.getBitWidth() <= 32)
      return roundTo(format, value.roundToDouble(Signed));
    APFloat number(semanticsOf(format));
    number.convertFromAPInt(value, Signed, APFloat::rmNearestTiesToEven);
    return number.convertToDouble();
  };
  for (unsigned lane : wave.active) {
    for (unsigned element = 0; element < source.type.count; ++element) {
      Integer integer = readInteger(elementOf(wave, source, lane, element), source.type.bits);
      Real result = Real::exactly(converted(integer.value));
      if (!integer.unknown.isZero()) {
        APInt sign =
            integer.unknown & (Signed ? APInt::getSignMask(source.type.bits) : APInt::getZero(source.type.bits));
        result.include(converted((integer.value & ~integer.unknown) | sign));
        result.include(converted((integer.value | integer.unknown) & ~sign));
      }
      result.doubt = operation.flags.nonNegative && integer.value.isNegative() ? Doubt::Poison : integer.doubt;
      wave.out(operation, lane)[element] = writeReal(result, format);
    }
  }
}

enum class Overflow { Poison, Saturate, Open };

template <bool Signed, Overflow Kind, APFloat::roundingMode Rounding = APFloat::rmTowardZero>
void toInteger(Wave& wave, const Operation& operation) {
  const Type& type = operation.result.type;
  for (unsigned lane : wave.active) {
    for (unsigned element = 0; element < type.count; ++element) {
      FloatCase x(wave, operation, lane, element);
      Real a = x.operand(0);
      bool overflows = false;
      auto converted = [&](double number) {
        llvm::APSInt result(type.bits, !Signed);
        bool exact = false;
        overflows |= APFloat(number).convertToInteger(result, Rounding, &exact) == APFloat::opInvalidOp;
        return APInt(result);
      };
      Integer result{converted(a.value), APInt::getZero(type.bits), std::max(x.doubt, Doubt::Open)};
      if (overflows && Kind == Overflow::Poison)
        result.doubt = Doubt::Poison;
      if (!a.isExact() && a.hasNumbers())
        result.unknown.setLowBits((converted(a.low) ^ converted(a.high)).getActiveBits());
      if ((overflows && Kind != Overflow::Saturate) || (a.nan != Nan::No && a.hasNumbers()))
        result.unknown.setAllBits();
      writeInteger(wave.out(operation, lane) + element * type.limbs(), result);
    }
  }
}

Scalar compare(FloatCase& x) {
  Real a = x.operand(0);
  Real b = x.operand(1);
  unsigned predicate = x.operation.numbers[0];
  bool followed = *comparesTrue(predicate, Real::exactly(a.value), Real::exactly(b.value));
  return x.integerResult(followed, !comparesTrue(predicate, a, b), 1);
}

/// The classes, as llvm.is.fpclass numbers them, that a value may be in.
unsigned classesOf(const Real& real, Format format) {
  const FormatInfo& info = infoOf(format);
  double tiny = ulpAt(0, format);
  const std::pair<double, double> positive[] = {
      {0.0, 0.0}, {tiny, info.smallestNormal - tiny}, {info.smallestNormal, info.largest}, {infinity, infinity}};
  unsigned classes = real.nan == Nan::No ? 0 : 3;
  for (unsigned index = 0; index < 4 && real.hasNumbers(); ++index) {
    auto [low, high] = positive[index];
    if (!precedes(real.high, low) && !precedes(high, real.low))
      classes |= 64 << index;
    if (!precedes(real.high, -high) && !precedes(-low, real.low))
      classes |= 32 >> index;
  }
  return classes;
}

Scalar classify(FloatCase& x) {
  Format format = x.operation.operands[0].type.format;
  Real a = x.unflushed(0);
  Scalar bits = x.bitsOf(0);
  Scalar mask = x.bitsOf(1);
  unsigned followed = classesOf(Real::exactly(a.value), format);
  if (std::isnan(a.value))
    followed = bits.bits >> (infoOf(format).precision - 2) & 1 ? 2 : 1;
  unsigned possible = bits.unknown ? classesOf(a, format) : followed;
  bool open = (possible & mask.unknown) || ((possible & mask.bits) && (possible & ~mask.bits));
  return x.integerResult((followed & mask.bits) != 0, open, 1);
}

/// Poisons a value in the classes that nofpclass rules out.
Scalar restrictClasses(FloatCase& x) {
  Real a = x.unflushed(0);
  if (classesOf(Real::exactly(a.value), x.format) & x.operation.numbers[0])
    x.doubt = Doubt::Poison;
  return x.unflushedResult(a);
}

int exponentOf(double number) {
  int exponent = 0;
  std::frexp(number, &exponent);
  return std::isfinite(number) ? exponent : 0;
}

bool hasOneExponent(const Real& a) {
  return a.isExact() ||
         (a.nan == Nan::No && !a.mayBeZero() && !a.mayBeInfinite() && exponentOf(a.low) == exponentOf(a.high));
}

Scalar significand(FloatCase& x) {
  x.format = x.operation.operands[0].type.format;
  Real a = x.operand(0);
  Real result = atCorners([](double v) { return std::ldexp(v, -exponentOf(v)); }, a);
  if (a.hasNumbers() && !hasOneExponent(a)) {
    result.include(a.low > 0 ? 0.5 : a.low == -infinity ? a.low : -1);
    result.include(a.high < 0 ? -0.5 : a.high == infinity ? a.high : 1);
  }
  return x.result(result);
}

/// llvm.frexp leaves the exponent of an infinity or a NaN open; the instruction gives 0.
template <bool Instruction>
Scalar exponent(FloatCase& x) {
  Real a = x.operand(0);
  bool known = hasOneExponent(a) && (Instruction || std::isfinite(a.value));
  unsigned width = Instruction ? x.operation.result.type.bits : x.operation.fields[1].type.bits;
  return x.integerResult(exponentOf(a.value), known ? 0 : UINT64_MAX, width);
}

void splitExponent(Wave& wave, const Operation& operation) {
  unsigned count = operation.operands[0].type.count;
  computeFloats(wave, operation, 0, count, significand);
  computeFloats(wave, operation, count, count, exponent<false>);
}

/// Each half of the result comes from one operand.
template <Scalar (*Rule)(FloatCase&, const Real&)>
void pack(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    for (unsigned half = 0; half < 2; ++half) {
      FloatCase x(wave, operation, lane, 0);
      wave.out(operation, lane)[half] = Rule(x, x.operand(half));
    }
  }
}

Scalar towardZero(FloatCase& x, const Real& a) {
  auto truncated = [&](double v) {
    double ulp = ulpAt(v, x.format);
    double largest = infoOf(x.format).largest;
    return std::isfinite(v) ? std::clamp(std::trunc(v / ulp) * ulp, -largest, largest) : v;
  };
  return x.result(atCorners(truncated, a));
}

template <bool Signed>
Scalar normalised(FloatCase& x, const Real& a) {
  double scaled = std::isnan(a.value) ? 0 : std::clamp(a.value, Signed ? -1.0 : 0.0, 1.0) * (Signed ? 32767 : 65535);
  bool nearTie = std::fabs(std::fabs(scaled - std::nearbyint(scaled)) - 0.5) < 0.01;
  return x.integerResult(std::llrint(scaled), a.isExact() && !nearTie ? 0 : UINT64_MAX, 16);
}

/// The manuals do not say whether it rounds or truncates.
Scalar insertAsByte(FloatCase& x) {
  Real a = x.operand(0);
  Scalar position = x.bitsOf(1);
  Scalar old = x.bitsOf(2);
  auto byte = [](double number) { return static_cast<uint64_t>(std::clamp(number, 0.0, 255.0)); };
  bool isKnown = a.nan == Nan::No && byte(a.low) == byte(std::nearbyint(a.high));
  unsigned shift = position.bits % 4 * 8;
  uint64_t kept = ~(uint64_t(0xff) << shift);
  uint64_t unknown = position.unknown % 4 ? UINT64_MAX : (old.unknown & kept) | (isKnown ? 0 : ~kept);
  return x.integerResult((old.bits & kept) | (isKnown ? byte(a.low) << shift : 0), unknown, 32);
}

enum CubePart : uint8_t { Face, CoordinateS, CoordinateT, MajorAxis };

/// Projects a direction on a cube map.
template <CubePart Part>
Scalar onCube(FloatCase& direction) {
  Real axes[] = {direction.operand(0), direction.operand(1), direction.operand(2)};
  if (!std::ranges::all_of(axes, &Real::isExact))
    return direction.result(Real::anything(0));
  double x = axes[0].value;
  double y = axes[1].value;
  double z = axes[2].value;
  std::array<double, 4> parts = {x < 0 ? 1.0 : 0.0, x < 0 ? z : -z, -y, 2 * x};
  if (std::fabs(z) >= std::max(std::fabs(x), std::fabs(y)))
    parts = {z < 0 ? 5.0 : 4.0, z < 0 ? -x : x, -y, 2 * z};
  else if (std::fabs(y) >= std::fabs(x))
    parts = {y < 0 ? 3.0 : 2.0, x, y < 0 ? -z : z, 2 * y};
  return direction.result(Real::exactly(roundTo(Format::Single, parts[Part])));
}

constexpr Meaning meanings[] = {
    {"fpext", floating<convert>},
    {"fptrunc", floating<convert>},
    {"sitofp", fromInteger<true>},
    {"uitofp", fromInteger<false>},
    {"fptosi", toInteger<true, Overflow::Poison>},
    {"fptoui", toInteger<false, Overflow::Poison>},
    {"fcmp", floating<compare>},
    {"nofpclass", floating<restrictClasses>},
    {"llvm.fptosi.sat", toInteger<true, Overflow::Saturate>},
    {"llvm.fptoui.sat", toInteger<false, Overflow::Saturate>},
    {"llvm.lrint", toInteger<true, Overflow::Open, APFloat::rmNearestTiesToEven>},
    {"llvm.llrint", toInteger<true, Overflow::Open, APFloat::rmNearestTiesToEven>},
    {"llvm.lround", toInteger<true, Overflow::Open, APFloat::rmNearestTiesToAway>},
    {"llvm.llround", toInteger<true, Overflow::Open, APFloat::rmNearestTiesToAway>},
    {"llvm.is.fpclass", floating<classify>},
    {"llvm.frexp", splitExponent},
    {"llvm.amdgcn.class", floating<classify>},
    {"llvm.amdgcn.frexp.mant", floating<significand>},
    {"llvm.amdgcn.frexp.exp", floating<exponent<true>>},
    {"llvm.amdgcn.cubeid", floating<onCube<Face>>},
    {"llvm.amdgcn.cubesc", floating<onCube<CoordinateS>>},
    {"llvm.amdgcn.cubetc", floating<onCube<CoordinateT>>},
    {"llvm.amdgcn.cubema", floating<onCube<MajorAxis>>},
    {"llvm.amdgcn.cvt.pk.u8.f32", floating<insertAsByte>},
    {"llvm.amdgcn.cvt.pkrtz", pack<towardZero>},
    {"llvm.amdgcn.cvt.pknorm.i16", pack<normalised<true>>},
    {"llvm.amdgcn.cvt.pknorm.u16", pack<normalised<false>>},
};

} // namespace

std::span<const Meaning> conversionMeanings() {
  return meanings;
}

} // namespace swell::check
