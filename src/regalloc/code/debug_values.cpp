// Notes which registers hold source variables, while operands still carry the names of their values. From there,
// "emit/debug" follows them through the finished code.

#include "regalloc/code/debug_values.h"

namespace swell::regalloc {

DebugValueRecorder::DebugValueRecorder(const mir::Function& function, mir::Code& code) : code(code) {
  for (auto [index, piece] : llvm::enumerate(function.variablePieces))
    if (piece.place.isValue())
      pieces.try_emplace({piece.place.payload, piece.place.offset}, index);
}

uint32_t DebugValueRecorder::note(const mir::Instruction& instruction) {
  if (pieces.empty())
    return 0;
  llvm::SmallVector<mir::DebugValue, 2> seen;
  for (auto [index, operand] : llvm::enumerate(instruction.operands()))
    for (unsigned dword = 0; operand.isRegister() && operand.value() && dword < operand.dwords; ++dword)
      if (const auto piece = pieces.find({operand.payload, operand.offset + dword}); piece != pieces.end())
        seen.push_back({piece->second, target::OperandCode(operand.code + dword), index < instruction.resultCount});
  if (instruction.is(mir::Pseudo::Entry))
    code.debugValues[0] = seen;
  if (instruction.is(mir::Pseudo::Entry) || seen.empty())
    return 0;
  code.debugValues.push_back(std::move(seen));
  return code.debugValues.size() - 1;
}

} // namespace swell::regalloc
