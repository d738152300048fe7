#pragma once

// What inline constants and literals mean, which depends on the type that an instruction reads them as.

#include "target/isa/opcode_info.h"

namespace swell::target {

/// The inline constant that gives `bits` to a source of this type, if there is one.
///
/// Only the type's own width of `bits` counts. A packed source is taken with plain modifiers (`opSel` clear,
/// `opSelHi` set), under which the high half of most inline constants is 0: for a splat, ask for the element's type
/// and clear the source's `opSelHi` bit.
std::optional<Operand> inlineConstant(const Subtarget& subtarget, OperandType type, uint64_t bits);

/// The inline constant or else the literal that gives `bits`. Some 64-bit values have neither.
std::optional<Operand> constantOperand(const Subtarget& subtarget, OperandType type, uint64_t bits);

/// What a source of this type reads from an inline constant or a 32-bit literal. A `Tuple` reads it in each dword.
uint64_t constantValue(OperandType type, Operand operand);

constexpr bool isConstant(Operand operand) {
  return isLiteral(operand.code) || isInlineConstant(operand.code);
}

} // namespace swell::target
