#pragma once

#include "mir/instruction.h"

namespace swell::mir {

/// Where selection put a dword of an `ir::SourceVariable`. A pass that drops the value only hides the variable.
struct VariablePiece {
  uint32_t variable = 0; ///< an index into `ir::Function::variables`
  uint32_t dword = 0;
  Operand place; ///< a dword of a value, or a constant; for a variable in a stack slot, its offset in the frame
};

/// A register that holds a `VariablePiece` before an instruction, or after it.
struct DebugValue {
  uint32_t piece = 0;
  target::OperandCode holder = target::code::none;
  bool isResult = false;
};

} // namespace swell::mir
