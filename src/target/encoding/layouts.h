#pragma once

// Where each field lies in each format. The encoder and the decoder share these.

#include "target/isa/opcode_info.h"

#include <array>

namespace swell::target::layout {

/// Bits of an instruction, counted from the first word's lowest. The default is a field that does not exist.
struct Field {
  uint8_t first = 0;
  uint8_t width = 0;

  constexpr explicit operator bool() const { return width != 0; }
  constexpr uint32_t mask() const { return uint32_t((uint64_t(1) << width) - 1); }
};

/// The words of one instruction. No field spans two.
struct Bits {
  std::array<uint32_t, 5> words{};

  void put(Field field, uint32_t value) { words[field.first / 32] |= (value & field.mask()) << field.first % 32; }
  uint32_t get(Field field) const { return words[field.first / 32] >> field.first % 32 & field.mask(); }
  int32_t getSigned(Field field) const {
    return field ? int32_t(get(field) << (32 - field.width)) >> (32 - field.width) : 0;
  }
};

/// What identifies a format, and where its opcode is.
struct Frame {
  Field tagField;
  uint32_t tag = 0;
  Field opcode;
  uint8_t words = 0;
};

Frame frame(Generation generation, Format format);

/// The number of a VOP1, VOP2 or VOPC opcode in VOP3 is its own plus this.
unsigned vop3Base(Generation generation, Format format);

/// Translates a scalar operand between `OperandCode` and a generation's own numbers.
unsigned toHardware(Generation generation, OperandCode operand);
OperandCode fromHardware(Generation generation, unsigned number);

namespace scalar {
constexpr Field result{16, 7};
constexpr Field sources[] = {{0, 8}, {8, 8}};
constexpr Field immediate{0, 16};
} // namespace scalar

namespace vop {
constexpr Field result{17, 8};
constexpr Field source0{0, 9};
constexpr Field source1{9, 8};
constexpr unsigned highHalf = 128; ///< in a true16 register number
// Values of source 0 that announce another word.
constexpr unsigned dpp8 = 233;
constexpr unsigned dpp8FetchInactive = 234;
constexpr unsigned sdwa = 249;
constexpr unsigned dpp16 = 250;
} // namespace vop

namespace vop3 {
constexpr Field result{0, 8};
constexpr Field carry{8, 7};
constexpr Field abs{8, 3};
constexpr Field opSel{11, 4};
constexpr Field sources[] = {{32, 9}, {41, 9}, {50, 9}};
constexpr Field omod{59, 2};
constexpr Field neg{61, 3};
constexpr Field clamp(Generation generation) {
  return {uint8_t(generation == Generation::Gfx7 ? 11 : 15), 1};
}
} // namespace vop3

namespace vop3p {
constexpr Field opSel{11, 3};
constexpr Field opSelHi{59, 2};
constexpr Field opSelHi2{14, 1};
} // namespace vop3p

namespace mfma {
constexpr Field broadcast{8, 7}; ///< `cbsz` and `abid`
constexpr Field accumulatorInAgprs{15, 1};
constexpr Field factorsInAgprs{59, 2};
constexpr Field laneGroups{61, 3};   ///< `blgp`
constexpr unsigned scalePrefix = 44; ///< the number of `v_mfma_ld_scale_b32`
constexpr Field isScaled{11, 1};
} // namespace mfma

namespace sdwa {
constexpr Field source0{32, 8};
constexpr Field resultSelect{40, 3};
constexpr Field unused{43, 2};
constexpr Field clamp{45, 1};
constexpr Field omod{46, 2};
constexpr Field mask{40, 7};
constexpr Field hasMask{47, 1};

struct Source {
  Field select, signExtend, neg, abs, isScalar;
};
constexpr Source sources[] = {{{48, 3}, {51, 1}, {52, 1}, {53, 1}, {55, 1}},
                              {{56, 3}, {59, 1}, {60, 1}, {61, 1}, {63, 1}}};
} // namespace sdwa

/// Counted from the DPP word, which follows the instruction proper.
namespace dppWord {
constexpr Field source0{0, 8};
constexpr Field control{8, 9};
constexpr Field laneSelects{8, 24};
constexpr Field fetchInactive{18, 1};
constexpr Field boundControl{19, 1};
constexpr Field neg[] = {{20, 1}, {22, 1}};
constexpr Field abs[] = {{21, 1}, {23, 1}};
constexpr Field bankMask{24, 4};
constexpr Field rowMask{28, 4};
} // namespace dppWord

namespace vopd {
constexpr Field tagField{26, 6};
constexpr uint32_t tag = 0b110010;

struct Half {
  Field opcode, source0, source1, result;
};
constexpr Half x{{22, 4}, {0, 9}, {9, 8}, {56, 8}};
constexpr Half y{{17, 5}, {32, 9}, {41, 8}, {49, 7}}; ///< the result's lowest bit is the opposite of X's
} // namespace vopd

/// The fields of a memory format.
struct Memory {
  Field result, address, data, secondData, scalarAddress, resource, scalarOffset, offset;
  Field glc, slc, dlc, scc, temporalHint, scope;
  Field segment, hasAddress, hasOffset, hasScalarOffset, offen, idxen, addr64, lds, gds, agprs, bufferFormat;
  Field opcodeHigh; ///< gfx10's fourth MTBUF opcode bit
  Field texelFail;
};

const Memory& memory(const Subtarget& subtarget, Format format);

/// The value of `Memory::segment`.
constexpr unsigned segment(Format format) {
  return format == Format::Global ? 2 : format == Format::Scratch;
}

constexpr unsigned noScalarAddress = 0x7f;
constexpr unsigned gfx12TypedBuffer = 0x80; ///< in a VBUFFER opcode

} // namespace swell::target::layout
