#pragma once

#include "emulator/isa/properties.h"

#include <span>
#include <string>

namespace swell::emulator {

struct Semantics;
struct Step;
struct Wave;
class Program;

/// Carries out an instruction.
using Handler = void (*)(Wave& wave, const Step& step);

constexpr bool overlaps(target::Operand a, target::Operand b) {
  return a.code < b.code + b.dwords && b.code < a.code + a.dwords;
}

constexpr bool isVectorRegister(target::OperandCode operand) {
  return target::isVgpr(operand) || target::isAgpr(operand);
}

constexpr bool isRegister(target::Operand operand) {
  using namespace target;
  bool isNamedPair = operand.code >= code::flatScratch && operand.code < code::xnackMask + 2;
  return (isScalarRegister(operand.code) && operand.code != code::null) || isNamedPair ||
         isVectorRegister(operand.code);
}

/// The registers that an instruction reads or writes, named or not.
class RegisterList {
public:
  void add(target::Operand operand) { ranges.at(count++) = operand; }
  const target::Operand* begin() const { return ranges.data(); }
  const target::Operand* end() const { return ranges.data() + count; }

  bool overlaps(target::Operand operand) const {
    for (target::Operand range : *this)
      if (emulator::overlaps(range, operand))
        return true;
    return false;
  }

private:
  std::array<target::Operand, 8> ranges;
  uint8_t count = 0;
};

/// How many registers of each kind an instruction presumes, or a descriptor grants.
struct RegisterCounts {
  uint16_t sgprs = 0;
  uint16_t reservedSgprs = 0; ///< before gfx10, VCC and its like take the top of the allocation
  uint16_t vgprs = 0;
  uint16_t agprs = 0;
};

/// A decoded instruction, with all that can be worked out before it runs. Both halves of a VOPD pair are one step.
struct Step : target::Instruction {
  Handler execute = nullptr;
  const Semantics* semantics = nullptr;
  const Properties* info = nullptr;
  const Step* pair = nullptr;         ///< the Y half
  mutable const Step* next = nullptr; ///< the step after it, once that has run
  uint64_t offset = 0;
  uint8_t bytes = 0;
  bool zeroesHighHalf = false;
  bool signExtendsLiteral = false; ///< to 64 bits
  RegisterCounts needs;
  uint64_t hazards = 0;          ///< a bit for each wait-state rule that can end at this instruction
  const char* problem = nullptr; ///< a rule that it breaks in any context
  RegisterList reads;            ///< without the EXEC that every vector instruction reads
  RegisterList writes;

  bool has(Flag flag) const { return info->has(flag); }
  bool isValu() const { return has(Flag::Valu); }
  bool isVmem() const { return has(Flag::Vmem); }
  bool isDs() const { return info->format == target::Format::Ds; }
  bool isSmem() const { return info->format == target::Format::Smem; }
  bool isBuffer() const { return info->format == target::Format::Mubuf || info->format == target::Format::Mtbuf; }
  bool isDpp() const { return encoding >= target::Encoding::Dpp16 && encoding <= target::Encoding::Vop3Dpp8; }
};

/// The instruction in assembly.
std::string toString(const Chip& chip, const Step& step);
/// A register range in assembly.
std::string toString(target::Operand operand);

} // namespace swell::emulator
