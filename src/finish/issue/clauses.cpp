// A clause issues a run of memory instructions with no other wave's between them, which keeps its cache lines hot. The
// pass moves nothing: it marks the runs that scheduling has left, after waits and hazards have cut them.

#include "finish/finish.h"

#include "finish/issue.h"
#include "target/isa/graphics.h"

namespace swell::finish {
namespace {

using target::Feature;
using target::Format;

enum class ClauseKind : uint8_t { None, Scalar, Load, Store, FlatLoad, FlatStore, ImageLoad, ImageStore, Sample, Ray };

ClauseKind imageClauseKindOf(const target::Subtarget& subtarget, const CodeInstruction& instruction) {
  const target::OpcodeInfo& info = target::info(instruction.opcode);
  if (info.has(Flag::Atomic) || (instruction.laterAddressCount && subtarget.has(Feature::AddressListClauseBug)))
    return ClauseKind::None;
  if (info.has(Flag::Store))
    return subtarget.generation >= target::Generation::Gfx11 ? ClauseKind::ImageStore : ClauseKind::None;
  if (has(instruction.opcode, target::ImageTrait::Ray))
    return ClauseKind::Ray;
  bool samples = info.sources[target::slot::sampler].isPresent() || instruction.opcode == Opcode::image_msaa_load;
  return samples ? ClauseKind::Sample : ClauseKind::ImageLoad;
}

ClauseKind clauseKindOf(const target::Subtarget& subtarget, const CodeInstruction& instruction) {
  const target::OpcodeInfo& info = target::info(instruction.opcode);
  if (instruction.verbatim || instruction.glued || info.format == Format::Ds || info.has(Flag::ToLds))
    return ClauseKind::None;
  if (info.format == Format::Mimg)
    return imageClauseKindOf(subtarget, instruction);
  bool isFlat = info.format == Format::Flat;
  if (info.has(Flag::Load))
    return info.format == Format::Smem ? ClauseKind::Scalar : isFlat ? ClauseKind::FlatLoad : ClauseKind::Load;
  if (info.has(Flag::Store) && subtarget.generation >= target::Generation::Gfx11)
    return isFlat ? ClauseKind::FlatStore : ClauseKind::Store;
  return ClauseKind::None;
}

/// How many of `rest`, from the first, can be one clause. Hazard resolution has already split the runs that could
/// not be replayed.
size_t clauseLength(const target::Subtarget& subtarget, std::span<const CodeInstruction> rest) {
  ClauseKind kind = clauseKindOf(subtarget, rest.front());
  size_t limit = std::min<size_t>(rest.size(), subtarget.has(Feature::ShortClauses) ? 32 : 63);
  size_t length = 1;
  while (kind != ClauseKind::None && length < limit && clauseKindOf(subtarget, rest[length]) == kind)
    ++length;
  return length;
}

} // namespace

void formClauses(mir::Code& code) {
  if (!code.subtarget->has(Feature::HardClauses))
    return;
  std::vector<CodeInstruction> output;
  for (mir::CodeBlock& block : code.blocks) {
    output.clear();
    std::span<const CodeInstruction> instructions = block.instructions;
    size_t copied = 0;
    for (size_t index = 0, length = 0; index < instructions.size(); index += length) {
      length = clauseLength(*code.subtarget, instructions.subspan(index));
      if (length == 1)
        continue;
      output.insert(output.end(), instructions.begin() + copied, instructions.begin() + index);
      output.push_back(makeControl(Opcode::s_clause, length - 1, instructions[index]));
      copied = index;
    }
    if (output.empty())
      continue;
    output.insert(output.end(), instructions.begin() + copied, instructions.end());
    std::swap(output, block.instructions);
  }
}

} // namespace swell::finish
