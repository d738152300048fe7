// Conversions and dot products of 8-, 6- and 4-bit floats, and stochastic rounding.

#include "emulator/semantics/small_float.h"

#include "emulator/semantics/lanes.h"
#include "emulator/semantics/packed_bits.h"

#include <algorithm>
#include <cmath>

namespace swell::emulator {

using namespace target;

const FloatFormat* findFloatFormat(std::string_view name, const Chip& chip) {
  bool isOcp = chip.has(Trait::OcpFloat8);
  const std::pair<std::string_view, const FloatFormat*> known[] = {
      {"f16", &formats::f16},
      {"bf16", &formats::bf16},
      {"fp8", isOcp ? &formats::fp8 : &formats::fp8Fnuz},
      {"bf8", isOcp ? &formats::bf8 : &formats::bf8Fnuz},
      {"fp6", &formats::fp6},
      {"bf6", &formats::bf6},
      {"fp4", &formats::fp4},
  };
  for (auto [knownName, format] : known)
    if (name == knownName)
      return format;
  return nullptr;
}

double scaleFactor(uint8_t exponent) {
  return exponent == 0xff ? std::nan("") : std::ldexp(1, exponent - 127);
}

namespace {

/// The last two parts of a name, as in `…_fp8_f32`.
std::pair<std::string_view, std::string_view> typesOf(std::string_view name) {
  size_t last = name.rfind('_');
  size_t first = name.rfind('_', last - 1);
  return {name.substr(first + 1, last - first - 1), name.substr(last + 1)};
}

/// What the name `v_cvt_[scalef32_][sr_][pk_|pk32_|2xpk16_]TO_FROM` says. A null format is f32.
class Conversion {
public:
  Conversion(const Chip& chip, const Step& step) : step(step), modifiers(step.modifiers) {
    std::string_view name = nameOf(step.opcode);
    auto mentions = [&](std::string_view part) { return name.find(part) != name.npos; };
    to = findFloatFormat(typesOf(name).first, chip);
    from = findFloatFormat(typesOf(name).second, chip);
    count = mentions("_pk_") ? 2 : mentions("pk") ? 32 : 1;
    isScaled = mentions("scale");
    isStochastic = mentions("_sr_");
    hasTwoSources = !from && count > 1 && !isStochastic;
  }

  void convertLane(Wave& wave, unsigned lane) const {
    double scale = isScaled ? scaleFactor(uint8_t(wave.readLane(step, step.info->sourceCount - 1, lane) >> 23)) : 1;
    auto random = uint32_t(isStochastic ? wave.readLane(step, 1, lane) : 0);
    std::array<uint32_t, 32> results;
    for (unsigned index = 0; index < count; ++index) {
      double value = element(wave, lane, index);
      value = widthOf(to) > widthOf(from) ? value * scale : value / scale;
      if (isStochastic)
        value = roundStochastically(value, random);
      random = random << 1 ^ (random >> 31) * 197;
      bool saturates = wave.mode.bits & Mode::halfOverflowClamps;
      results[index] = to ? to->encode(value, Rounding::Nearest, saturates) : std::bit_cast<uint32_t>(float(value));
    }
    for (unsigned index = 0; index < count; ++index)
      writeBits(&wave.vector(step.results[0].code), lane, resultShift() + index * widthOf(to), widthOf(to),
                results[index]);
  }

private:
  static unsigned widthOf(const FloatFormat* format) { return format ? format->bits() : 32; }

  /// Where the source's elements start, when they fill only a byte or a half.
  unsigned sourceShift() const {
    unsigned width = count * widthOf(from);
    if (width >= 32)
      return 0;
    if (step.encoding == Encoding::Sdwa)
      return unsigned(modifiers.sdwaSource0) < 4 ? 8 * unsigned(modifiers.sdwaSource0)
                                                 : 16 * (unsigned(modifiers.sdwaSource0) & 1);
    if (width == 16)
      return 16 * (modifiers.opSel & 1);
    return isScaled ? 8 * (modifiers.opSel & 3) : 16 * (modifiers.opSel & 1) + 8 * (modifiers.opSel >> 1 & 1);
  }

  unsigned resultShift() const {
    unsigned width = count * widthOf(to);
    return width == 8 ? 8 * (modifiers.opSel >> 2 & 3) : width == 16 ? 16 * (modifiers.opSel >> 3 & 1) : 0;
  }

  double element(Wave& wave, unsigned lane, unsigned index) const {
    unsigned slot = hasTwoSources ? index % 2 : 0;
    unsigned first = sourceShift() + (hasTwoSources ? index / 2 : index) * widthOf(from);
    Operand source = step.sources[slot];
    uint64_t bits = isVectorRegister(source.code) ? readBits(&wave.vector(source.code), lane, first, widthOf(from))
                                                  : wave.readSource(step, slot) >> first % 64;
    double value = from ? from->decode(uint32_t(bits)) : std::bit_cast<float>(uint32_t(bits));
    value = modifiers.abs >> slot & 1 ? std::abs(value) : value;
    return modifiers.neg >> slot & 1 ? -value : value;
  }

  /// Adds the random fraction of a step, and truncates to a step.
  double roundStochastically(double value, uint32_t random) const {
    if (!std::isfinite(value) || value == 0)
      return value;
    double unit = std::ldexp(1, std::max(std::ilogb(value), 1 - to->bias) - to->fractionBits);
    return std::copysign(std::floor(std::abs(value) / unit + std::ldexp(random, -32)) * unit, value);
  }

  const Step& step;
  const Modifiers& modifiers;
  const FloatFormat* to;
  const FloatFormat* from;
  unsigned count;
  bool isScaled;
  bool isStochastic;
  bool hasTwoSources; ///< whose elements alternate in the result
};

void convert(Wave& wave, const Step& step) {
  if (step.isDpp() || step.modifiers.omod || step.modifiers.clamp)
    report(Status::Unsupported, "the emulator does not model DPP and output modifiers on this conversion");
  const auto& conversion = std::any_cast<const Conversion&>(step.plan);
  forEachLane(wave.exec(), [&](unsigned lane) { conversion.convertLane(wave, lane); });
}

Handler planConversion(const Chip& chip, Step& step) {
  step.plan.emplace<Conversion>(chip, step);
  return nullptr;
}

template <const FloatFormat& first, const FloatFormat& second>
float dot(uint32_t a, uint32_t b, float c) {
  double sum = c;
  for (unsigned shift = 0; shift < 32; shift += 8)
    sum += first.decode(a >> shift & 0xff) * second.decode(b >> shift & 0xff);
  return float(sum);
}

} // namespace

void addSmallFloatSemantics(SemanticsTable& table) {
  using enum Opcode;
  table.forEachOpcode([](Opcode opcode, Semantics& semantics) {
    if (!semantics.handler && propertiesOf(opcode).has(Flag::Converts))
      semantics = {convert, planConversion};
  });
  table.add({
      {v_dot4_f32_fp8_fp8, lanewise<dot<formats::fp8, formats::fp8>>},
      {v_dot4_f32_fp8_bf8, lanewise<dot<formats::fp8, formats::bf8>>},
      {v_dot4_f32_bf8_fp8, lanewise<dot<formats::bf8, formats::fp8>>},
      {v_dot4_f32_bf8_bf8, lanewise<dot<formats::bf8, formats::bf8>>},
  });
}

} // namespace swell::emulator
