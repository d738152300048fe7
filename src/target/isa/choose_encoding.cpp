// Tries an instruction's forms from the shortest up, and takes the first that the operand rules accept.

#include "target/isa/constants.h"
#include "target/isa/forms.h"
#include "target/isa/operand_rules.h"

#include <llvm/Support/MathExtras.h>

#include <utility>

namespace swell::target {
namespace {

using enum Opcode;

/// The opcodes that are encodings of one multiply-add.
struct MultiplyAdd {
  Opcode general;
  Opcode accumulating;
  Opcode literalAddend = invalid;
  Opcode literalFactor = invalid;
};

constexpr MultiplyAdd multiplyAdds[] = {
    {v_fma_f32, v_fmac_f32, v_fmaak_f32, v_fmamk_f32},
    {v_mad_f32, v_mac_f32, v_madak_f32, v_madmk_f32},
    {v_fma_f16, v_fmac_f16, v_fmaak_f16, v_fmamk_f16},
    {v_mad_f16, v_mac_f16, v_madak_f16, v_madmk_f16},
    {v_fma_f64, v_fmac_f64},
    {v_fma_dx9_zero_f32, v_fmac_dx9_zero_f32},
    {v_mad_legacy_f32, v_mac_legacy_f32},
};

constexpr std::pair<Opcode, Opcode> shortImmediateForms[] = {
    {s_mov_b32, s_movk_i32},       {s_add_i32, s_addk_i32},       {s_mul_i32, s_mulk_i32},
    {s_cmp_eq_i32, s_cmpk_eq_i32}, {s_cmp_lg_i32, s_cmpk_lg_i32}, {s_cmp_gt_i32, s_cmpk_gt_i32},
    {s_cmp_ge_i32, s_cmpk_ge_i32}, {s_cmp_lt_i32, s_cmpk_lt_i32}, {s_cmp_le_i32, s_cmpk_le_i32},
    {s_cmp_eq_u32, s_cmpk_eq_u32}, {s_cmp_lg_u32, s_cmpk_lg_u32}, {s_cmp_gt_u32, s_cmpk_gt_u32},
    {s_cmp_ge_u32, s_cmpk_ge_u32}, {s_cmp_lt_u32, s_cmpk_lt_u32}, {s_cmp_le_u32, s_cmpk_le_u32},
    {s_cmp_eq_u32, s_cmpk_eq_i32}, {s_cmp_lg_u32, s_cmpk_lg_i32}, {s_cmp_eq_i32, s_cmpk_eq_u32},
    {s_cmp_lg_i32, s_cmpk_lg_u32},
};

const MultiplyAdd* findMultiplyAdd(Opcode opcode) {
  if (info(opcode).sourceCount != 3)
    return nullptr;
  for (const MultiplyAdd& family : multiplyAdds)
    if (opcode == family.general || opcode == family.accumulating || opcode == family.literalAddend ||
        opcode == family.literalFactor)
      return &family;
  return nullptr;
}

uint8_t swapLowBits(uint8_t mask) {
  return (mask & ~3) | (mask & 1) << 1 | (mask >> 1 & 1);
}

/// An assembler would encode such a literal inline, and so must we.
void inlineLiterals(const Subtarget& subtarget, Instruction& instruction) {
  const OpcodeInfo& details = info(instruction.opcode);
  for (unsigned slot = 0; slot < details.sourceCount; ++slot) {
    Operand& source = instruction.sources[slot];
    OperandInfo expected = details.sources[slot];
    if (source.code != code::literal)
      continue;
    if (expected.is16Bit())
      source.literal &= 0xffff;
    if (expected.kind != OperandKind::Literal)
      source = inlineConstant(subtarget, expected.type, constantValue(expected.type, source)).value_or(source);
  }
}

class Chooser {
public:
  Chooser(const Subtarget& subtarget, Instruction& chosen) : subtarget(subtarget), chosen(chosen) {}

  bool run() {
    Instruction candidate = chosen;
    const MultiplyAdd* family = findMultiplyAdd(candidate.opcode);
    if (family && hasOpcode(subtarget, family->general))
      candidate.opcode = family->general;
    inlineLiterals(subtarget, candidate);
    if (takeReversedMove(candidate))
      return true;
    if (!info(candidate.opcode).has(Flag::Valu))
      return takeShortImmediate(candidate) || take(candidate, Encoding::Native);

    Encoding encoding = candidate.encoding;
    if (encoding == Encoding::Sdwa)
      return take(candidate, encoding) || (family && takeAs(family->accumulating, candidate, encoding));
    if (isDpp16(encoding))
      return takeDpp(candidate, family, Encoding::Dpp16, Encoding::Vop3Dpp16);
    if (isDpp8(encoding))
      return takeDpp(candidate, family, Encoding::Dpp8, Encoding::Vop3Dpp8);
    if (family ? takeShortMultiplyAdd(candidate, *family) : takeShortDot(candidate))
      return true;
    return takeEitherOrder(candidate, Encoding::Native) || takeEitherOrder(candidate, Encoding::Vop3);
  }

private:
  const Subtarget& subtarget;
  Instruction& chosen;

