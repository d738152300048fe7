#pragma once

#include "mir/function.h"

namespace swell::linearize {

/// Appends lane-mask arithmetic to a list of instructions, at the function's wave size, with constants folded.
class MaskBuilder {
public:
  /// The lanes among the active ones whose bit is set, or clear if `inverted`.
  struct Condition {
    mir::Operand mask;
    bool inverted = false;
  };

  MaskBuilder(mir::Function& function, std::vector<mir::Instruction*>& instructions)
      : function(function), instructions(instructions) {}

  mir::Operand noLanes() const { return mir::Operand::integer(0, function.exec().dwords); }
  mir::Operand allLanes() const { return mir::Operand::integer(-1, function.exec().dwords); }

  /// `lanes` together with the active lanes that meet `condition`.
  mir::Operand include(mir::Operand lanes, Condition condition);
  /// `fresh` in the active lanes and `old` in the others.
  mir::Operand blend(mir::Operand old, mir::Operand fresh);
  /// A copy of EXEC.
  mir::Operand saveExec();

  void setExec(mir::Operand lanes);
  /// Sets EXEC to those of `lanes` that meet `condition`.
  void setExec(mir::Operand lanes, Condition condition);
  /// Narrows EXEC, and returns what it was.
  mir::Operand saveAndNarrowExec(Condition condition);

private:
  enum class Operation : uint8_t { Move, And, AndNot, Or, OrNot, AndSaveExec, AndNotSaveExec };

  target::Opcode opcodeOf(Operation operation) const;
  mir::Operand compute(Operation operation, llvm::ArrayRef<mir::Operand> sources);
  mir::Operand activeLanesOf(Condition condition);
  /// Whether a compare made the mask under the present EXEC, so that its inactive bits are clear.
  bool isConfinedToExec(mir::Operand mask) const;

  mir::Function& function;
  std::vector<mir::Instruction*>& instructions;
};

} // namespace swell::linearize
