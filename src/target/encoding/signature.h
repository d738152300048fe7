#pragma once

// How an opcode is written down: its name, its format and the shapes of its operands.

#include "target/encoding/instruction.h"

#include <string_view>

namespace swell::target {

/// An instruction's layout in memory. SMRD counts as `Smem`, gfx12's VBUFFER as `Mubuf` or `Mtbuf`, and its VIMAGE as
/// `Mimg`.
enum class Format : uint8_t {
  None,
  Sop1,
  Sop2,
  Sopk,
  Sopc,
  Sopp,
  Smem,
  Vop1,
  Vop2,
  Vopc,
  Vop3,
  Vop3p,
  Exp,
  Vintrp,
  Vop3Intrp, ///< interpolation of 16-bit attributes, in VOP3's fields
  Ldsdir,
  Vinterp,
  Ds,
  Flat,
  Global,
  Scratch,
  Mubuf,
  Mtbuf,
  Mimg,
  Vsample, ///< only as the format of an opcode on gfx12
};

/// How an instruction reads an operand's bits. This decides what inline constants and literals mean.
enum class OperandType : uint8_t {
  None,
  I16,
  F16,
  BF16,
  I32,
  F32,
  I64,
  F64,
  V2I16,
  V2F16,
  V2BF16,
  V2I32,
  V2F32,
  Mask,  ///< a bit for each lane
  Tuple, ///< any other number of dwords
};

/// What a slot can hold in the opcode's widest encoding.
enum class OperandKind : uint8_t {
  Any,    ///< a VGPR, an SGPR or a constant
  Scalar, ///< an SGPR or a constant; only a register as a result, a mask, an address or a resource
  Vector, ///< a VGPR; or an AGPR, for matrix instructions and for memory data where the file is unified
  Agpr,
  Literal, ///< the word after the instruction, even for a value that could be inline
  VectorOrInline,
};

struct OperandInfo {
  OperandType type = OperandType::None;
  OperandKind kind = OperandKind::Any;
  uint8_t dwords = 0; ///< see `sourceDwords` for masks and matrices, whose size varies

  constexpr bool isPresent() const { return type != OperandType::None; }
  constexpr bool is16Bit() const { return type >= OperandType::I16 && type <= OperandType::BF16; }
  constexpr bool isPacked() const { return type >= OperandType::V2I16 && type <= OperandType::V2F32; }
  constexpr bool isFloat() const {
    using enum OperandType;
    return type == F16 || type == BF16 || type == F32 || type == F64 || type == V2F16 || type == V2BF16 ||
           type == V2F32;
  }
};

/// The slots of memory instructions' sources.
namespace slot {
constexpr unsigned address = 0; ///< SMEM's base too
constexpr unsigned data = 1;
constexpr unsigned secondData = 2;    ///< DS
constexpr unsigned scalarAddress = 2; ///< global and scratch
constexpr unsigned resource = 2;
constexpr unsigned bufferOffset = 3;
constexpr unsigned sampler = 3;
constexpr unsigned smemOffset = 1;
} // namespace slot

/// The enumerator's name.
std::string_view nameOf(Opcode opcode);

struct Decoded {
  Instruction instruction;
  Instruction second; ///< where `instruction` is the X half of a VOPD pair
  unsigned bytes;
};

} // namespace swell::target
