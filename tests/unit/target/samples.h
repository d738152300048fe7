#pragma once

#include "target/encoding/instruction.h"
#include "target/isa/subtarget.h"

#include <vector>

namespace swell::target {

/// Valid instructions of one opcode: a plain one in each encoding, and with `varied`, one for each operand kind,
/// modifier and limit that `encodingProblem` allows there. A VOPD pair is two entries.
std::vector<Instruction> sampleInstructions(const Subtarget& subtarget, Opcode opcode, bool varied);

} // namespace swell::target
