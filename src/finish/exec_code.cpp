// Tidies the EXEC code that linearisation wrote before it knew the final instructions. A compare and the narrowing of
// EXEC by its mask become one `v_cmpx`, and a skip goes where running the blocks with no lane is cheaper. It runs
// before encodings are chosen and waits are added.

#include "finish/finish.h"

#include "finish/scalar_liveness.h"
#include "target/model/timing.h"

#include <optional>

namespace swell::finish {
namespace {

using enum Opcode;
using target::Feature;
using target::Operand;

/// How far from a write of EXEC its compare, and the next use of its mask, are looked for.
constexpr size_t window = 16;

/// A scalar instruction that keeps the active lanes which a mask has, or lacks, and may save EXEC first.
struct Narrowing {
  Operand mask;
  bool isInverted;
  Operand saved;
};

std::optional<Narrowing> narrowingOf(const CodeInstruction& instruction) {
  const auto& sources = instruction.sources;
  bool narrowsExec = instruction.results[0].code == code::exec;
  switch (instruction.verbatim ? invalid : instruction.opcode) {
  case s_and_b32:
  case s_and_b64:
    if (narrowsExec && sources[1].code == code::exec)
      return Narrowing{sources[0], false};
    return narrowsExec && sources[0].code == code::exec ? std::optional(Narrowing{sources[1], false}) : std::nullopt;
  case s_and_not1_b32:
  case s_and_not1_b64:
    return narrowsExec && sources[0].code == code::exec ? std::optional(Narrowing{sources[1], true}) : std::nullopt;
  case s_and_saveexec_b32:
  case s_and_saveexec_b64:
    return Narrowing{sources[0], false, instruction.results[0]};
  case s_and_not0_saveexec_b32:
  case s_and_not0_saveexec_b64:
    return Narrowing{sources[0], true, instruction.results[0]};
  default:
    return std::nullopt;
  }
}

/// Whether nothing in `rest` or after the block reads the present value of these registers.
bool isDead(const target::Subtarget& subtarget, Range registers, std::span<const CodeInstruction> rest,
            const ScalarSet& liveAtEnd) {
  for (const CodeInstruction& instruction : rest.first(std::min(rest.size(), 4 * window))) {
    Issue issue(subtarget, &instruction);
    if (issue.reads.overlaps(registers) || issue.has(Flag::ReadsM0) ||
        (issue.leavesFunction() && registers.first < code::vcc))
      return false;
    if (std::ranges::any_of(issue.writes, [&](Range written) {
          return written.first <= registers.first && written.end() >= registers.end();
        }))
      return true;
  }
  return rest.size() <= 4 * window && !liveAtEnd.overlaps(registers);
}

/// The compare that makes `mask` for the end of `before` alone, if it could as well run there.
std::optional<size_t> findMovableCompare(const target::Subtarget& subtarget, std::span<const CodeInstruction> before,
                                         Operand mask) {
  RegisterSet written;
  for (size_t index = before.size(); index-- > 0 && before.size() - index < window;) {
    Issue issue(subtarget, &before[index]);
    if (issue.isBarrier())
      break;
    if (issue.info->format == target::Format::Vopc && before[index].results[0] == mask)
      return before[index].encoding == target::Encoding::Native && !written.overlaps(issue.reads) ? std::optional(index)
                                                                                                  : std::nullopt;
    if (issue.reads.overlaps(Range::of(mask)) || issue.writes.overlaps(Range::of(mask)))
      break;
    written.add(issue.writes);
  }
  return std::nullopt;
}

/// Replaces a narrowing by `v_cmpx`, which saves the trip through the scalar unit. `done` is the code before it.
bool narrowByCompare(const target::Subtarget& subtarget, Narrowing narrowing, std::vector<CodeInstruction>& done,
                     std::span<const CodeInstruction> rest, const ScalarSet& liveAtEnd) {
  if (narrowing.mask.dwords != subtarget.laneMaskDwords())
    return false;
  std::optional<size_t> position = findMovableCompare(subtarget, done, narrowing.mask);
  if (!position)
    return false;
  CodeInstruction compare = done[*position];
  compare.opcode = target::info(narrowing.isInverted ? target::info(compare.opcode).inverse : compare.opcode).twin;
  compare.results[0] = {};
  if (!target::hasOpcode(subtarget, compare.opcode) ||
      Issue(subtarget, &compare).reads.overlaps(Range::of(narrowing.saved)))
    return false;
  if (narrowing.saved != narrowing.mask && !isDead(subtarget, Range::of(narrowing.mask), rest, liveAtEnd))
    return false;
  if (!isDead(subtarget, sccRange, rest, {}))
    return false;
  done.erase(done.begin() + *position);
  if (narrowing.saved.isPresent())
    done.push_back(makeAlu(subtarget.isWave32() ? s_mov_b32 : s_mov_b64, narrowing.saved,
                           {Operand::registers(code::exec, narrowing.saved.dwords)}, compare));
  done.push_back(compare);
  return true;
}

void narrowByCompares(const target::Subtarget& subtarget, mir::CodeBlock& block, const ScalarSet& liveAtEnd) {
  std::vector<CodeInstruction>& instructions = block.instructions;
  auto next = std::ranges::find_if(
      instructions, [](const CodeInstruction& instruction) { return narrowingOf(instruction).has_value(); });
  std::vector<CodeInstruction> rest(next, instructions.end());
  instructions.erase(next, instructions.end());
  for (size_t index = 0; index < rest.size(); ++index) {
    std::optional<Narrowing> narrowing = narrowingOf(rest[index]);
    if (!narrowing ||
        !narrowByCompare(subtarget, *narrowing, instructions, std::span(rest).subspan(index + 1), liveAtEnd))
      instructions.push_back(rest[index]);
  }
}

/// What running the instruction with no active lane costs, or more than a skip if that could change anything.
unsigned idleCost(const Issue& issue, const ScalarSet& liveAtTarget, unsigned skipCost) {
  bool isLaneLocal =
      !issue.has(Flag::IgnoresExec) && !issue.has(Flag::CrossLane) && !issue.isSmem() && !issue.has(Flag::ToLds);
  if (!isLaneLocal || issue.isBarrier() || issue.instruction().modifiers.gds || liveAtTarget.overlaps(issue.writes))
    return skipCost + 1;
  return issue.isVectorMemory() || issue.has(Flag::Trans) || issue.has(Flag::Double) ? skipCost / 2 : 1;
}

bool isWorthSkipping(const mir::Code& code, uint32_t first, uint32_t target, const ScalarSet& liveAtTarget) {
  unsigned skipCost = target::MachineModel(*code.subtarget).pipeline.skipSlots;
  if (target < first || target - first > skipCost)
    return true;
  unsigned cost = 0;
  for (uint32_t index = first; index < target; ++index)
    for (const CodeInstruction& instruction : code.blocks[mir::BlockId(index)].instructions)
      if ((cost += idleCost(Issue(*code.subtarget, &instruction), liveAtTarget, skipCost)) > skipCost)
        return true;
  return false;
}

} // namespace

void simplifyExecCode(mir::Code& code) {
  const target::Subtarget& subtarget = *code.subtarget;
  if (code.blocks.size() == 1)
    return;
  ScalarLiveness liveness(code);
  // Before gfx10.3, hazards make a vector write of EXEC cost more than it saves.
  bool prefersCompares = subtarget.has(Feature::CompareExecOnly) && !subtarget.has(Feature::VcmpxExecWarHazard);
  for (uint32_t index = 0; index < code.blocks.size(); ++index) {
    mir::CodeBlock& block = code.blocks[mir::BlockId(index)];
    if (prefersCompares)
      narrowByCompares(subtarget, block, liveness.atEnd[index]);
    const CodeInstruction* skip = block.instructions.empty() ? nullptr : &block.instructions.back();
    if (skip && skip->opcode == s_cbranch_execz && skip->reference == mir::Reference::Block &&
        !isWorthSkipping(code, index + 1, skip->referent, liveness.atStart[skip->referent]))
      block.instructions.pop_back();
  }
}

} // namespace swell::finish
