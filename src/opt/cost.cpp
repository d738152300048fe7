#include "opt/cost.h"

namespace swell::opt {

using namespace ir;

unsigned costOf(const Instruction& instruction) {
  constexpr unsigned shortSequence = 10;
  constexpr unsigned longSequence = 20;
  const unsigned dwords = std::max(instruction.type.dwords(), 1u);
  switch (instruction.op) {
  case Op::Argument:
  case Op::StackAddress:
  case Op::Phi:
  case Op::Result:
  case Op::Bitcast:
  case Op::Extract:
  case Op::BuildVector:
  case Op::Trunc:
  case Op::AnyExt:
  case Op::FNeg:
  case Op::FAbs:
  case Op::Br:
  case Op::Ret:
    return 0;
  case Op::Load:
    return (dwords + 3) / 4;
  case Op::FDiv:
  case Op::Sqrt:
  case Op::Exp:
  case Op::Exp10:
  case Op::Log:
  case Op::Log10:
  case Op::Pow:
  case Op::PowI:
    return shortSequence * dwords;
  case Op::UDiv:
  case Op::SDiv:
  case Op::URem:
  case Op::SRem:
  case Op::FRem:
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet:
    return longSequence * dwords;
  case Op::Call:
    return shortSequence + instruction.operandCount();
  default:
    return instruction.isLifetimeMarker() ? 0 : dwords;
  }
}

uint64_t costOf(const Function& function, Block block) {
  uint64_t cost = 0;
  for (Value value : function.instructions(block))
    cost += costOf(function[value]);
  return cost;
}

uint64_t costOf(const Function& function) {
  uint64_t cost = 0;
  for (Block block : function.blocks())
    cost += costOf(function, block);
  return cost;
}

} // namespace swell::opt
