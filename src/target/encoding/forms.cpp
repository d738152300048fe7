#include "target/encoding/forms.h"

namespace swell::target {

bool hasSignedImmediate(Opcode opcode) {
  return info(opcode).has(Flag::Branch) || nameOf(opcode).ends_with("_i32");
}

bool hasWholeSdwaResult(Opcode opcode) {
  using enum Opcode;
  return opcode == v_cvt_f32_fp8 || opcode == v_cvt_f32_bf8 || opcode == v_cvt_pk_f32_fp8 || opcode == v_cvt_pk_f32_bf8;
}

bool swapsDataFields(const Subtarget& subtarget, Opcode opcode) {
  return subtarget.generation < Generation::Gfx11 && info(opcode).has(Flag::Atomic) &&
         nameOf(opcode).starts_with("ds_cmpstore");
}

bool isAlwaysGds(Opcode opcode) {
  const OpcodeInfo& details = info(opcode);
  if (details.format != Format::Ds || !details.has(Flag::SideEffects))
    return false;
  return opcode == Opcode::ds_ordered_count || nameOf(opcode).starts_with("ds_gws");
}

unsigned expectedSourceDwords(const Subtarget& subtarget, const Instruction& instruction, unsigned slot) {
  const OpcodeInfo& details = info(instruction.opcode);
  const Modifiers& modifiers = instruction.modifiers;
  if (slot == slot::address && details.sources[slot].isPresent()) {
    if (details.format == Format::Global)
      return instruction.sources[slot::scalarAddress].isPresent() ? 1 : 2;
    if (isBuffer(details.format))
      return modifiers.addr64 ? 2 : modifiers.offen + modifiers.idxen;
  }
  if (slot < 2 && details.has(Flag::Matrix) && nameOf(instruction.opcode).ends_with("f8f6f4")) {
    // `cbsz` and `blgp` give the factors' formats: fp8, bf8, fp6, bf6 or fp4.
    unsigned format = modifiers.extra >> (slot * 7) & 7;
    return format < 2 ? 8 : format < 4 ? 6 : 4;
  }
  return sourceDwords(subtarget, instruction.opcode, slot);
}

uint8_t encodedCachePolicy(const Instruction& instruction) {
  uint8_t policy = instruction.modifiers.cachePolicy;
  const OpcodeInfo& details = info(instruction.opcode);
  if (!details.has(Flag::Atomic) || !details.has(Flag::Vmem))
    return policy;
  return (policy & ~cache::glc) | (instruction.results[0].isPresent() ? cache::glc : 0);
}

} // namespace swell::target
