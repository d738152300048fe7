#pragma once

#include "emulator/isa/properties.h"

#include <algorithm>
#include <any>
#include <bit>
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
    uint64_t bits = (uint64_t(1) << range.dwords) - 1;
    addToWord(range.code / 64, bits << range.code % 64);
    if (range.code % 64 + range.dwords > 64)
      addToWord(range.code / 64 + 1, bits >> (64 - range.code % 64));
  }
  bool has(unsigned name) const { return words[name / 64] >> name % 64 & 1; }
  void add(const RegisterSet& other) {
    for (unsigned index = 0; index < words.size(); ++index)
      words[index] |= other.words[index];
    usedWords |= other.usedWords;
  }
  void remove(const RegisterSet& other) {
    for (uint32_t left = other.usedWords; left; left &= left - 1)
      words[std::countr_zero(left)] &= ~other.words[std::countr_zero(left)];
  }
  bool isEmpty() const { return !intersects(*this); }
  /// The smaller set should be `other`.
  bool intersects(const RegisterSet& other) const {
    return !other.allWords([&](unsigned index, uint64_t bits) { return !(words[index] & bits); });
  }
  template <typename Predicate>
  bool allInCommon(const RegisterSet& other, Predicate holds) const {
    return other.allWords([&](unsigned index, uint64_t bits) {
      for (uint64_t common = words[index] & bits; common; common &= common - 1)
        if (!holds(64 * index + std::countr_zero(common)))
          return false;
      return true;
    });
  }

private:
  void addToWord(unsigned index, uint64_t bits) {
    words[index] |= bits;
    usedWords |= 1u << index;
  }
  template <typename Predicate>
  bool allWords(Predicate holds) const {
    for (uint32_t left = usedWords; left; left &= left - 1)
      if (!holds(unsigned(std::countr_zero(left)), words[std::countr_zero(left)]))
        return false;
    return true;
  }

  uint32_t usedWords = 0;                                   ///< the others are zero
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
  const Semantics* semantics = nullptr;
  const Properties* info = nullptr;
  const Step* pair = nullptr;          ///< the Y half
  std::array<const Step*, 2> halves{}; ///< simpler steps that do the same, one after the other
  uint8_t constantSlots = 0;           ///< a bit for each source that is a constant, or absent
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
