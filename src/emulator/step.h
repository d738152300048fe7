#pragma once

#include "emulator/isa/properties.h"

#include <algorithm>
#include <any>
#include <span>
#include <string>

namespace swell::emulator {

struct Semantics;
struct Step;
struct Wave;
class Program;

constexpr unsigned maxLanes = 64;

/// A vector register.
struct alignas(64) Lanes : std::array<uint32_t, maxLanes> {};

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
  std::array<target::Operand, 16> ranges;
  uint8_t count = 0;
};

/// A bit for each operand code.
class RegisterSet {
public:
  void add(target::Operand range) {
    for (unsigned name = range.code; name < unsigned(range.code + range.dwords); ++name)
      words[name / 64] |= uint64_t(1) << name % 64;
  }
  bool has(unsigned name) const { return words[name / 64] >> name % 64 & 1; }
  void add(const RegisterSet& other) {
    for (size_t index = 0; index < words.size(); ++index)
      words[index] |= other.words[index];
  }
  void remove(const RegisterSet& other) {
    for (size_t index = 0; index < words.size(); ++index)
      words[index] &= ~other.words[index];
  }
  bool isEmpty() const { return !intersects(*this); }
  bool intersects(const RegisterSet& other) const {
    uint64_t common = 0;
    for (size_t index = 0; index < words.size(); ++index)
      common |= words[index] & other.words[index];
    return common;
  }

private:
  std::array<uint64_t, target::code::end / 64 + 2> words{}; ///< a range may run past the last register
};

/// How many registers of each kind an instruction presumes, or a descriptor grants.
struct RegisterCounts {
  uint16_t sgprs = 0;
  uint16_t reservedSgprs = 0; ///< before gfx10, VCC and its like take the top of the allocation
  uint16_t vgprs = 0;
  uint16_t agprs = 0;

  void include(RegisterCounts other) {
    *this = {std::max(sgprs, other.sgprs), std::max(reservedSgprs, other.reservedSgprs), std::max(vgprs, other.vgprs),
             std::max(agprs, other.agprs)};
  }
};

/// A decoded instruction, with all that can be worked out before it runs. Both halves of a VOPD pair are one step.
struct Step : target::Instruction {
  std::array<const Lanes*, 3> constantLanes{}; ///< each source that is a constant, with its low dword in every lane
  Handler execute = nullptr;
  Handler executeFast = nullptr; ///< does the same; it may leave unusual cases to `execute`
  Handler executeHalf = nullptr; ///< the fast handler of the X half alone
  const Semantics* semantics = nullptr;
  const Properties* info = nullptr;
  const Step* pair = nullptr; ///< the Y half
  uint8_t constantSlots = 0;  ///< a bit for each source that is a constant, or absent
  std::array<uint64_t, maxSources> constants{};
  RegisterSet awaited; ///< the registers that no load may still be about to write
  const Program* program = nullptr;
  uint64_t offset = 0;
  uint8_t bytes = 0;
  bool zeroesHighHalf = false;
  bool isCoherent = false; ///< an access through which work-groups can communicate
  std::any plan;           ///< what its handler has worked out in advance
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
