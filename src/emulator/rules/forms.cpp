// The instructions that can be encoded and that the hardware does not carry out right, wherever they stand.

#include "emulator/rules/forms.h"

#include "emulator/isa/fields.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace swell::emulator {

using namespace target;
using enum Opcode;

namespace {

using Code = const Step&;

bool isAnyOf(Code step, std::initializer_list<Opcode> opcodes) {
  return llvm::is_contained(opcodes, step.opcode);
}

bool hasLiteral(Code step) {
  return llvm::is_contained(llvm::map_range(step.sources, std::mem_fn(&Operand::code)), code::literal);
}

bool anyOperand(Code step, auto predicate) {
  return llvm::any_of(step.sources, predicate) || llvm::any_of(step.results, predicate);
}

bool isWide(const Chip& chip, Code step) {
  Format format = chip.disassembler.format(step.opcode);
  return step.encoding == Encoding::Vop3 || format == Format::Vop3 || format == Format::Vop3p;
}

bool overwritesSource(Code step) {
  return llvm::any_of(step.sources, [&](Operand source) { return overlaps(source, step.results[0]); });
}

// Operands

bool hasOperandOfWrongKind(const Chip&, Code step) {
  constexpr unsigned firstScale = 3; // of a matrix instruction
  for (unsigned slot = 0; slot < step.info->sourceCount; ++slot) {
    OperandCode source = step.sources[slot].code;
    OperandInfo wanted = step.info->sources[slot];
    if (source == code::none)
      continue;
    bool takesInline = wanted.kind == OperandKind::VectorOrInline || (step.has(Flag::Matrix) && slot >= firstScale);
    bool needsVector = takesInline || wanted.kind == OperandKind::Vector || wanted.kind == OperandKind::Agpr;
    if (isVectorRegister(source) ? wanted.kind == OperandKind::Scalar
                                 : needsVector && !(takesInline && isInlineConstant(source)))
      return true;
    if (wanted.type == OperandType::Mask && !isScalarRegister(source))
      return true;
  }
  return false;
}

bool namesMissingOperand(const Chip& chip, Code step) {
  return anyOperand(step, [&](Operand operand) {
    if (operand.code == code::null)
      return chip.generation < Generation::Gfx10;
    bool isXnackMask = operand.code == code::xnackMask || operand.code == code::xnackMask + 1;
    bool isAperture = operand.code >= code::sharedBase && operand.code <= code::privateLimit;
    return (operand.code == code::lastInlineFloat && chip.generation <= Generation::Gfx7) ||
           (isXnackMask && !chip.has(Trait::Xnack)) || (isAperture && chip.generation < Generation::Gfx9);
  });
}

bool loadsIntoControlRegister(const Chip&, Code step) {
  return step.isSmem() && (overlaps(step.results[0], Operand::registers(code::m0)) ||
                           overlaps(step.results[0], Operand::registers(code::exec, 2)));
}

bool hasMisalignedSgprs(const Chip&, Code step) {
  return anyOperand(step, [](Operand range) {
    return isRegister(range) && !isVectorRegister(range.code) && range.dwords > 1 &&
           range.code % (range.dwords > 2 ? 4 : 2);
  });
}

bool hasMisalignedVgprs(const Chip& chip, Code step) {
  // The CDNA4 manual exempts one load.
  return chip.has(Trait::UnifiedRegisterFile) && step.opcode != ds_load_b96_tr_b6 &&
         anyOperand(step,
                    [](Operand range) { return isVectorRegister(range.code) && range.dwords > 1 && range.code % 2; });
}

/// The different SGPRs and literals that an instruction, or a pair, reads.
unsigned countScalarValues(const Chip& chip, Code step) {
  llvm::SmallVector<Operand, 4> values;
  for (const Step* half = &step; half; half = half->pair) {
    for (Operand source : half->sources) {
      bool isFree = source.code == code::none || source.code == code::null || isInlineConstant(source.code);
      if (source.code != code::literal && chip.generation >= Generation::Gfx10)
        source.dwords = 1; // a pair and its low half are one value
      if (!isFree && !isVectorRegister(source.code) && !llvm::is_contained(values, source))
        values.push_back(source);
    }
  }
  return unsigned(values.size());
}

bool overloadsConstantBus(const Chip& chip, Code step) {
  bool isWideShift = isAnyOf(step, {v_lshlrev_b64, v_lshrrev_b64, v_ashrrev_i64});
  bool selectsByM0 = step.opcode == v_writelane_b32 && step.sources[1].code == code::m0;
  bool takesTwo = (chip.generation >= Generation::Gfx10 && !isWideShift) || selectsByM0;
  return step.isValu() && countScalarValues(chip, step) > (takesTwo ? 2 : 1);
}

bool hasMisplacedLiteral(const Chip& chip, Code step) {
  bool hasNoRoom = step.isDpp() || step.encoding == Encoding::Sdwa || step.isVmem() || step.isSmem();
  return hasLiteral(step) && (hasNoRoom || (isWide(chip, step) && chip.generation < Generation::Gfx10));
}

bool hasScalarBesideSelection(const Chip& chip, Code step) {
  auto isScalar = [&](unsigned slot) {
    return step.sources[slot].isPresent() && !isVectorRegister(step.sources[slot].code);
  };
  if (step.encoding == Encoding::Sdwa)
    return chip.generation == Generation::Gfx8 && (isScalar(0) || isScalar(1));
  return step.isDpp() && isScalar(1) && !chip.has(Trait::DppTakesScalarSource1);
}

// Modifiers and offsets

bool hasMissingDppControl(const Chip& chip, Code step) {
  if (step.encoding != Encoding::Dpp16 && step.encoding != Encoding::Vop3Dpp16)
    return false;
  if (step.modifiers.fetchInactive && chip.generation < Generation::Gfx10)
    return true;
  int control = step.modifiers.immediate;
  bool isRowShare = control >= dpp::rowShare && control < dpp::rowXorMask;
  if (anyOperand(step, [](Operand range) { return isVectorRegister(range.code) && range.dwords > 1; }))
    return !isRowShare;
  if (control >= dpp::rowShare)
    return chip.generation < Generation::Gfx10 && !(isRowShare && chip.has(Trait::UnifiedRegisterFile));
  bool crossesRows = control >= dpp::waveShiftLeft && control != dpp::rowMirror && control != dpp::rowHalfMirror;
  return crossesRows && chip.generation >= Generation::Gfx10;
}

bool modifiesInteger(const Chip&, Code step) {
  // Matrix instructions and mixed dot products give the bits other meanings.
  if (!step.isValu() || step.has(Flag::Matrix) ||
      isAnyOf(step, {v_mov_b32, v_mov_b16, v_cndmask_b32, v_cndmask_b16, v_dot4_i32_iu8, v_dot8_i32_iu4}))
    return false;
  for (unsigned slot = 0; slot < step.info->sourceCount; ++slot)
    if (((step.modifiers.neg | step.modifiers.abs) >> slot & 1) && !step.info->sources[slot].isFloat())
      return true;
  return false;
}

bool extendsFloat(const Chip&, Code step) {
  auto extends = [&](unsigned slot) {
    return (step.modifiers.sdwaSignExtend >> slot & 1) && step.info->sources[slot].isFloat();
  };
  return extends(0) || extends(1);
}

bool clampsIntegerTooEarly(const Chip& chip, Code step) {
  return step.modifiers.clamp && !step.info->results[0].isFloat() && chip.generation <= Generation::Gfx7;
}

bool selectsHalfTooEarly(const Chip& chip, Code step) {
  return step.encoding == Encoding::Vop3 && step.modifiers.opSel && chip.generation < Generation::Gfx11 &&
         !isAnyOf(step, {v_cvt_f32_bf16, v_permlane16_swap_b32, v_permlane32_swap_b32});
}

bool selectsHalfOfDword(const Chip&, Code step) {
  auto is16Bit = std::mem_fn(&OperandInfo::is16Bit);
  // The conversions of small floats choose bytes with it, and the permutations keep their controls there.
  bool hasOtherUse = step.has(Flag::Permlane) || step.has(Flag::ConvertsSmallFloats);
  return step.modifiers.opSel && step.info->format != Format::Vop3p && !hasOtherUse &&
         llvm::none_of(step.info->sources, is16Bit) && llvm::none_of(step.info->results, is16Bit);
}

bool hasMissingAddressing(const Chip& chip, Code step) {
  if (step.modifiers.addr64)
    return step.modifiers.offen || step.modifiers.idxen;
  return step.info->format == Format::Scratch && !step.sources[slot::address].isPresent() &&
         !step.sources[slot::scalarAddress].isPresent() && !chip.has(Trait::ScratchByOffsetAlone);
}

bool returnsFromBlindAtomic(const Chip& chip, Code step) {
  return chip.has(Trait::FloatAtomicsReturnNothing) && step.results[0].isPresent() &&
         isAnyOf(step,
                 {global_atomic_add_f32, global_atomic_pk_add_f16, buffer_atomic_add_f32, buffer_atomic_pk_add_f16});
}

bool hasForbiddenNegativeOffset(const Chip& chip, Code step) {
  constexpr int32_t bufferSignBit = 1 << 23;
  if (step.isBuffer())
    return step.modifiers.immediate & bufferSignBit;
  if (step.modifiers.immediate >= 0)
    return false;
  if (step.isSmem())
    return step.sources[slot::address].dwords > 2 || chip.generation == Generation::Gfx8;
  return step.info->format == Format::Flat && !chip.has(Trait::SignedOffsets);
}

// Results that are written while the sources are still being read

bool overlapsAccumulatorInPart(const Chip& chip, Code step) {
  Operand result = step.results[0];
  return step.has(Flag::Matrix) && chip.generation == Generation::Gfx9 && !step.has(Flag::ReadsResult) &&
         result.dwords > 4 && overlaps(result, step.sources[2]) && result != step.sources[2];
}

bool overwritesSourceBetweenPasses(const Chip&, Code step) {
  bool convertsSixBits = step.has(Flag::ConvertsWithScale) && step.results[0].dwords > 2;
  bool sumsQuads = isAnyOf(step, {v_qsad_pk_u16_u8, v_mqsad_pk_u16_u8, v_mqsad_u32_u8});
  return (convertsSixBits || sumsQuads) && overwritesSource(step);
}

bool forwardsIntoWideMad(const Chip& chip, Code step) {
  // The high half of the addend may be one that nothing needs.
  auto startsInResult = [&](Operand source) { return overlaps(Operand::registers(source.code), step.results[0]); };
  return chip.has(Erratum::MadIntraForwarding) && isAnyOf(step, {v_mad_u64_u32, v_mad_i64_i32}) &&
         llvm::any_of(step.sources, startsInResult);
}

// Dual issue

/// Whether both halves read VGPRs through a port, and their numbers are equal modulo `banks`. Each slot has
/// its own port: that is why the VGPR of `v_fmamk_f32` comes third.
bool collideAt(const Chip& chip, Code x, unsigned port, unsigned banks) {
  if (!x.pair)
    return false;
  OperandCode first = x.sources[port].code;
  OperandCode second = x.pair->sources[port].code;
  bool areMoves = x.opcode == v_mov_b32 && x.pair->opcode == v_mov_b32;
  if (chip.has(Trait::DualIssueSharesSources) && (areMoves || (first == second && port < 2)))
    return false;
  return isVgpr(first) && isVgpr(second) && first % banks == second % banks;
}

struct Rule {
  const char* problem;
  bool (*isBrokenBy)(const Chip& chip, Code step);
};

constexpr Rule rules[] = {
    {"an operand is of a kind that the instruction does not take [ISA manuals: Instruction Operands]",
     hasOperandOfWrongKind},
    {"the processor lacks this register or constant [ISA manuals: Scalar Operands]", namesMissingOperand},
    {"a scalar load cannot write M0 or EXEC [CDNA3 ISA 8.1]", loadsIntoControlRegister},
    {"SGPRs must be aligned to 2, or to 4 where there are more than two [ISA manuals: SGPR Alignment]",
     hasMisalignedSgprs},
    {"a range of VGPRs must start at an even one [CDNA3 ISA 3.6.4]", hasMisalignedVgprs},
    {"too many scalar values for the constant bus [ISA manuals: Source Operand Restrictions]", overloadsConstantBus},
    {"this encoding takes no literal [ISA manuals: Source Operand Restrictions]", hasMisplacedLiteral},
    {"SDWA or DPP takes only VGPRs here [ISA manuals: Source Operand Restrictions]", hasScalarBesideSelection},
    {"the processor lacks this DPP control, for operands of this size [ISA manuals: DPP]", hasMissingDppControl},
    {"neg and abs are undefined for an integer [RDNA3 ISA 7.2.2.1]", modifiesInteger},
    {"the processor cannot clamp an integer [AMDGPUModifierSyntax: clamp]", clampsIntegerTooEarly},
    {"before gfx11, op_sel does not work on an opcode that has a short encoding [ISA manuals: OPSEL]",
     selectsHalfTooEarly},
    {"op_sel needs an operand of 16 bits [RDNA3 ISA 7.2.2.4]", selectsHalfOfDword},
    {"SDWA extends the sign of integers only [ISA manuals: SDWA]", extendsFloat},
    {"the processor lacks this way of addressing [ISA manuals: Addressing]", hasMissingAddressing},
    {"this atomic cannot return a value on this processor [LLVM: atomic-fadd-no-rtn-insts]", returnsFromBlindAtomic},
    {"the offset of this instruction may not be negative [ISA manuals: Addressing]", hasForbiddenNegativeOffset},
    {"the result of MFMA overlaps a part of its accumulator [CDNA3 ISA 7.1]", overlapsAccumulatorInPart},
    {"the result of an instruction of several passes overlaps a source [LLVM PR 188809]",
     overwritesSourceBetweenPasses},

    {"the halves of a VOPD pair read the same register bank through one port [RDNA3 ISA 7.6]",
     [](const Chip& chip, Code step) {
       return collideAt(chip, step, 0, 4) || collideAt(chip, step, 1, 4) || collideAt(chip, step, 2, 2);
     }},
    {"hazard: the halves of a VOPD pair take src0, or src1, from VGPRs of the same parity [LLVM PR 220348]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::DualIssueParity) && (collideAt(chip, step, 0, 2) || collideAt(chip, step, 1, 2));
     }},
    {"hazard: the X half of a VOPD pair overwrites a source of the Y half [RDNA4 ISA 7.8]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::DualIssueOverwrite) && step.pair && step.pair->reads.overlaps(step.results[0]);
     }},

    {"hazard: v_pk_fma_f32 with op_sel:[0,1,0] sometimes loses its low product [ROCm/rocMLIR PR 2459]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::PackedFmaBroadcast) && step.opcode == v_pk_fma_f32 && step.modifiers.opSel == 0b010;
     }},
    {"hazard: the accumulator of MFMA is a constant [LLVM: mfma-inline-literal-bug]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::MfmaInlineAccumulator) && step.has(Flag::Matrix) && isConstant(step.sources[2]);
     }},
    {"hazard: the result of a 64-bit multiply-add overlaps a source [LLVM: mad-intra-fwd-bug]", forwardsIntoWideMad},
    {"hazard: a branch over 0x3f dwords goes wrong [Mesa: Offset3fBug]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::Offset3f) && step.has(Flag::Branch) && step.modifiers.immediate == 0x3f;
     }},
    {"hazard: s_inst_prefetch can hang the processor [Mesa: InstFwdPrefetchBug]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::InstructionPrefetch) && step.opcode == s_set_inst_prefetch_distance;
     }},
    {"hazard: the offset of a FLAT instruction must be 0 [Mesa: FlatSegmentOffsetBug]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::FlatSegmentOffset) && step.info->format == Format::Flat && step.modifiers.immediate;
     }},
    {"hazard: a negative offset from a scalar scratch address [LLVM: negative-scratch-offset-bug]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::NegativeScratchOffset) && step.info->format == Format::Scratch &&
              step.modifiers.immediate < 0 && step.sources[slot::scalarAddress].isPresent();
     }},
    {"hazard: a negative scratch offset that is no multiple of 4 [LLVM: negative-unaligned-scratch-offset-bug]",
     [](const Chip& chip, Code step) {
       return chip.has(Erratum::NegativeUnalignedScratchOffset) && step.info->format == Format::Scratch &&
              step.modifiers.immediate % 4 < 0 && step.sources[slot::address].isPresent();
     }},
};

} // namespace

const char* findStaticProblem(const Chip& chip, const Step& step) {
  const Rule* broken = llvm::find_if(rules, [&](const Rule& rule) { return rule.isBrokenBy(chip, step); });
  return broken == std::end(rules) ? nullptr : broken->problem;
}

} // namespace swell::emulator
