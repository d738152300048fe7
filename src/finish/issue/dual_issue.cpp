// Pairs independent vector instructions as VOPD, greedily and within a short window, by moving one of them to the
// other. It needs the short encodings chosen, and relies on the allocator for results of opposite parity. Only wave32
// has pairs.

#include "finish/finish.h"

#include "finish/issue/movable.h"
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

struct Entry : Movable {
  Entry(const target::Subtarget& subtarget, const CodeInstruction* instruction)
      : Movable(subtarget, instruction), seeksPartner(isCandidate(subtarget, *instruction)) {}

  bool hasOddResult() const { return instruction().results[0].code % 2; }

  bool seeksPartner;
};

/// Pairs the first of `rest` with a later instruction, moving either to the other.
bool pairFirst(const target::Subtarget& subtarget, std::span<Entry*> rest, std::span<CodeInstruction> block) {
  auto editable = [&](const Entry& entry) -> CodeInstruction& { return block[&entry.instruction() - block.data()]; };
  Entry& first = *rest.front();
  bool canSink = true;
  for (size_t index = 1; index < std::min(rest.size(), window) && !rest[index]->isPinned; ++index) {
    Entry& later = *rest[index];
    // The halves read their sources before either writes, so only the later one's need of the first matters.
    // Where the hardware lets only one half overwrite the other's source, `canPair` says which comes first.
    if (later.seeksPartner && later.hasOddResult() != first.hasOddResult() && !later.needs(first)) {
      const auto partner = rest.begin() + index;
      const bool canHoist = std::none_of(rest.begin() + 1, partner, [&](Entry* one) { return later.mustFollow(*one); });
      if ((canHoist || canSink) && makePair(subtarget, editable(first), editable(later))) {
        first.seeksPartner = later.seeksPartner = false;
        canHoist ? std::rotate(rest.begin() + 1, partner, partner + 1)
                 : std::rotate(rest.begin(), rest.begin() + 1, partner);
        return true;
      }
    }
    canSink = canSink && !later.mustFollow(first);
  }
  return false;
}

} // namespace

void pairInstructions(mir::Code& code) {
  const target::Subtarget& subtarget = *code.subtarget;
  if (!subtarget.has(target::Feature::DualIssue) || !subtarget.isWave32())
    return;
  BlockOrder<Entry> order;
  for (mir::CodeBlock& block : code.blocks) {
    // When an instruction sinks to its partner, another takes its place and must get its turn.
    for (std::span rest = order.read(subtarget, block); !rest.empty();)
      if (!rest.front()->seeksPartner || !pairFirst(subtarget, rest, block.instructions))
        rest = rest.subspan(1);
    order.write(block);
  }
}

} // namespace swell::finish
