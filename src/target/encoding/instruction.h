#pragma once

// A machine instruction as a value, the same on every processor. Nothing here says whether one is valid.

#include "target/encoding/registers.h"

#include <array>
#include <cstdint>

namespace swell::target {

/// A row of the instruction table. The enumerators are in "target/encoding/opcodes.h".
enum class Opcode : uint16_t;

/// A register range or a constant, as the hardware sees it.
struct Operand {
  OperandCode code = code::none;
  uint8_t dwords = 0;
  uint32_t literal = 0; ///< the encoded word of a literal; the low one of a wide literal

  static constexpr Operand registers(OperandCode first, unsigned dwords = 1) { return {first, uint8_t(dwords)}; }

  /// A 32-bit integer, inline where it is small.
  static constexpr Operand integer(int32_t value, unsigned dwords = 1) {
    if (value < -16 || value > 64)
      return {code::literal, uint8_t(dwords), uint32_t(value)};
    return {OperandCode(value >= 0 ? code::zero + value : code::minusOne - 1 - value), uint8_t(dwords)};
  }

  constexpr bool isPresent() const { return code != code::none; }
  constexpr bool operator==(const Operand&) const = default;
};

/// Which of an opcode's encodings an instruction uses. Only vector ALU opcodes have a choice.
enum class Encoding : uint8_t {
  Native, ///< the opcode's own format: SOP2, VOP2, VOP3P, DS...
  Vop3,   ///< a VOP1, VOP2 or VOPC opcode in its 64-bit form
  Sdwa,
  Dpp16,
  Dpp8,
  Vop3Dpp16,
  Vop3Dpp8,
  DualX, ///< the first half of a VOPD pair; the next instruction is the second
  DualY,
};

/// The part of a register that SDWA reads or writes, as encoded.
enum class SdwaSelect : uint8_t { Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword };
/// What SDWA puts in the rest of its result.
enum class SdwaUnused : uint8_t { Zeros, SignExtension, Preserved };

/// The selector of an aligned byte or half.
constexpr SdwaSelect sdwaSelect(unsigned firstBit, unsigned bits) {
  return SdwaSelect(unsigned(bits == 8 ? SdwaSelect::Byte0 : SdwaSelect::Word0) + firstBit / bits);
}

/// All of an instruction that is neither opcode nor operand. In the per-source masks, bit N is source N.
struct Modifiers {
  /// A memory instruction's offset in bytes (`offset0 | offset1 << 8`, in elements, for a two-address DS
  /// instruction), the 16 bits of a SOPP or SOPK instruction, the `dpp_ctrl` or lane selects of DPP, or the high word
  /// of a wide literal.
  int32_t immediate = 0;
  uint8_t neg = 0;     ///< `neg_lo` of a packed instruction
  uint8_t abs = 0;     ///< `neg_hi` of a packed instruction
  uint8_t opSel = 0;   ///< the high half of a 16-bit source, however it is encoded; bit 3 is the result
  uint8_t opSelHi = 0; ///< as encoded, so a plain packed instruction has its sources' bits set
  uint8_t omod : 2 = 0;
  bool clamp : 1 = false;
  bool offen : 1 = false;
  bool idxen : 1 = false;
  bool addr64 : 1 = false;
  bool gds : 1 = false;
  bool texelFail : 1 = false; ///< `tfe`: a load's result has one more dword, which says whether it failed
  uint8_t cachePolicy = 0;    ///< bits from `cache`
  uint8_t rowMask : 4 = 15;
  uint8_t bankMask : 4 = 15;
  bool boundControl : 1 = false;
  bool fetchInactive : 1 = false;
  uint8_t sdwaSignExtend : 2 = 0;
  SdwaUnused sdwaUnused : 2 = SdwaUnused::Zeros;
  SdwaSelect sdwaResult : 3 = SdwaSelect::Dword;
  SdwaSelect sdwaSource0 : 3 = SdwaSelect::Dword;
  SdwaSelect sdwaSource1 : 3 = SdwaSelect::Dword;
  uint16_t extra = 0; ///< `cbsz | abid << 3 | blgp << 7` of MFMA, the truth table of `bitop3`, a buffer format

  constexpr bool operator==(const Modifiers&) const = default;
};
static_assert(sizeof(Modifiers) == 16);

/// Cache controls, with the values that the `aux` argument of LLVM's buffer intrinsics gives them.
namespace cache {
constexpr uint8_t glc = 1;
constexpr uint8_t slc = 2;
constexpr uint8_t dlc = 4;
constexpr uint8_t scc = 16;
constexpr uint8_t sc0 = glc; // gfx942 and gfx950
constexpr uint8_t nt = slc;
constexpr uint8_t sc1 = scc;
constexpr uint8_t temporalHintMask = 7; // gfx12
constexpr unsigned scopeShift = 3;
} // namespace cache

/// One machine instruction with physical operands: what the encoder takes and the decoder gives.
///
/// Operands have the same slots in every encoding and generation, and a slot may be absent.
///
///   ALU     results: value or compare mask, carry.  sources: in assembly order.
///           VCC is always spelled out: the mask of a 32-bit compare, the carries, source 2 of `v_cndmask_b32`,
///           source 3 of `v_div_fmas`. Source 2 of `v_mac` and `v_fmac` repeats the result.
///           A swap has its two registers as results and again as sources.
///   SOPK    the register is a source where it is only read, and else the result
///   SMEM    sources: base, scalar offset
///   DS      sources: address, data, second data (the comparand of `ds_cmpstore`, on every generation)
///   FLAT    sources: vector address, data, scalar address
///   MUBUF   sources: vector address, data, resource, scalar offset
///   others  see "target/encoding/graphics.h"
///
/// An atomic returns a value when it has a result; the encoder adds the cache bit that says so. A memory instruction's
/// second result is a part of its address, and is not encoded. The table says who reads and writes SCC, M0 and EXEC.
struct Instruction {
  static constexpr unsigned maxResults = 2;
  static constexpr unsigned maxSources = 5;
  static constexpr unsigned maxAddresses = 13;

  Opcode opcode{};
  Encoding encoding = Encoding::Native;
  uint8_t laterAddressCount = 0;
  Modifiers modifiers;
  std::array<Operand, maxResults> results;
  std::array<Operand, maxSources> sources;
  /// The VGPRs, by number, of an address that does not lie in a row; its first is source 0. They are bytes, as in the
  /// encoding, because every pass copies instructions and few instructions have any.
  std::array<uint8_t, maxAddresses - 1> laterAddresses{};

  constexpr bool operator==(const Instruction&) const = default;
};
static_assert(sizeof(Instruction) == 88);

} // namespace swell::target
