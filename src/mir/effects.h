#pragma once

#include "mir/instruction.h"
#include "target/isa/opcode_info.h"

namespace swell::mir {

/// What an instruction does besides computing its results from its sources.
struct Effects {
  bool readsScc : 1 = false;
  bool writesScc : 1 = false;
  bool readsMemory : 1 = false; ///< memory that may change
  bool writesMemory : 1 = false;
  bool ordered : 1 = false;   ///< keeps its place among memory accesses and other ordered instructions
  bool barrier : 1 = false;   ///< nothing moves across it
  bool essential : 1 = false; ///< stays even if nothing reads its results
};

Effects effectsOf(const Instruction& instruction);

/// Whether the instruction does harm if no lane is active: it acts for the whole wave, or on a scalar that then holds
/// anything.
bool needsActiveLane(const Instruction& instruction);

/// The floating-point mode in which the instruction must run. What leaves the block or reads the mode needs the
/// function's own.
FloatMode modeNeededBy(const Instruction& instruction);

/// Whether the instruction only puts constants in its result, and so can be repeated anywhere.
bool isConstantDefinition(const Instruction& instruction);

/// One dword of a pseudo-instruction's constant or undefined source.
Operand dwordOfConstant(const target::Subtarget& subtarget, const Operand& constant, unsigned dword);

/// The source that a matrix instruction adds to. Its result may lie exactly on that source, though on no other.
std::optional<unsigned> matrixAccumulator(const Instruction& instruction);

} // namespace swell::mir
