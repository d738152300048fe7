#pragma once

#include "target/encoding/instruction.h"
#include "target/isa/subtarget.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace swell::target {

/// An instruction or a label of an assembly text.
struct Statement {
  std::string label; ///< the label that this statement defines; if empty, it is an instruction
  Instruction instruction;
  std::string branchTarget; ///< where a branch names a label. `1b` and `1f` are left as they are written
  /// For each operand, the index of the placeholder that stood there, or -1.
  std::array<int16_t, Instruction::maxResults> resultPlaceholders{-1, -1};
  std::array<int16_t, Instruction::maxSources> sourcePlaceholders{-1, -1, -1, -1, -1};
};

/// Parses lines of llvm-mc's syntax: instructions, labels and comments. Fails, quoting the line, on anything else.
///
/// `$N` and `${N}` stand for `placeholders[N]`, a register of the right bank and size whose number is arbitrary.
/// Each instruction comes with a valid encoding for those stand-ins, and a VOPD pair as two statements.
std::vector<Statement> parseAssembly(const Subtarget& subtarget, std::string_view text,
                                     std::span<const Operand> placeholders = {});

/// The register range with this name, such as `v[4:7]`, `vcc` or `m0`; absent if there is none.
Operand parseRegister(std::string_view name);

} // namespace swell::target
