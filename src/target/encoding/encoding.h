#pragma once

#include "target/encoding/signature.h"
#include "target/isa/subtarget.h"

#include <optional>
#include <span>
#include <vector>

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

/// The size in bytes, with its literal, which is always the last word. Of a VOPD pair, each half counts for one word
/// and its own literal; see `codeSize` for a pair that shares one.
unsigned encodedSize(const Subtarget& subtarget, const Instruction& instruction);

/// The size in bytes of a run of instructions.
size_t codeSize(const Subtarget& subtarget, std::span<const Instruction> code);

/// Appends the words of a valid instruction that is not half of a VOPD pair.
void encode(const Subtarget& subtarget, const Instruction& instruction, std::vector<uint32_t>& words);
void encodePair(const Subtarget& subtarget, const Instruction& x, const Instruction& y, std::vector<uint32_t>& words);
/// Appends the words of a run of instructions, pairs included.
void encode(const Subtarget& subtarget, std::span<const Instruction> code, std::vector<uint32_t>& words);

/// The instruction that `words` starts with; nothing if it is unknown, malformed or cut short.
std::optional<Decoded> decode(const Subtarget& subtarget, std::span<const uint32_t> words);

} // namespace swell::target
