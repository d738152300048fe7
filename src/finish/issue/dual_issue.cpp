// Pairs independent vector instructions as VOPD, greedily and within a short window, by moving one of them to the
// other. It needs the short encodings chosen, and relies on the allocator for results of opposite parity. Only wave32
// has pairs.

#include "finish/finish.h"

#include "finish/issue.h"
#include "target/isa/operand_rules.h"

#include <optional>

namespace swell::finish {
namespace {

using target::Encoding;

/// How far apart two instructions may be and still be brought together.
constexpr size_t window = 24;

bool isCandidate(const target::Subtarget& subtarget, const CodeInstruction& instruction) {
  return target::info(instruction.opcode).dualNumber != target::OpcodeInfo::noDual &&
         instruction.encoding == Encoding::Native && !instruction.verbatim &&
         instruction.reference == mir::Reference::None &&
         target::formatOf(subtarget, instruction.opcode) != target::Format::Vop3;
}

/// The instruction with its sources exchanged, if that is a valid short form too.
std::optional<CodeInstruction> commuted(const target::Subtarget& subtarget, CodeInstruction instruction) {
  if (!target::isVgpr(instruction.sources[0].code) || !target::commute(subtarget, instruction))
    return std::nullopt;
  return instruction;
}

/// Makes the two instructions an X and a Y half, in whichever order and with whichever sources first that works.
bool makePair(const target::Subtarget& subtarget, CodeInstruction& one, CodeInstruction& other) {
  if ((one.results[0].code ^ other.results[0].code) % 2 == 0)
    return false;
  for (const std::optional<CodeInstruction>& first : {std::optional(one), commuted(subtarget, one)}) {
    for (const std::optional<CodeInstruction>& second : {std::optional(other), commuted(subtarget, other)}) {
      if (!first || !second)
        continue;
      bool keepsOrder = target::canPair(subtarget, *first, *second);
      if (!keepsOrder && !target::canPair(subtarget, *second, *first))
        continue;
      one = keepsOrder ? *first : *second;
      other = keepsOrder ? *second : *first;
      one.encoding = Encoding::DualX;
      other.encoding = Encoding::DualY;
      return true;
    }
  }
  return false;
}

/// Pairs the first of `rest` with a later instruction, moving either to the other.
bool pairFirst(const target::Subtarget& subtarget, std::span<CodeInstruction> rest) {
  Issue first(subtarget, rest.data());
  RegisterSet readBetween;
  RegisterSet writtenBetween;
  bool canSink = true;
  for (size_t index = 1; index < std::min(rest.size(), window);) {
    Issue later(subtarget, &rest[index]);
    if (later.isBarrier())
      return false;
    // The halves read their sources before either writes, so only the later one's need of the first matters.
    // Where the hardware lets only one half overwrite the other's source, `canPair` says which comes first.
    bool needsFirst = first.writes.overlaps(later.reads) || first.writes.overlaps(later.writes);
    if (!needsFirst && isCandidate(subtarget, rest[index])) {
      bool canHoist = !writtenBetween.overlaps(later.reads) && !writtenBetween.overlaps(later.writes) &&
                      !readBetween.overlaps(later.writes);
      if ((canHoist || canSink) && makePair(subtarget, rest[0], rest[index])) {
        auto partner = rest.begin() + index;
        canHoist ? std::rotate(rest.begin() + 1, partner, partner + 1)
                 : std::rotate(rest.begin(), rest.begin() + 1, partner);
        return true;
      }
    }
    canSink &= !needsFirst && !later.writes.overlaps(first.reads);
    readBetween.add(later.reads);
    writtenBetween.add(later.writes);
    index += later.instructions.size();
  }
  return false;
}

} // namespace

void pairInstructions(mir::Code& code) {
  const target::Subtarget& subtarget = *code.subtarget;
  if (!subtarget.has(target::Feature::DualIssue) || !subtarget.isWave32())
    return;
  for (mir::CodeBlock& block : code.blocks) {
    std::span<CodeInstruction> instructions = block.instructions;
    // When an instruction sinks to its partner, another takes its place and must get its turn.
    for (size_t index = 0; index < instructions.size();)
      index += !isCandidate(subtarget, instructions[index]) || !pairFirst(subtarget, instructions.subspan(index));
  }
}

} // namespace swell::finish
