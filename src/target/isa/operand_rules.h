#pragma once

// Which operands an encoding can hold, and which encoding suits an instruction. The registers are physical.

#include "target/encoding/instruction.h"
#include "target/isa/subtarget.h"

namespace swell::target {

/// Why the instruction cannot be encoded as it stands, or null. Checks operand kinds and sizes, alignment, the
/// constant bus, literals, modifiers and offsets.
const char* encodingProblem(const Subtarget& subtarget, const Instruction& instruction);

/// Gives the instruction the shortest encoding that holds its operands, and says whether there is one.
///
/// It may exchange sources and take an equivalent opcode: `fma` and `mad` become `fmac`, `mac`, `fmaak` and their
/// kin, and a scalar literal goes into a SOPK instruction. An SDWA or DPP instruction stays one. On failure the
/// instruction is unchanged.
bool chooseEncoding(const Subtarget& subtarget, Instruction& instruction);

/// Exchanges sources 0 and 1 with their modifiers, if an opcode computes the same from them. The encoding stays.
bool commute(const Subtarget& subtarget, Instruction& instruction);

/// Whether two valid instructions can be the halves of a VOPD pair, by opcodes, register banks and constants.
/// Whether one depends on the other is for the caller to say.
bool canPair(const Subtarget& subtarget, const Instruction& x, const Instruction& y);

/// Whether a constant source must be a literal or a register, as for gfx12's scalar f16 transcendentals.
bool refusesInlineConstants(Opcode opcode, unsigned slot);

} // namespace swell::target
