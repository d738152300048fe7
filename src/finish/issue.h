#pragma once

#include "mir/code.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

#include <algorithm>
#include <array>
#include <span>

namespace swell::finish {

using mir::CodeInstruction;
using target::Flag;
using target::Opcode;
namespace code = target::code;

/// Consecutive registers in the space of `OperandCode`, where SCC is a register too.
struct Range {
  uint16_t first = 0;
  uint16_t count = 0;

  /// The registers of an operand; none for a constant, an aperture or the null register.
  static constexpr Range of(target::Operand operand) {
    if (operand.code >= code::firstVgpr)
      return {operand.code, uint16_t(operand.code < code::end ? operand.dwords : 0)};
    bool isRegister = operand.code < code::zero ? operand.code != code::null
                                                : operand.code == code::scc || (operand.code >= code::flatScratch &&
                                                                                operand.code < code::sharedBase);
    return {operand.code, uint16_t(isRegister ? operand.dwords : 0)};
  }

  constexpr unsigned end() const { return first + count; }
  constexpr bool isScalar() const { return first < code::zero; }
  constexpr bool isVector() const { return first >= code::firstVgpr; }
  constexpr bool overlaps(Range other) const { return std::max(first, other.first) < std::min(end(), other.end()); }
  constexpr auto operator<=>(const Range&) const = default;
};

constexpr Range execRange{code::exec, 2};
constexpr Range vccRange{code::vcc, 2};
constexpr Range m0Range{code::m0, 1};
constexpr Range sccRange{code::scc, 1};

/// A short list of ranges.
class Ranges {
public:
  void add(Range range) {
    items[count] = range;
    count += range.count != 0;
  }
  /// `other` is a range, a list or a set.
  template <typename Registers>
  bool overlaps(const Registers& other) const {
    bool isFound = false;
    for (Range item : *this)
      isFound |= other.overlaps(item);
    return isFound;
  }
  const Range* begin() const { return items.data(); }
  const Range* end() const { return items.data() + count; }

private:
  std::array<Range, 6 + target::Instruction::maxAddresses> items;
  uint32_t count = 0;
};

/// A set of the registers below `Limit`. Those above are never in it.
template <unsigned Limit>
class BasicRegisterSet {
public:
  void add(Range range) {
    forWords(range, [&](unsigned word, uint64_t mask) { words[word] |= mask; });
  }
  void add(const Ranges& ranges) {
    for (Range range : ranges)
      add(range);
  }
  void remove(Range range) {
    forWords(range, [&](unsigned word, uint64_t mask) { words[word] &= ~mask; });
  }
  bool overlaps(Range range) const {
    uint64_t common = 0;
    forWords(range, [&](unsigned word, uint64_t mask) { common |= words[word] & mask; });
    return common;
  }
  bool overlaps(const Ranges& ranges) const { return ranges.overlaps(*this); }
  void merge(const BasicRegisterSet& other) {
    for (unsigned word = 0; word < words.size(); ++word)
      words[word] |= other.words[word];
  }
  void subtract(const BasicRegisterSet& other) {
    for (unsigned word = 0; word < words.size(); ++word)
      words[word] &= ~other.words[word];
  }
  void fill() { words.fill(~uint64_t(0)); }
  void clear() { words = {}; }
  bool isEmpty() const { return *this == BasicRegisterSet(); }
  bool operator==(const BasicRegisterSet&) const = default;

private:
  std::array<uint64_t, Limit / 64> words{};

  /// A range has at most 32 registers, so it lies in one word or two.
  template <typename Visitor>
  static void forWords(Range range, Visitor visit) {
    if (range.end() > Limit || !range.count)
      return;
    uint64_t bits = (uint64_t(1) << range.count) - 1;
    unsigned shift = range.first % 64;
    visit(range.first / 64, bits << shift);
    if (shift + range.count > 64)
      visit(range.first / 64 + 1, bits >> (64 - shift));
  }
};

using RegisterSet = BasicRegisterSet<code::end>;
using ScalarSet = BasicRegisterSet<code::zero>;

/// What the hardware issues at once, an instruction or a VOPD pair, with all the registers that it touches.
struct Issue {
  /// From `instructions[0]` and, if that is an X half, the next one.
  Issue(const target::Subtarget& subtarget, const CodeInstruction* instructions);

  std::span<const CodeInstruction> instructions;
  const target::OpcodeInfo* info;
  Ranges reads; ///< but for the EXEC that every vector instruction obeys
  Ranges writes;

  const CodeInstruction& instruction() const { return instructions.front(); }
  Opcode opcode() const { return instruction().opcode; }
  bool has(Flag flag) const { return info->has(flag); }
  void appendTo(std::vector<CodeInstruction>& output) const {
    for (const CodeInstruction& half : instructions)
      output.push_back(half);
  }
  bool isDs() const { return info->format == target::Format::Ds; }
  bool isSmem() const { return info->format == target::Format::Smem; }
  bool isVectorMemory() const { return has(Flag::Vmem) || isDs(); }
  bool isCall() const { return opcode() == Opcode::s_swappc_b64 || opcode() == Opcode::s_call_b64; }
  /// A call, a tail call or a return: what comes next is another function's code.
  bool leavesFunction() const { return isCall() || opcode() == Opcode::s_setpc_b64; }
  /// Whether nothing may move across it, whatever the registers say.
  bool isBarrier() const {
    return has(Flag::SideEffects) || instruction().verbatim || (has(Flag::ReadsM0) && !isVectorMemory()) ||
           writes.overlaps(execRange);
  }
};

/// A SOPP instruction, or a SOPK wait on the null register, that is to stand before `next`.
CodeInstruction makeControl(Opcode opcode, unsigned immediate, const CodeInstruction& next);

/// An instruction with one result, that is to stand before `next`.
CodeInstruction makeAlu(Opcode opcode, target::Operand result, std::initializer_list<target::Operand> sources,
                        const CodeInstruction& next);

bool usesDpp(const target::Instruction& instruction);

} // namespace swell::finish
