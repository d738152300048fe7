#pragma once

// The parts of an instruction's text that are not registers or constants.

#include "target/encoding/instruction.h"
#include "target/isa/subtarget.h"
#include "target/syntax/scanner.h"

namespace swell::target {

/// The 16 bits of a SOPP or SOPK instruction: a number, or a form such as `vmcnt(0)` or `hwreg(HW_REG_MODE, 0, 2)`.
int32_t parseImmediate(const Subtarget& subtarget, Opcode opcode, Scanner& scanner);

/// Takes one modifier, such as `offset:16` or `row_shr:1`. One of SDWA or DPP also sets that encoding, in its short
/// form.
void parseModifier(const Subtarget& subtarget, Instruction& instruction, Scanner& scanner);

} // namespace swell::target
