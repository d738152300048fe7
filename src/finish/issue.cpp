// Works out all the registers that a physical instruction reads and writes, the implied ones too, for the passes that
// move code or keep it apart.

#include "finish/issue.h"

#include "target/encoding/graphics.h"

namespace swell::finish {

using target::Encoding;

namespace {

/// Whether some of the result's old bits can survive, in lanes or in a part of the register.
bool keepsPartOfResult(const target::Instruction& instruction, const target::OpcodeInfo& info) {
  if (info.has(Flag::ReadsResult) || instruction.modifiers.texelFail ||
      (instruction.encoding == Encoding::Sdwa && instruction.modifiers.sdwaUnused == target::SdwaUnused::Preserved))
    return true;
  return usesDpp(instruction) && target::isVgpr(instruction.results[0].code);
}

/// For each operand code, all ones if it is a register: looking it up takes no branch.
constexpr auto registerMasks = [] {
  std::array<uint8_t, 1 << code::bits> masks{};
  for (size_t operand = 0; operand < masks.size(); ++operand)
    masks[operand] = Range::of({target::OperandCode(operand), UINT8_MAX}).count;
  return masks;
}();

inline void addOperands(const CodeInstruction& instruction, const target::OpcodeInfo& info, Ranges& reads,
                        Ranges& writes) {
  for (const target::Operand& source : std::span(instruction.sources).first(info.sourceCount))
    reads.add({source.code, uint16_t(source.dwords & registerMasks[source.code])});
  for (const target::Operand& result : std::span(instruction.results).first(info.resultCount))
    writes.add({result.code, uint16_t(result.dwords & registerMasks[result.code])});
}

} // namespace

Issue::Issue(const target::Subtarget& subtarget, const CodeInstruction* first)
    : instructions(first, first->encoding == Encoding::DualX ? 2 : 1), info(&target::info(first->opcode)) {
  addOperands(*first, *info, reads, writes);
  if (instructions.size() > 1)
    addOperands(first[1], target::info(first[1].opcode), reads, writes);
  // Most instructions are plain vector arithmetic.
  if (has(Flag::Valu) && !has(Flag::ReadsResult) && !has(Flag::ReadsM0) && !has(Flag::WritesExec) &&
      first->encoding != Encoding::Sdwa && !usesDpp(*first))
    return;
  for (uint8_t number : std::span(first->laterAddresses).first(first->laterAddressCount))
    reads.add({target::vgpr(number), 1});
  uint16_t maskDwords = subtarget.laneMaskDwords();
  if (keepsPartOfResult(*first, *info))
    reads.add(Range::of(first->results[0]));
  bool exportsRow = opcode() == Opcode::exp && target::controlsOf<target::ExportControls>(first->modifiers).row;
  if (has(Flag::ReadsM0) || exportsRow || (isDs() && (first->modifiers.gds || target::readsM0(subtarget, opcode()))))
    reads.add(m0Range);
  if (has(Flag::WritesExec))
    writes.add({code::exec, maskDwords});
  if (has(Flag::Valu))
    return;
  if (has(Flag::ReadsScc))
    reads.add(sccRange);
  if (has(Flag::ReadsVcc))
    reads.add({code::vcc, maskDwords});
  if (has(Flag::ReadsExec))
    reads.add({code::exec, maskDwords});
  if (has(Flag::WritesScc))
    writes.add(sccRange);
  if (has(Flag::WritesM0))
    writes.add(m0Range);
}

CodeInstruction makeControl(Opcode opcode, unsigned immediate, const CodeInstruction& next) {
  CodeInstruction control;
  control.opcode = opcode;
  control.modifiers.immediate = immediate;
  control.location = next.location;
  if (target::info(opcode).sourceCount)
    control.sources[0] = target::Operand::registers(code::null);
  return control;
}

CodeInstruction makeAlu(Opcode opcode, target::Operand result, std::initializer_list<target::Operand> sources,
                        const CodeInstruction& next) {
  CodeInstruction instruction;
  instruction.opcode = opcode;
  instruction.results[0] = result;
  std::ranges::copy(sources, instruction.sources.begin());
  instruction.location = next.location;
  return instruction;
}

bool usesDpp(const target::Instruction& instruction) {
  return instruction.encoding >= Encoding::Dpp16 && instruction.encoding <= Encoding::Vop3Dpp8;
}

} // namespace swell::finish
