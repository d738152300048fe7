#pragma once

#include "mir/code.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::regalloc {

/// Notes which registers of allocated instructions hold pieces of source variables.
class DebugValueRecorder {
public:
  DebugValueRecorder(const mir::Function& function, mir::Code& code);

  /// What `CodeInstruction::debugValues` should be. Those of `Pseudo::Entry` become entry 0.
  uint32_t note(const mir::Instruction& instruction);

private:
  mir::Code& code;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> pieces; ///< by value and dword
};

} // namespace swell::regalloc
