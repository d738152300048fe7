#pragma once

// The values of constants, and the fields of instructions' immediates.

#include "emulator/isa/processors.h"

namespace swell::emulator {

constexpr bool isConstant(target::Operand operand) {
  return target::isInlineConstant(operand.code) || operand.code == target::code::literal;
}

/// The bits that an inline constant or a literal gives an operand of a type. A literal is zero-extended.
uint64_t constantValue(target::OperandType type, target::Operand operand);

/// The immediate of `s_waitcnt`, before gfx12.
struct WaitCounts {
  WaitCounts(Generation generation, uint32_t immediate);

  unsigned vm;
  unsigned lgkm;
  unsigned exports;
};

/// A part of a hardware register, as `s_getreg` and `s_setreg` name it.
struct HardwareField {
  enum Id : uint8_t {
    Mode = 1,
    MemoryBases = 15,
    FlatScratchLow = 20,
    FlatScratchHigh = 21,
    ShaderCycles = 29,
    ShaderCyclesHigh = 30,
  };

  unsigned id;
  unsigned offset;
  unsigned width;

  static HardwareField of(uint32_t immediate) {
    return {immediate & 63, immediate >> 6 & 31, (immediate >> 11 & 31) + 1};
  }
};

/// The values of `dpp_ctrl`. Those below the first are permutations of a quad, and the first five take an amount.
namespace dpp {
constexpr int rowShiftLeft = 0x100;
constexpr int rowShiftRight = 0x110;
constexpr int rowRotateRight = 0x120;
constexpr int rowShare = 0x150; ///< CDNA's `row_newbcast`
constexpr int rowXorMask = 0x160;
constexpr int waveShiftLeft = 0x130;
constexpr int waveRotateLeft = 0x134;
constexpr int waveShiftRight = 0x138;
constexpr int waveRotateRight = 0x13c;
constexpr int rowMirror = 0x140;
constexpr int rowHalfMirror = 0x141;
constexpr int rowBroadcast15 = 0x142;
constexpr int rowBroadcast31 = 0x143;
} // namespace dpp

} // namespace swell::emulator
