// Translates between values and the constants that stand for them.

#include "target/isa/constants.h"

#include <array>

namespace swell::target {
namespace {

using InlineFloats = std::array<uint64_t, code::lastInlineFloat - code::firstInlineFloat + 1>;

// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi)
constexpr InlineFloats halves = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
constexpr InlineFloats bfloats = {0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22};
constexpr InlineFloats floats = {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                                 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
constexpr InlineFloats doubles = {0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000,
                                  0xbff0000000000000, 0x4000000000000000, 0xc000000000000000,
                                  0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882};

const InlineFloats& inlineFloats(OperandType type) {
  switch (type) {
  case OperandType::F16:
  case OperandType::V2F16:
    return halves;
  case OperandType::BF16:
  case OperandType::V2BF16:
    return bfloats;
  case OperandType::I64:
  case OperandType::F64:
    return doubles;
  default:
    return floats;
  }
}

unsigned bitWidth(const Subtarget& subtarget, OperandType type) {
  using enum OperandType;
  if (type == Mask)
    return subtarget.waveSize;
  if (type == I64 || type == F64 || type == V2I32 || type == V2F32)
    return 64;
  return OperandInfo{type}.is16Bit() ? 16 : 32;
}

bool isPairOfDwords(OperandType type) {
  return type == OperandType::V2I32 || type == OperandType::V2F32;
}

/// gfx7 has no 16-bit inline constants, yet llvm-mc turns a 16-bit literal such as 0x3c00 into one.
bool takesNoConstant(const Subtarget& subtarget, OperandType type) {
  return OperandInfo{type}.is16Bit() && !subtarget.has(Feature::Instructions16Bit);
}

} // namespace

std::optional<Operand> inlineConstant(const Subtarget& subtarget, OperandType type, uint64_t bits) {
  if (takesNoConstant(subtarget, type))
    return std::nullopt;
  unsigned unused = 64 - bitWidth(subtarget, type);
  uint8_t dwords = unused ? 1 : 2;
  int64_t value = int64_t(bits << unused) >> unused;
  if (value >= (isPairOfDwords(type) ? 0 : -16) && value <= 64)
    return Operand::integer(int32_t(value), dwords);
  if (type == OperandType::Mask)
    return std::nullopt;
  const InlineFloats& values = inlineFloats(type);
  unsigned count = values.size() - !subtarget.has(Feature::InlineInverse2Pi);
  for (unsigned index = 0; index < count; ++index)
    if (values[index] == bits << unused >> unused)
      return Operand{OperandCode(code::firstInlineFloat + index), dwords};
  return std::nullopt;
}

std::optional<Operand> constantOperand(const Subtarget& subtarget, OperandType type, uint64_t bits) {
  if (auto inlined = inlineConstant(subtarget, type, bits))
    return inlined;
  if (takesNoConstant(subtarget, type))
    return std::nullopt;
  unsigned width = bitWidth(subtarget, type);
  if (width < 64)
    return Operand{code::literal, 1, width == 16 ? uint16_t(bits) : uint32_t(bits)};
  if (type == OperandType::F64) {
    // Assembly spells the literal as the high word, so a small one would read as an inline integer.
    Operand high = Operand::integer(int32_t(bits >> 32), 2);
    return uint32_t(bits) == 0 && high.code == code::literal ? std::optional(high) : std::nullopt;
  }
  // Some opcodes extend a literal with its sign and some with zeros. Below 2^31 they agree.
  if (bits <= INT32_MAX && !isPairOfDwords(type))
    return Operand{code::literal, 2, uint32_t(bits)};
  return std::nullopt;
}

uint64_t constantValue(OperandType type, Operand operand) {
  uint64_t value;
  if (operand.code == code::literal)
    value = type == OperandType::F64 ? uint64_t(operand.literal) << 32 : operand.literal;
  else if (operand.code >= code::firstInlineFloat)
    value = inlineFloats(type)[operand.code - code::firstInlineFloat];
  else
    value = operand.code < code::minusOne ? operand.code - code::zero : code::minusOne - 1 - operand.code;
  if (type == OperandType::I64 || type == OperandType::F64 || type == OperandType::Mask)
    return value;
  return OperandInfo{type}.is16Bit() ? uint16_t(value) : uint32_t(value);
}

} // namespace swell::target
