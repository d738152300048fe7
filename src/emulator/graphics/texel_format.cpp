#include "emulator/graphics/texel_format.h"

#include "emulator/float_formats.h"

#include <llvm/Support/MathExtras.h>

#include <cmath>
#include <cstring>
#include <numeric>

namespace swell::emulator {

namespace {

using enum ChannelLayout;
using enum NumberFormat;

/// From red up, for each layout.
constexpr std::array<uint8_t, 4> channelBits[] = {
    {},
    {8},
    {16},
    {8, 8},
    {32},
    {16, 16},
    {11, 11, 10},
    {10, 11, 11},
    {2, 10, 10, 10},
    {10, 10, 10, 2},
    {8, 8, 8, 8},
    {32, 32},
    {16, 16, 16, 16},
    {32, 32, 32},
    {32, 32, 32, 32},
};

constexpr ChannelLayout srgbLayouts[] = {Bits8, Bits8x2, Bits8x4};

bool exists(TexelFormat format, Generation generation) {
  unsigned bits = format.bitsOf(0);
  bool hasSmallFloats = format.layout == Bits10_11_11 || format.layout == Bits11_11_10;
  if (format.number == Srgb)
    return bits == 8;
  if (format.number == Float)
    return bits >= 16 || hasSmallFloats;
  if (generation >= Generation::Gfx11 && format.layout == Bits10_10_10_2)
    return format.number != Uscaled && format.number != Sscaled;
  return bits == 32 ? format.isInteger() : !hasSmallFloats || generation < Generation::Gfx11;
}

/// From gfx10 the formats that exist are numbered in order, and those for sRGB start a second range.
std::vector<std::optional<TexelFormat>> numberFormats(Generation generation) {
  std::vector<std::optional<TexelFormat>> table(1);
  for (unsigned layout = 1; layout < std::size(channelBits); ++layout)
    for (NumberFormat number : {Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float})
      if (TexelFormat format{ChannelLayout(layout), number}; exists(format, generation))
        table.emplace_back(format);
  table.resize(generation == Generation::Gfx10 ? 128 : 64);
  for (ChannelLayout layout : srgbLayouts)
    table.emplace_back(TexelFormat{layout, Srgb});
  return table;
}

std::span<const std::optional<TexelFormat>> formatsOf(Generation generation) {
  static const auto gfx10 = numberFormats(Generation::Gfx10);
  static const auto gfx11 = numberFormats(Generation::Gfx11);
  return generation == Generation::Gfx10 ? gfx10 : gfx11;
}

/// The floats of 10 and 11 bits have no sign.
FloatFormat smallFloat(unsigned bits) {
  return bits == 16 ? formats::f16 : FloatFormat{5, uint8_t(bits - 5), 15};
}

uint32_t bitsOfFloat(double value) {
  return std::bit_cast<uint32_t>(float(value));
}

uint32_t decodeChannel(uint32_t field, unsigned bits, NumberFormat number) {
  int32_t signedField = llvm::SignExtend32(field, bits);
  double unit = field / double(llvm::maxUIntN(bits));
  switch (number) {
  case Unorm:
    return bitsOfFloat(unit);
  case Snorm:
    return bitsOfFloat(std::max(signedField / double(llvm::maxIntN(bits)), -1.0));
  case Uscaled:
    return bitsOfFloat(field);
  case Sscaled:
    return bitsOfFloat(signedField);
  case Sint:
    return signedField;
  case Float:
    return bits == 32 ? field : bitsOfFloat(smallFloat(bits).decode(field));
  case Srgb:
    return bitsOfFloat(unit <= 0.04045 ? unit / 12.92 : std::pow((unit + 0.055) / 1.055, 2.4));
  case Uint:
    break;
  }
  return field;
}

/// Values outside the range of a channel saturate, and a NaN becomes 0.
uint32_t encodeChannel(uint32_t value, unsigned bits, NumberFormat number) {
  double real = std::bit_cast<float>(value);
  auto most = double(llvm::maxUIntN(bits));
  auto mostSigned = double(llvm::maxIntN(bits));
  auto saturate = [](double scaled, double low, double high) {
    return std::isnan(scaled) ? 0 : uint32_t(int64_t(std::nearbyint(std::clamp(scaled, low, high))));
  };
  switch (number) {
  case Unorm:
    return saturate(real * most, 0, most);
  case Snorm:
    return saturate(real * mostSigned, -mostSigned, mostSigned);
  case Uscaled:
    return saturate(std::trunc(real), 0, most);
  case Sscaled:
    return saturate(std::trunc(real), -mostSigned - 1, mostSigned);
  case Sint:
    return saturate(int32_t(value), -mostSigned - 1, mostSigned);
  case Float:
    return bits == 32 ? value : smallFloat(bits).encode(bits < 16 && real < 0 ? 0 : real, Rounding::TowardZero);
  case Srgb:
    return saturate((real <= 0.0031308 ? real * 12.92 : 1.055 * std::pow(real, 1 / 2.4) - 0.055) * most, 0, most);
  case Uint:
    break;
  }
  return saturate(value, 0, most);
}

/// Alpha has no gamma.
NumberFormat numberOf(TexelFormat format, unsigned channel) {
  return format.number == Srgb && channel == 3 ? Unorm : format.number;
}

} // namespace

std::optional<TexelFormat> TexelFormat::fromFields(unsigned dataFormat, unsigned numberFormat) {
  TexelFormat format{ChannelLayout(dataFormat), NumberFormat(numberFormat)};
  bool isNumber = format.number <= Sint || format.number == Float || format.number == Srgb;
  if (!dataFormat || dataFormat >= std::size(channelBits) || !isNumber || !exists(format, Generation::Gfx9))
    return std::nullopt;
  return format;
}

std::optional<TexelFormat> TexelFormat::fromCode(Generation generation, unsigned code) {
  if (generation < Generation::Gfx10)
    return fromFields(code & 15, code >> 4);
  return code < formatsOf(generation).size() ? formatsOf(generation)[code] : std::nullopt;
}

std::optional<TexelFormat> TexelFormat::withChannels(unsigned count, unsigned bits, NumberFormat number) {
  for (unsigned layout = 1; layout < std::size(channelBits); ++layout)
    if (auto format = fromFields(layout, unsigned(number));
        format && format->channels() == count && format->bitsOf(0) == bits && 8 * format->bytes() == count * bits)
      return format;
  return std::nullopt;
}

unsigned TexelFormat::code(Generation generation) const {
  if (generation < Generation::Gfx10)
    return unsigned(layout) | unsigned(number) << 4;
  auto table = formatsOf(generation);
  auto found = std::ranges::find(table, std::optional(*this));
  return found == table.end() ? 0 : unsigned(found - table.begin());
}

unsigned TexelFormat::channels() const {
  return 4 - unsigned(std::ranges::count(channelBits[size_t(layout)], 0));
}

unsigned TexelFormat::bitsOf(unsigned channel) const {
  return channelBits[size_t(layout)][channel];
}

unsigned TexelFormat::bytes() const {
  const auto& bits = channelBits[size_t(layout)];
  return std::accumulate(bits.begin(), bits.end(), 0u) / 8;
}

uint32_t TexelFormat::one() const {
  return isInteger() ? 1 : bitsOfFloat(1);
}

Texel TexelFormat::decode(const TexelBytes& bytes) const {
  auto dwords = std::bit_cast<Texel>(bytes);
  Texel texel{};
  for (unsigned channel = 0, first = 0; channel < channels(); first += bitsOf(channel++)) {
    auto field = uint32_t(dwords[first / 32] >> first % 32 & llvm::maxUIntN(bitsOf(channel)));
    texel[channel] = decodeChannel(field, bitsOf(channel), numberOf(*this, channel));
  }
  return texel;
}

TexelBytes TexelFormat::encode(const Texel& texel) const {
  Texel dwords{};
  for (unsigned channel = 0, first = 0; channel < channels(); first += bitsOf(channel++)) {
    uint32_t field = encodeChannel(texel[channel], bitsOf(channel), numberOf(*this, channel));
    dwords[first / 32] |= uint32_t(field & llvm::maxUIntN(bitsOf(channel))) << first % 32;
  }
  return std::bit_cast<TexelBytes>(dwords);
}

/// Floats of 32 bits are truncated, and other formats rounded [RDNA3 ISA 9.3.1].
uint32_t TexelFormat::narrow(uint32_t value) const {
  if (isInteger())
    return value & 0xffff;
  return formats::f16.encode(std::bit_cast<float>(value), bitsOf(0) == 32 ? Rounding::TowardZero : Rounding::Nearest);
}

uint32_t TexelFormat::widen(uint32_t half) const {
  return decodeChannel(half & 0xffff, 16, isInteger() ? number : Float);
}

Swizzle Swizzle::forChannels(unsigned count) {
  return {(identity & uint32_t(llvm::maxUIntN(3 * count))) | (count < 4 ? 01000 : 0)};
}

Texel Swizzle::fromMemory(const Texel& stored, TexelFormat format) const {
  Texel texel;
  for (unsigned channel = 0; channel < 4; ++channel) {
    unsigned selector = selectors >> 3 * channel & 7;
    texel[channel] = selector >= 4 ? stored[selector - 4] : selector == 1 ? format.one() : 0;
  }
  return texel;
}

Texel Swizzle::toMemory(const Texel& texel) const {
  Texel stored{};
  for (unsigned channel = 4; channel--;)
    if (unsigned selector = selectors >> 3 * channel & 7; selector >= 4)
      stored[selector - 4] = texel[channel];
  return stored;
}

/// gfx12 repeats the first register in the missing channels, where earlier processors put 0 [RDNA4 ISA 10.4].
Texel expandStored(const Texel& registers, unsigned mask, Generation generation) {
  Texel texel;
  for (unsigned channel = 0, next = 0; channel < 4; ++channel)
    texel[channel] = mask >> channel & 1 ? registers[next++] : generation >= Generation::Gfx12 ? registers[0] : 0;
  return texel;
}

} // namespace swell::emulator