  bool take(Instruction candidate, Encoding encoding) {
    candidate.encoding = encoding;
    if (encodingProblem(subtarget, candidate))
      return false;
    chosen = candidate;
    return true;
  }

  bool takeAs(Opcode opcode, Instruction candidate, Encoding encoding) {
    candidate.opcode = opcode;
    return take(candidate, encoding);
  }

  bool takeEitherOrder(Instruction candidate, Encoding encoding) {
    return take(candidate, encoding) || (commute(subtarget, candidate) && take(candidate, encoding));
  }

  bool takeDpp(const Instruction& candidate, const MultiplyAdd* family, Encoding narrow, Encoding wide) {
    return take(candidate, narrow) || (family && takeAs(family->accumulating, candidate, narrow)) ||
           take(candidate, wide);
  }

  bool takeShortMultiplyAdd(Instruction candidate, const MultiplyAdd& family) {
    for (unsigned order = 0; order < 2; ++order) {
      const auto& sources = candidate.sources;
      if (sources[2] == candidate.results[0] && takeAs(family.accumulating, candidate, Encoding::Native))
        return true;
      if (sources[2].code == code::literal && takeAs(family.literalAddend, candidate, Encoding::Native))
        return true;
      if (sources[1].code == code::literal && takeAs(family.literalFactor, candidate, Encoding::Native))
        return true;
      commute(subtarget, candidate);
    }
    return false;
  }

  /// The short form cannot choose halves, and the two differ in how they spread a constant factor over them.
  bool takeShortDot(Instruction candidate) {
    if (candidate.opcode != v_dot2_f32_f16 || candidate.modifiers != Modifiers{.opSelHi = 7} ||
        isConstant(candidate.sources[0]) || isConstant(candidate.sources[1]))
      return false;
    candidate.opcode = v_dot2acc_f32_f16;
    candidate.modifiers = {};
    return takeEitherOrder(candidate, Encoding::Native);
  }

  /// A constant such as 0x80000000 is an inline one with its bits reversed. VOPD has no such opcode.
  bool takeReversedMove(Instruction candidate) {
    bool isVector =
        candidate.opcode == v_mov_b32 && !subtarget.has(Feature::DualIssue) && candidate.encoding <= Encoding::Vop3;
    if ((candidate.opcode != s_mov_b32 && !isVector) || candidate.sources[0].code != code::literal)
      return false;
    candidate.sources[0] = Operand::integer(int32_t(llvm::reverseBits(candidate.sources[0].literal)));
    return candidate.sources[0].code != code::literal &&
           takeAs(isVector ? v_bfrev_b32 : s_brev_b32, candidate, Encoding::Native);
  }

  bool takeShortImmediate(Instruction candidate) {
    unsigned count = info(candidate.opcode).sourceCount;
    if (count == 2 && candidate.sources[0].code == code::literal)
      commute(subtarget, candidate);
    if (count == 0 || candidate.sources[count - 1].code != code::literal)
      return false;
    int32_t value = int32_t(candidate.sources[count - 1].literal);
    for (auto [general, opcode] : shortImmediateForms) {
      if (general != candidate.opcode || value != (hasSignedImmediate(opcode) ? int16_t(value) : uint16_t(value)))
        continue;
      Instruction shorter{.opcode = opcode, .modifiers = {.immediate = value}, .results = candidate.results};
      if (info(opcode).sourceCount)
        shorter.sources[0] = candidate.sources[0];
      else if (count == 2 && candidate.sources[0] != candidate.results[0])
        continue;
      if (take(shorter, Encoding::Native))
        return true;
    }
    return false;
  }
};

} // namespace

bool commute(const Subtarget& subtarget, Instruction& instruction) {
  Opcode twin = info(instruction.opcode).commuted;
  if (!hasOpcode(subtarget, twin) || isDpp16(instruction.encoding) || isDpp8(instruction.encoding))
    return false;
  instruction.opcode = twin;
  std::swap(instruction.sources[0], instruction.sources[1]);
  Modifiers& modifiers = instruction.modifiers;
  for (uint8_t* mask : {&modifiers.neg, &modifiers.abs, &modifiers.opSel, &modifiers.opSelHi})
    *mask = swapLowBits(*mask);
  modifiers.sdwaSignExtend = swapLowBits(modifiers.sdwaSignExtend);
  SdwaSelect firstSelect = modifiers.sdwaSource0;
  modifiers.sdwaSource0 = modifiers.sdwaSource1;
  modifiers.sdwaSource1 = firstSelect;
  return true;
}

bool chooseEncoding(const Subtarget& subtarget, Instruction& instruction) {
  return Chooser(subtarget, instruction).run();
}

} // namespace swell::target
