#pragma once

// Facts about an instruction's form that the encoder, decoder, validator, printer and parser must agree on.

#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::target {

constexpr uint8_t resultOpSel = 8;
constexpr unsigned true16Vgprs = 128;          ///< those whose halves a short encoding can name
constexpr uint16_t deallocateVgprsMessage = 3; ///< from gfx11

constexpr bool isShortVector(Format format) {
  return format == Format::Vop1 || format == Format::Vop2 || format == Format::Vopc;
}
constexpr bool isMemory(Format format) {
  return format == Format::Smem || format >= Format::Ds;
}
constexpr bool isBuffer(Format format) {
  return format == Format::Mubuf || format == Format::Mtbuf;
}
constexpr bool isImage(Format format) {
  return format >= Format::Mimg;
}

/// Images, exports and interpolation.
constexpr bool isGraphics(Format format) {
  return isImage(format) || (format >= Format::Exp && format <= Format::Vinterp);
}

constexpr bool isDpp16(Encoding encoding) {
  return encoding == Encoding::Dpp16 || encoding == Encoding::Vop3Dpp16;
}
constexpr bool isDpp8(Encoding encoding) {
  return encoding == Encoding::Dpp8 || encoding == Encoding::Vop3Dpp8;
}
constexpr bool isDual(Encoding encoding) {
  return encoding == Encoding::DualX || encoding == Encoding::DualY;
}

/// The format whose fields an instruction fills: VOP3 for a promoted VOP1, VOP2 or VOPC opcode.
constexpr Format encodedFormat(Format native, Encoding encoding) {
  bool isPromoted = encoding == Encoding::Vop3 || encoding == Encoding::Vop3Dpp16 || encoding == Encoding::Vop3Dpp8;
  return isPromoted && isShortVector(native) ? Format::Vop3 : native;
}

/// The source in a short encoding's second field: `v_fmamk_f32` has its literal before that.
inline unsigned secondFieldSlot(const OpcodeInfo& opcode) {
  return opcode.sources[1].kind == OperandKind::Literal ? 2 : 1;
}

/// How many sources, from the first, have a field in VOP3 or VOP3P.
inline unsigned wideFieldCount(const OpcodeInfo& opcode) {
  if (opcode.has(Flag::Swaps))
    return 1;
  return opcode.has(Flag::Accumulates) ? 2 : opcode.sourceCount < 3 ? opcode.sourceCount : 3;
}

inline bool isMfma(const Subtarget& subtarget, const OpcodeInfo& opcode) {
  return opcode.has(Flag::Matrix) && subtarget.generation == Generation::Gfx9;
}
inline bool isScaledMfma(const OpcodeInfo& opcode) {
  return opcode.sourceCount == 5;
}
inline bool hasTruthTable(Opcode opcode) {
  return opcode == Opcode::v_bitop3_b32 || opcode == Opcode::v_bitop3_b16;
}
inline bool isMessageReturn(Opcode opcode) {
  return opcode == Opcode::s_sendmsg_rtn_b32 || opcode == Opcode::s_sendmsg_rtn_b64;
}
inline bool isPrefetch(Opcode opcode) {
  return opcode == Opcode::s_prefetch_data || opcode == Opcode::s_buffer_prefetch_data;
}

/// Whether the `op_sel_hi` field means anything. Where it does not, it is all ones.
inline bool hasOpSelHi(const Subtarget& subtarget, Opcode opcode) {
  return info(opcode).format == Format::Vop3p && !info(opcode).has(Flag::Matrix) && takesOpSel(subtarget, opcode);
}

/// Whether a compare writes EXEC and no mask.
inline bool writesExecOnly(const Subtarget& subtarget, const OpcodeInfo& opcode) {
  return opcode.format == Format::Vopc && opcode.has(Flag::WritesExec) && subtarget.has(Feature::CompareExecOnly);
}

inline bool hasSignedImmediate(Opcode opcode) {
  return info(opcode).has(Flag::Branch) || info(opcode).has(Flag::SignedImmediate);
}

/// The conversions from 8-bit floats, whose SDWA form selects only in the source.
bool hasWholeSdwaResult(Opcode opcode);

inline bool swapsDataFields(const Subtarget& subtarget, Opcode opcode) {
  return subtarget.generation < Generation::Gfx11 && info(opcode).has(Flag::ComparesFirst);
}

/// The `opSel` bits that an opcode has, in the order of `op_sel:[…]` and ended by 0.
std::array<uint8_t, 5> opSelEntries(Opcode opcode);

/// Whether `opSel` holds the number of a byte, spelled `byte_sel:N`; and the translation.
bool hasByteSelect(const Subtarget& subtarget, Opcode opcode);
unsigned byteSelectOf(Opcode opcode, uint8_t opSel);
uint8_t opSelOfByteSelect(Opcode opcode, unsigned byte);

/// The size of an `F8f6f4` factor in one of its formats: fp8, bf8, fp6, bf6 or fp4.
constexpr unsigned factorDwords(unsigned format) {
  return format < 2 ? 8 : format < 4 ? 6 : 4;
}

/// The size that a source must have, given the instruction's other operands and modifiers; 0 for an absent address.
unsigned expectedSourceDwords(const Subtarget& subtarget, const Instruction& instruction, unsigned slot);
unsigned expectedResultDwords(const Subtarget& subtarget, const Instruction& instruction, unsigned slot);

/// The cache bits as they are encoded and printed, with the one that makes an atomic return its value.
uint8_t encodedCachePolicy(const Instruction& instruction);

} // namespace swell::target
