// The facts about an instruction's form that take more than a line.

#include "target/isa/forms.h"

#include "target/isa/graphics.h"

namespace swell::target {

static unsigned swapTwoBits(unsigned bits) {
  return (bits & 1) << 1 | (bits >> 1 & 1);
}

bool hasWholeSdwaResult(Opcode opcode) {
  using enum Opcode;
  return opcode == v_cvt_f32_fp8 || opcode == v_cvt_f32_bf8 || opcode == v_cvt_pk_f32_fp8 || opcode == v_cvt_pk_f32_bf8;
}

std::array<uint8_t, 5> opSelEntries(Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  if (details.format == Format::Vop3 && details.has(Flag::CrossLane))
    return {1, 2};
  if (isScaledMfma(details))
    return {1, 2, 4};
  if (details.has(Flag::WritesByte))
    return {1, 2, 4, resultOpSel};
  std::array<uint8_t, 5> entries{};
  unsigned count = 0;
  for (; count < 3 && details.sources[count].isPresent() && details.sources[count].type != OperandType::Mask; ++count)
    entries[count] = 1 << count;
  if (details.format != Format::Vop3p && details.format != Format::Vopc)
    entries[count] = resultOpSel;
  return entries;
}

bool hasByteSelect(const Subtarget& subtarget, Opcode opcode) {
  bool readsByte = opcode == Opcode::v_cvt_f32_fp8 || opcode == Opcode::v_cvt_f32_bf8;
  return (readsByte || info(opcode).has(Flag::WritesByte)) && subtarget.generation == Generation::Gfx12;
}

unsigned byteSelectOf(Opcode opcode, uint8_t opSel) {
  return info(opcode).has(Flag::WritesByte) ? opSel >> 2 : swapTwoBits(opSel);
}

uint8_t opSelOfByteSelect(Opcode opcode, unsigned byte) {
  return info(opcode).has(Flag::WritesByte) ? byte << 2 : swapTwoBits(byte);
}

unsigned expectedSourceDwords(const Subtarget& subtarget, const Instruction& instruction, unsigned slot) {
  const OpcodeInfo& details = info(instruction.opcode);
  const Modifiers& modifiers = instruction.modifiers;
  if (slot == slot::address && details.sources[slot].isPresent()) {
    if (details.format == Format::Global)
      return instruction.sources[slot::scalarAddress].isPresent() ? 1 : 2;
    if (isBuffer(details.format))
      return modifiers.addr64 ? 2 : modifiers.offen + modifiers.idxen;
    if (isImage(details.format)) // `graphicsProblem` judges the whole address
      return instruction.laterAddressCount ? 1 : std::max<unsigned>(instruction.sources[slot].dwords, 1);
  }
  if (slot == slot::data && isImage(details.format) && details.writesMemory())
    return imageDataDwords(subtarget, instruction.opcode, modifiers);
  if (slot < 2 && details.matrix.a == MatrixElement::F8f6f4)
    return factorDwords(modifiers.extra >> (slot * 7) & 7); // in `cbsz` and `blgp`
  return sourceDwords(subtarget, instruction.opcode, slot);
}

unsigned expectedResultDwords(const Subtarget& subtarget, const Instruction& instruction, unsigned slot) {
  if (isImage(info(instruction.opcode).format))
    return imageDataDwords(subtarget, instruction.opcode, instruction.modifiers);
  return resultDwords(subtarget, instruction.opcode, slot) + instruction.modifiers.texelFail;
}

uint8_t encodedCachePolicy(const Instruction& instruction) {
  uint8_t policy = instruction.modifiers.cachePolicy;
  const OpcodeInfo& details = info(instruction.opcode);
  if (!details.has(Flag::Atomic) || !details.has(Flag::Vmem))
    return policy;
  return (policy & ~cache::glc) | (instruction.results[0].isPresent() ? cache::glc : 0);
}

} // namespace swell::target
