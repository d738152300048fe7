// Picks each instruction's shortest encoding, which can only be known once it has its registers, and works round the
// errata that depend on them. An instruction that no encoding takes is an error here, for inline assembly too.

#include "finish/finish.h"

#include "finish/issue.h"
#include "support/error.h"
#include "target/isa/forms.h"
#include "target/isa/graphics.h"
#include "target/isa/operand_rules.h"
#include "target/syntax/printer.h"

namespace swell::finish {
namespace {

using target::Operand;

/// On gfx90a, a 64-bit shift misreads an amount that is in the last VGPR of the wave's allocation.
bool hitsShiftBug(const CodeInstruction& instruction, const mir::Resources& resources) {
  if (!target::info(instruction.opcode).has(Flag::Shift) || instruction.results[0].dwords != 2)
    return false;
  target::OperandCode amount = instruction.sources[0].code;
  return target::isVgpr(amount) && amount % 8 == 7 && amount + 1 >= target::vgpr(resources.vgprs);
}

/// Runs the shift with the amount's pair of registers swapped for one that it does not use.
void avoidShiftBug(const target::Subtarget& subtarget, CodeInstruction shift, std::vector<CodeInstruction>& output) {
  Issue issue(subtarget, &shift);
  Range last{uint16_t(shift.sources[0].code - 1), 2};
  Range other{target::vgpr(0), 2};
  while (issue.reads.overlaps(other) || issue.writes.overlaps(other))
    other.first += 2;
  bool movesPair = issue.writes.overlaps(last) || Range::of(shift.sources[1]).overlaps(last);
  auto addSwaps = [&] {
    for (unsigned index = !movesPair; index < 2; ++index) {
      Operand one = Operand::registers(last.first + index);
      Operand two = Operand::registers(other.first + index);
      output.push_back(makeAlu(Opcode::v_swap_b32, one, {one, two}, shift));
      output.back().results[1] = two;
    }
  };
  for (Operand* operand : {&shift.results[0], &shift.sources[0], &shift.sources[1]})
    if (Range::of(*operand).overlaps(last))
      operand->code += other.first - last.first;
  addSwaps();
  output.push_back(shift);
  addSwaps();
}

void avoidShiftBugs(const mir::Code& code, mir::CodeBlock& block) {
  auto isAffected = [&](const CodeInstruction& instruction) { return hitsShiftBug(instruction, code.resources); };
  if (std::ranges::none_of(block.instructions, isAffected))
    return;
  std::vector<CodeInstruction> output;
  for (const CodeInstruction& instruction : block.instructions)
    isAffected(instruction) ? avoidShiftBug(*code.subtarget, instruction, output) : output.push_back(instruction);
  block.instructions = std::move(output);
}

/// gfx950 at times drops the low lane's product where it takes source 0's low half and source 1's high one (rocMLIR
/// pull request 2459). The factors in the other order give the same result.
void avoidPackedFmaBug(const target::Subtarget& subtarget, CodeInstruction& instruction) {
  if (instruction.opcode == Opcode::v_pk_fma_f32 && (instruction.modifiers.opSel & 3) == 2 &&
      subtarget.has(target::Feature::PackedFmaOpSelBug))
    target::commute(subtarget, instruction);
}

/// Selection may have given 16-bit data more registers than the instruction names, for a processor that checks them.
void trimImageData(const target::Subtarget& subtarget, CodeInstruction& image) {
  for (Operand* data : {&image.results[0], &image.sources[target::slot::data]})
    if (data->isPresent())
      data->dwords = imageDataDwords(subtarget, image.opcode, image.modifiers);
}

void chooseEncoding(const target::Subtarget& subtarget, CodeInstruction& instruction) {
  // A symbol needs its literal, and inline assembly keeps the form that was written if the registers allow.
  bool keepsForm = instruction.reference != mir::Reference::None || instruction.verbatim;
  if (keepsForm && !target::encodingProblem(subtarget, instruction))
    return;
  if (instruction.reference == mir::Reference::None && target::chooseEncoding(subtarget, instruction))
    return;
  target::Instruction widest = instruction;
  if (widest.encoding == target::Encoding::Native &&
      target::hasEncoding(subtarget, widest.opcode, target::Encoding::Vop3))
    widest.encoding = target::Encoding::Vop3;
  const char* problem = target::encodingProblem(subtarget, widest);
  std::string message = concat("cannot encode '", target::toString(subtarget, widest),
                               "': ", problem ? problem : "it has no room for a symbol");
  instruction.verbatim ? fail("inline assembly: ", message) : internalError(message);
}

/// The pairs of inline assembly get their registers only now, and the hardware runs a wrong one in silence.
void checkPairs(const target::Subtarget& subtarget, std::span<const CodeInstruction> code) {
  for (size_t index = 0; index < code.size(); ++index)
    if (code[index].encoding == target::Encoding::DualX && !target::canPair(subtarget, code[index], code[index + 1]))
      fail("inline assembly: the halves of '", target::toString(subtarget, code[index]),
           target::toString(subtarget, code[index + 1]), "' cannot issue together");
}

} // namespace

void chooseEncodings(mir::Code& code) {
  for (mir::CodeBlock& block : code.blocks) {
    if (code.subtarget->has(target::Feature::Shift64HighRegBug))
      avoidShiftBugs(code, block);
    for (CodeInstruction& instruction : block.instructions) {
      if (isImage(target::info(instruction.opcode).format) && !instruction.verbatim)
        trimImageData(*code.subtarget, instruction);
      chooseEncoding(*code.subtarget, instruction);
      avoidPackedFmaBug(*code.subtarget, instruction);
    }
    checkPairs(*code.subtarget, block.instructions);
  }
}

} // namespace swell::finish
