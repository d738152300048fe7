#pragma once

// The fields inside 16-bit immediates and DPP controls, and the ranges of memory offsets.

#include "target/isa/opcode_info.h"

namespace swell::target {

/// The operations that `s_waitcnt` lets stay outstanding. A count above the field's limit waits for nothing.
struct WaitCounts {
  unsigned vm = ~0u;
  unsigned exp = ~0u;
  unsigned lgkm = ~0u;

  constexpr bool operator==(const WaitCounts&) const = default;
};

/// The largest value of each field, which waits for nothing.
WaitCounts waitCountLimits(Generation generation);
uint16_t packWaitCounts(Generation generation, WaitCounts counts);
WaitCounts unpackWaitCounts(Generation generation, uint16_t immediate);

/// A field of a hardware register, as `s_getreg_b32` and `s_setreg_b32` name it.
struct HardwareField {
  static constexpr unsigned mode = 1;
  static constexpr unsigned status = 2;
  static constexpr unsigned flatScratchLow = 20; ///< gfx10
  static constexpr unsigned shaderCycles = 29;

  unsigned id;
  unsigned offset = 0;
  unsigned width = 32;

  constexpr uint16_t pack() const { return id | offset << 6 | (width - 1) << 11; }
  static constexpr HardwareField unpack(uint16_t immediate) {
    return {immediate & 63u, immediate >> 6 & 31u, (immediate >> 11) + 1u};
  }
};

/// Values of `dpp_ctrl`. Below `rowShiftLeft` it is a quad permutation; shifts and selections add their amount.
namespace dpp {
constexpr int identity = 0xe4;
constexpr int rowShiftLeft = 0x100;
constexpr int rowShiftRight = 0x110;
constexpr int rowRotateRight = 0x120;
constexpr int waveShiftLeft = 0x130;
constexpr int waveRotateLeft = 0x134;
constexpr int waveShiftRight = 0x138;
constexpr int waveRotateRight = 0x13c;
constexpr int rowMirror = 0x140;
constexpr int rowHalfMirror = 0x141;
constexpr int rowBroadcast15 = 0x142;
constexpr int rowBroadcast31 = 0x143;
constexpr int rowShare = 0x150; ///< `row_newbcast` on CDNA
constexpr int rowXorMask = 0x160;
} // namespace dpp

bool hasDppControl(const Subtarget& subtarget, int control);

/// The byte offsets that an instruction can hold.
struct OffsetRange {
  int64_t minimum = 0;
  int64_t maximum = 0;
  unsigned multiple = 1;

  constexpr bool contains(int64_t offset) const {
    return offset >= minimum && offset <= maximum && offset % multiple == 0;
  }
};

/// The offsets that fit and that the hardware gets right whatever the registers hold; for a two-address DS
/// instruction, each of the two.
OffsetRange offsetRange(const Subtarget& subtarget, Opcode opcode);

} // namespace swell::target
