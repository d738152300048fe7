#pragma once

// Instructions to words and back. The encoder assumes that "target/isa/operand_rules.h" finds no problem.

#include "target/encoding/signature.h"
#include "target/isa/subtarget.h"

#include <optional>
#include <span>
#include <vector>

namespace swell::target {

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
