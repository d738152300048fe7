// Notes which machine values hold source variables, for the debug information. It emits nothing.

#include "select/variables.h"

namespace swell::select {
namespace {

/// Legalisation may have widened a scalar, which leaves its bytes in place, or a vector's elements, which does not.
bool hasBytesOf(ir::Type type, const ir::SourceVariable& variable) {
  return type.bits() == 8 * variable.bytes || (!type.isVector() && type.bits() > 8 * variable.bytes);
}

} // namespace

void placeVariables(const Context& context) {
  const ir::Function& function = context.function;
  std::vector<mir::VariablePiece>& pieces = context.machine.variablePieces;
  for (uint32_t index = 0; index < function.variables.size(); ++index) {
    const ir::SourceVariable& variable = function.variables[index];
    const ir::Value value = variable.value ? function.resolve(variable.value) : ir::Value();
    if (!value || !context.isDefined(value))
      continue;
    if (variable.isInSlot && function.op(value) == ir::Op::StackAddress)
      pieces.push_back({index, 0, mir::Operand::literal(context.slotOffset(function[value].immediate))});
    if (variable.isInSlot || !hasBytesOf(function.type(value), variable))
      continue;
    for (uint32_t dword = 0; 4 * dword < variable.bytes; ++dword) {
      const Source part = context.part(context.source(value), dword);
      if (part.isConstant() || part.operand.isValue())
        pieces.push_back({index, dword, part.isConstant() ? mir::Operand::literal(part.bits) : part.operand});
    }
  }
}

} // namespace swell::select
