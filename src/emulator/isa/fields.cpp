#include "emulator/isa/fields.h"

namespace swell::emulator {

using namespace target;

namespace {

struct InlineFloat {
  uint16_t half;
  uint32_t single;
  uint64_t wide;
};

/// 0.5, 1, 2 and 4 with either sign, and 1/(2 pi) [RDNA4 ISA 4.1].
constexpr InlineFloat inlineFloats[] = {
    {0x3800, 0x3f00'0000, 0x3fe0'0000'0000'0000}, {0xb800, 0xbf00'0000, 0xbfe0'0000'0000'0000},
    {0x3c00, 0x3f80'0000, 0x3ff0'0000'0000'0000}, {0xbc00, 0xbf80'0000, 0xbff0'0000'0000'0000},
    {0x4000, 0x4000'0000, 0x4000'0000'0000'0000}, {0xc000, 0xc000'0000, 0xc000'0000'0000'0000},
    {0x4400, 0x4080'0000, 0x4010'0000'0000'0000}, {0xc400, 0xc080'0000, 0xc010'0000'0000'0000},
    {0x3118, 0x3e22'f983, 0x3fc4'5f30'6dc9'c882},
};

} // namespace

uint64_t constantValue(OperandType type, Operand operand) {
  using enum OperandType;
  bool isWide = type == I64 || type == F64;
  if (operand.code == code::literal)
    return uint64_t(operand.literal) << (type == F64 ? 32 : 0);
  if (operand.code < code::firstInlineFloat) {
    int64_t value = operand.code < code::minusOne ? operand.code - code::zero : code::minusOne - 1 - operand.code;
    return isWide ? uint64_t(value) : uint32_t(value);
  }
  const InlineFloat& value = inlineFloats[operand.code - code::firstInlineFloat];
  if (type == F16 || type == V2F16)
    return value.half;
  if (type == BF16 || type == V2BF16)
    return value.single >> 16;
  // A 16-bit integer gets the bits of the f32, whatever the manuals say: llvm-mc encodes it so.
  return isWide ? value.wide : value.single;
}

WaitCounts::WaitCounts(Generation generation, uint32_t immediate) {
  if (generation >= Generation::Gfx11) {
    vm = immediate >> 10 & 63;
    lgkm = immediate >> 4 & 63;
    exports = immediate & 7;
    return;
  }
  vm = (immediate & 15) | (generation >= Generation::Gfx9 ? (immediate >> 14 & 3) << 4 : 0);
  lgkm = immediate >> 8 & (generation >= Generation::Gfx10 ? 63 : 15);
  exports = immediate >> 4 & 7;
}

} // namespace swell::emulator
