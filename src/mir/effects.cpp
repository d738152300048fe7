// What instructions do besides computing their results, from the opcode tables and for each pseudo-instruction.

#include "mir/effects.h"

#include "target/encoding/opcodes.h"
#include "target/isa/constants.h"

#include <algorithm>

namespace swell::mir {

using target::Flag;

namespace {

bool writesMachineState(const Instruction& instruction) {
  return std::ranges::any_of(instruction.results(), [](const Operand& result) {
    return result.isRegister() && result.code != target::code::null;
  });
}

Effects effectsOfPseudo(const Instruction& instruction) {
  switch (instruction.pseudo) {
  case Pseudo::Phi:
  case Pseudo::Copy:
  case Pseudo::Join:
  case Pseudo::Split:
    return {};
  case Pseudo::Address:
    return {.writesScc = true};
  case Pseudo::GetLiveLanes:
  case Pseudo::SetLiveLanes:
    // Only reading EXEC ties one to its place.
    return {.ordered = true, .barrier = instruction.sourceCount && instruction.source(0).isRegister()};
  case Pseudo::Call:
  case Pseudo::InlineAssembly:
    return {.writesScc = true, .ordered = true, .barrier = true};
  case Pseudo::BranchOnScc:
  case Pseudo::EndUnlessScc:
    return {.readsScc = true, .barrier = true};
  default:
    return {.barrier = true};
  }
}

/// Most opcodes have none of the flags that `effectsOfOpcode` asks for.
constexpr uint64_t flagsWithEffects = [] {
  using enum Flag;
  uint64_t flags = 0;
  for (Flag flag : {ReadsScc, WritesScc, Load, Store, Atomic, ToLds, SideEffects, Wait, WritesExec, WritesMode})
    flags |= uint64_t(1) << unsigned(flag);
  return flags;
}();

Effects effectsOfOpcode(const Instruction& instruction) {
  const target::OpcodeInfo& info = target::info(instruction.opcode);
  return {
      .readsScc = info.has(Flag::ReadsScc),
      .writesScc = info.has(Flag::WritesScc),
      .readsMemory = info.readsMemory() && instruction.footprint->spaces,
      .writesMemory = info.writesMemory(),
      .ordered = info.has(Flag::SideEffects) || info.has(Flag::Wait),
      .barrier =
          info.has(Flag::WritesExec) || info.has(Flag::WritesMode) || instruction.opcode == target::Opcode::s_setprio,
  };
}

} // namespace

Effects effectsOf(const Instruction& instruction) {
  if (instruction.isReal() && !(target::info(instruction.opcode).flags & flagsWithEffects) && !instruction.ordered &&
      !instruction.is(target::Opcode::s_setprio) && !writesMachineState(instruction))
    return {};
  Effects effects = instruction.isReal() ? effectsOfOpcode(instruction) : effectsOfPseudo(instruction);
  effects.ordered |= instruction.ordered;
  effects.barrier |= writesMachineState(instruction);
  effects.essential = effects.writesMemory || effects.ordered || effects.barrier;
  return effects;
}

bool needsActiveLane(const Instruction& instruction) {
  if (!instruction.isReal())
    return instruction.is(Pseudo::Call) || instruction.is(Pseudo::InlineAssembly) || writesMachineState(instruction);
  const target::OpcodeInfo& info = target::info(instruction.opcode);
  return info.format == target::Format::Smem || info.has(Flag::SideEffects) || info.has(Flag::WritesMode) ||
         info.has(Flag::IgnoresExec) || instruction.opcode == target::Opcode::v_readfirstlane_b32 ||
         writesMachineState(instruction);
}

FloatMode modeNeededBy(const Instruction& instruction) {
  if (!instruction.isReal()) {
    bool leaves = instruction.isTerminator() || instruction.is(Pseudo::Call) || instruction.is(Pseudo::InlineAssembly);
    return leaves ? FloatMode::Function : FloatMode::Any;
  }
  const target::OpcodeInfo& info = target::info(instruction.opcode);
  if (info.has(Flag::UsesMode))
    return instruction.mode;
  // Floating-point atomics on LDS follow the mode too.
  bool observes =
      info.has(Flag::WritesMode) || info.has(Flag::Atomic) || instruction.opcode == target::Opcode::s_getreg_b32;
  return observes ? FloatMode::Function : FloatMode::Any;
}

bool isConstantDefinition(const Instruction& instruction) {
  if (!instruction.is(Pseudo::Copy) && !instruction.is(Pseudo::Join))
    return false;
  return std::ranges::all_of(instruction.sources(),
                             [](const Operand& source) { return source.isConstant() || source.isUndefined(); });
}

Operand dwordOfConstant(const target::Subtarget& subtarget, const Operand& constant, unsigned dword) {
  if (constant.isUndefined())
    return Operand::undefined();
  if (constant.dwords != 2) {
    Operand each = constant;
    each.dwords = 1;
    return each;
  }
  uint64_t bits = constant.isLiteral() ? uint64_t(int64_t(int32_t(constant.payload)))
                                       : target::constantValue(target::OperandType::F64, constant.physical());
  return Operand::constant(*target::constantOperand(subtarget, target::OperandType::I32, uint32_t(bits >> 32 * dword)));
}

std::optional<unsigned> matrixAccumulator(const Instruction& instruction) {
  if (!instruction.isReal() || !target::info(instruction.opcode).has(target::Flag::Matrix))
    return std::nullopt;
  return instruction.result().isTied() ? instruction.result().tiedSource : 2;
}

} // namespace swell::mir
