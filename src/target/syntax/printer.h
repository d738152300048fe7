#pragma once

#include "target/encoding/instruction.h"
#include "target/isa/subtarget.h"

#include <string>
#include <string_view>

namespace swell::target {

/// Appends an instruction in llvm-mc's syntax, with no indentation or newline. The Y half of a VOPD pair starts with
/// ` :: `, so it goes on its X half's line. `expression`, where given, stands for the branch target or the literal.
void print(std::string& text, const Subtarget& subtarget, const Instruction& instruction,
           std::string_view expression = {});

std::string toString(const Subtarget& subtarget, const Instruction& instruction);

/// Appends a register range or a constant, as in `s[4:5]`, `vcc_lo` or `0.5`.
void printOperand(std::string& text, Operand operand);

} // namespace swell::target
