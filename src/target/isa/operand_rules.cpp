// What each encoding can hold: the one judge of whether an instruction is valid. It allows all that an assembler must,
// so a form that the hardware gets wrong may pass.

#include "target/isa/operand_rules.h"

#include "target/isa/constants.h"
#include "target/isa/forms.h"
#include "target/isa/graphics.h"
#include "target/isa/immediates.h"

#include <algorithm>

namespace swell::target {
namespace {

bool isVectorRegister(Operand operand) {
  return isVgpr(operand.code) || isAgpr(operand.code);
}

bool isSameLiteral(Operand one, Operand other) {
  return one.code == other.code && one.literal == other.literal;
}

/// The different SGPRs and literals that an instruction reads.
class ConstantBus {
public:
  void add(Operand operand) {
    if (!operand.isPresent() || isVectorRegister(operand) || isInlineConstant(operand.code) ||
        operand.code == code::null)
      return;
    if (std::find(values.begin(), values.begin() + count, operand) != values.begin() + count)
      return;
    if (isLiteral(operand.code)) {
      hasTwoLiterals |= literal && !isSameLiteral(*literal, operand);
      literal = operand;
    }
    values[count++] = operand;
  }

  void addSources(const Instruction& instruction) {
    for (Operand source : instruction.sources)
      add(source);
  }

  unsigned count = 0;
  std::optional<Operand> literal;
  bool hasTwoLiterals = false;

private:
  std::array<Operand, Instruction::maxSources> values;
};

class Rules {
public:
  Rules(const Subtarget& subtarget, const Instruction& instruction)
      : subtarget(subtarget), instruction(instruction), modifiers(instruction.modifiers), opcode(instruction.opcode),
        encoding(instruction.encoding), details(info(opcode)),
        format(encodedFormat(formatOf(subtarget, opcode), encoding)) {}

  const char* problem() const {
    if (!hasEncoding(subtarget, opcode, encoding))
      return hasOpcode(subtarget, opcode) ? "the opcode lacks this encoding" : "the processor lacks this opcode";
    for (unsigned slot = 0; slot < Instruction::maxResults; ++slot)
      if (const char* found = resultProblem(slot))
        return found;
    for (unsigned slot = 0; slot < Instruction::maxSources; ++slot)
      if (const char* found = sourceProblem(slot))
        return found;
    if (const char* found = isGraphics(format) ? graphicsProblem(subtarget, instruction) : nullptr)
      return found;
    if (instruction.laterAddressCount && !isImage(format))
      return "the opcode takes its address in one range of registers";
    if (details.has(Flag::Accumulates) && instruction.sources[2] != instruction.results[0])
      return "the accumulator is not the result's register";
    if (details.has(Flag::Swaps) &&
        !std::equal(instruction.results.begin(), instruction.results.end(), instruction.sources.begin()))
      return "a swap's results are not its sources";
    if (details.has(Flag::Valu))
      return vectorProblem();
    if (modifiers.neg || modifiers.abs || modifiers.opSel || modifiers.clamp || modifiers.omod)
      return "the opcode takes no ALU modifiers";
    return isMemory(format) ? memoryProblem() : scalarProblem();
  }

private:
  const Subtarget& subtarget;
  const Instruction& instruction;
  const Modifiers& modifiers;
  Opcode opcode;
  Encoding encoding;
  const OpcodeInfo& details;
  Format format;

  bool exists(OperandCode first, unsigned dwords) const {
    Generation generation = subtarget.generation;
    if (first < code::vcc)
      return first + dwords <= (generation >= Generation::Gfx10 ? 106u : generation == Generation::Gfx7 ? 104u : 102u);
    if (first >= code::firstAgpr)
      return first + dwords <= code::end && subtarget.has(Feature::AccumulationRegisters);
    if (first >= code::firstVgpr)
      return first + dwords <= vgpr(subtarget.processor->addressableVgprs);
    if (first >= code::firstTrapTemporary && first < code::m0)
      return first + dwords <= code::m0 - (generation < Generation::Gfx9 ? 4u : 0u);
    if (first >= code::sharedBase && first <= code::privateLimit)
      return subtarget.has(Feature::ApertureRegisters);
    if (first == code::exitingWave)
      return generation == Generation::Gfx9 || generation == Generation::Gfx10;
    if (first >= code::flatScratch && first < code::xnackMask + 2)
      return generation < Generation::Gfx10 && subtarget.has(Feature::FlatAddresses) &&
             (first < code::xnackMask || subtarget.has(Feature::Xnack));
    if (first == code::null)
      return subtarget.has(Feature::NullRegister);
    if (first == code::vccZero || first == code::execZero)
      return generation < Generation::Gfx11;
    return first == code::scc || (first < code::zero && dwords <= (first == code::m0 ? 1 : 2));
  }

  const char* registerProblem(Operand operand, unsigned dwords) const {
    bool hasAnySize = operand.code == code::null || (operand.code >= code::sharedBase && operand.code < code::literal);
    if (operand.dwords != dwords && !hasAnySize)
      return "an operand has the wrong size";
    if (!exists(operand.code, dwords))
      return "the processor lacks this register";
    if (dwords == 1 || hasAnySize)
      return nullptr;
    unsigned alignment = dwords > 2 ? 4 : 2;
    if (isVectorRegister(operand))
      alignment = subtarget.has(Feature::AlignedVectorTuples) && opcode != Opcode::ds_load_b96_tr_b6 ? 2 : 1;
    return operand.code % alignment ? "a register range is not aligned" : nullptr;
  }

  bool takesAgprs(bool isData) const {
    return details.has(Flag::Matrix) || (isData && isMemory(format) && subtarget.has(Feature::UnifiedRegisterFile));
  }

  bool fitsKind(Operand operand, OperandKind kind, bool isData) const {
    if (isAgpr(operand.code))
      return kind == OperandKind::Agpr || (kind != OperandKind::Scalar && takesAgprs(isData));
    switch (kind) {
    case OperandKind::Any:
      return true;
    case OperandKind::Scalar:
      return !isVgpr(operand.code);
    case OperandKind::Vector:
      return isVgpr(operand.code);
    case OperandKind::VectorOrInline:
      return isVgpr(operand.code) || isInlineConstant(operand.code);
    case OperandKind::Literal:
      return operand.code == code::literal;
    case OperandKind::Agpr:
      break;
    }
    return false;
  }

  const char* resultProblem(unsigned slot) const {
    Operand operand = instruction.results[slot];
    bool isExpected = slot < details.resultCount && !writesExecOnly(subtarget, details);
    if (slot == 1 && isExpected && !details.has(Flag::Valu))
      return nullptr;
    if (!operand.isPresent())
      return isExpected && !(details.has(Flag::Atomic) && details.has(Flag::Vmem)) ? "a result is missing" : nullptr;
    if (!isExpected)
      return "there is a result too many";
    bool isReadOnly = isConstant(operand) || (operand.code >= code::sharedBase && operand.code < code::firstVgpr);
    if (isReadOnly || !fitsKind(operand, details.results[slot].kind, true))
      return "a result is the wrong kind of register";
    return registerProblem(operand, expectedResultDwords(subtarget, instruction, slot));
  }

  bool isOptional(unsigned slot) const {
    if (format == Format::Smem)
      return slot == slot::smemOffset;
    if (format == Format::Global)
      return slot == slot::scalarAddress;
    return format == Format::Exp || (format == Format::Scratch && slot != slot::data);
  }

  const char* sourceProblem(unsigned slot) const {
    Operand operand = instruction.sources[slot];
    OperandInfo expected = details.sources[slot];
    unsigned dwords = expected.isPresent() ? expectedSourceDwords(subtarget, instruction, slot) : 0;
    if (!operand.isPresent())
      return dwords && !isOptional(slot) ? "a source is missing" : nullptr;
    if (!dwords)
      return "there is a source too many";
    if (!fitsKind(operand, expected.kind, slot != slot::address))
      return "a source is the wrong kind of operand";
    if (!isConstant(operand))
      return registerProblem(operand, dwords);
    if (operand.code == code::wideLiteral) {
      bool hasRoom = isShortVector(format) || details.has(Flag::Salu);
      return subtarget.has(Feature::WideLiterals) && hasRoom && dwords == 2 ? nullptr : "a literal is too wide";
    }
    bool isBufferOffset = isBuffer(format) && slot == slot::bufferOffset && operand.code != code::literal &&
                          !subtarget.has(Feature::RestrictedScalarOffset);
    bool isRegisterField = format == Format::Sopk && expected.kind != OperandKind::Literal;
    if (opcode == Opcode::v_pk_fmac_f16 && operand.code != code::literal)
      return "generations differ in what an inline constant means here";
    if (refusesInlineConstants(opcode, slot) && operand.code != code::literal)
      return "a scalar f16 transcendental takes no inline constant";
    bool isUnknownType =
        expected.is16Bit() && !subtarget.has(Feature::Instructions16Bit) && operand.code != code::literal;
    if (expected.type == OperandType::Mask || isRegisterField || isUnknownType || (isMemory(format) && !isBufferOffset))
      return "a source must be a register";
    if (operand.code == code::lastInlineFloat && !subtarget.has(Feature::InlineInverse2Pi))
      return "the processor lacks this inline constant";
    return operand.code == code::literal && expected.is16Bit() && operand.literal > 0xffff ? "a literal is too wide"
                                                                                           : nullptr;
  }

  const char* scalarProblem() const {
    ConstantBus bus;
    bus.addSources(instruction);
    if (bus.hasTwoLiterals)
      return "there are two literals";
    bool fits = modifiers.immediate >= INT16_MIN && modifiers.immediate <= UINT16_MAX;
    return fits || (bus.literal && bus.literal->code == code::wideLiteral) ? nullptr : "the immediate is too large";
  }

  const char* vectorProblem() const {
    ConstantBus bus;
    bus.addSources(instruction);
    if (details.has(Flag::ReadsM0))
      bus.add(Operand::registers(code::m0));
    if (bus.hasTwoLiterals)
      return "there are two literals";
    bool selectsLaneByM0 = opcode == Opcode::v_writelane_b32 && instruction.sources[1].code == code::m0;
    if (bus.count - selectsLaneByM0 > constantBusLimit(subtarget, opcode))
      return "the constant bus is overloaded";
    if (bus.literal && !takesLiteral())
      return "the encoding takes no literal";
    if (const char* found = isShortVector(format) ? shortFormProblem() : wideFormProblem())
      return found;
    if (encoding == Encoding::Sdwa)
      return sdwaProblem();
    if (modifiers.sdwaSignExtend)
      return "only SDWA extends a source";
    return isDpp16(encoding) || isDpp8(encoding) ? dppProblem() : nullptr;
  }

  bool takesLiteral() const {
    if (encoding == Encoding::Sdwa || isDpp16(encoding) || isDpp8(encoding) || details.has(Flag::Mix))
      return false;
    if (isShortVector(format))
      return opcode != Opcode::v_readlane_b32 &&
             (opcode != Opcode::v_writelane_b32 || instruction.sources[1].code != code::literal);
    bool hasLiteralLane = details.has(Flag::IgnoresExec) && instruction.sources[1].code == code::literal;
    return subtarget.has(Feature::Vop3Literal) && !hasLiteralLane;
  }

  const char* sourceModifierProblem() const {
    for (unsigned slot = 0; (modifiers.neg | modifiers.abs) >> slot; ++slot)
      if ((modifiers.neg >> slot & 1 && !takesNeg(opcode, slot)) ||
          (modifiers.abs >> slot & 1 && !takesAbs(opcode, slot)))
        return "a source takes no such modifier";
    return nullptr;
  }

  /// Whether an operand and its choice of half fit a short encoding's register field.
  bool fitsHalf(Operand operand, OperandInfo slot, bool isHigh) const {
    if (!slot.is16Bit() || !isVgpr(operand.code) || !subtarget.has(Feature::True16))
      return !isHigh;
    return operand.code < vgpr(true16Vgprs) && (!isHigh || subtarget.has(Feature::True16Syntax));
  }

  const char* shortFormProblem() const {
    bool isSdwa = encoding == Encoding::Sdwa;
    unsigned second = secondFieldSlot(details);
    bool takesScalar = details.sources[second].kind == OperandKind::Scalar || isSdwa;
    if (details.sourceCount > second && !takesScalar && !isVgpr(instruction.sources[second].code))
      return "the second source must be a VGPR";
    bool takesAnyMask = isSdwa && format == Format::Vopc && subtarget.has(Feature::SdwaScalar);
    auto isOtherMask = [](Operand operand, OperandInfo slot) {
      return slot.type == OperandType::Mask && operand.isPresent() && operand.code != code::vcc;
    };
    if ((isOtherMask(instruction.results[0], details.results[0]) && !takesAnyMask) ||
        isOtherMask(instruction.results[1], details.results[1]) ||
        isOtherMask(instruction.sources[2], details.sources[2]))
      return "the mask must be VCC";
    bool halvesFit = fitsHalf(instruction.results[0], details.results[0], modifiers.opSel & resultOpSel);
    for (unsigned slot = 0; slot < 3; ++slot)
      halvesFit &= fitsHalf(instruction.sources[slot], details.sources[slot], modifiers.opSel >> slot & 1);
    if (!halvesFit || (details.has(Flag::Swaps) && modifiers.opSel) ||
        (details.has(Flag::Accumulates) && !accumulatesInOneHalf()))
      return "the encoding cannot name this half";
    if (!isSdwa && (modifiers.clamp || modifiers.omod))
      return "the encoding takes no output modifiers";
    if ((modifiers.neg || modifiers.abs) && !isSdwa && encoding != Encoding::Dpp16)
      return "the encoding takes no source modifiers";
    return sourceModifierProblem();
  }

  bool accumulatesInOneHalf() const { return bool(modifiers.opSel & 4) == bool(modifiers.opSel & resultOpSel); }

  bool takesOpSelBits() const {
    if (isScaledMfma(details) || details.has(Flag::Swaps))
      return modifiers.opSel < 4;
    if (hasByteSelect(subtarget, opcode))
      return opSelOfByteSelect(opcode, byteSelectOf(opcode, modifiers.opSel)) == modifiers.opSel;
    // Beside a source that is no VGPR, LLVM's syntax can spell only the halves of VGPRs.
    for (unsigned slot = 0; slot < 2 && opcode == Opcode::v_cndmask_b16; ++slot)
      if (!isVgpr(instruction.sources[slot].code) &&
          (modifiers.opSel >> slot & 1 || !subtarget.has(Feature::True16Syntax)))
        return false;
    if (details.has(Flag::Dot) && format == Format::Vop3 && modifiers.opSel & 3)
      return false;
    uint8_t allowed = 0;
    for (uint8_t bit : opSelEntries(opcode))
      allowed |= bit;
    return takesOpSel(subtarget, opcode) && !(modifiers.opSel & ~allowed) &&
           (!details.has(Flag::Accumulates) || accumulatesInOneHalf());
  }

  const char* wideFormProblem() const {
    if ((modifiers.clamp && !takesClamp(subtarget, opcode)) || (modifiers.omod && !takesOmod(subtarget, opcode)))
      return "the opcode takes no such output modifier";
    if (modifiers.opSel && !takesOpSelBits())
      return "the opcode takes no such op_sel";
    if (details.sources[3].type == OperandType::Mask && instruction.sources[3].code != code::vcc)
      return "the mask must be VCC";
    if (opcode == Opcode::v_accvgpr_write_b32 && !subtarget.has(Feature::UnifiedRegisterFile) &&
        !isVgpr(instruction.sources[0].code) && !isConstant(instruction.sources[0]))
      return "an AGPR cannot be written from an SGPR";
    if (const char* found = isMfma(subtarget, details) ? mfmaProblem() : nullptr)
      return found;
    return sourceModifierProblem();
  }

  const char* mfmaProblem() const {
    bool inAgprs = isAgpr(instruction.results[0].code);
    Operand third = instruction.sources[2];
    if (!inAgprs && !subtarget.has(Feature::UnifiedRegisterFile))
      return "the result must be in AGPRs";
    if (isAgpr(instruction.sources[3].code) || isAgpr(instruction.sources[4].code))
      return "a scale must not be in an AGPR";
    if (details.has(Flag::ReadsResult))
      return isVgpr(third.code) ? nullptr : "the sparsity index must be in a VGPR";
    if (isConstant(third))
      return subtarget.has(Feature::MfmaInlineLiteralBug) ? "the accumulator must not be a constant" : nullptr;
    Operand result = instruction.results[0];
    bool overlaps = third.code < result.code + result.dwords && result.code < third.code + third.dwords;
    if (overlaps && third.code != result.code && result.dwords > 4)
      return "the accumulator partly overlaps the result";
    return isAgpr(third.code) == inAgprs ? nullptr : "the accumulator and the result are in different files";
  }

  const char* sdwaProblem() const {
    bool isExtended = subtarget.has(Feature::SdwaScalar);
    for (unsigned slot = 0; slot < 2 && slot < details.sourceCount; ++slot) {
      if (!isExtended && !isVgpr(instruction.sources[slot].code))
        return "an SDWA source must be a VGPR";
      if (modifiers.sdwaSignExtend >> slot & 1 && (takesNeg(opcode, slot) || hasWholeSdwaResult(opcode)))
        return "only an integer source can be extended";
    }
    if (modifiers.omod && (!isExtended || !details.results[0].isFloat()))
      return "the opcode takes no such output modifier";
    if (modifiers.clamp && isExtended && format == Format::Vopc)
      return "the opcode takes no such output modifier";
    bool selectsResult = modifiers.sdwaResult != SdwaSelect::Dword;
    if (selectsResult && (details.has(Flag::Accumulates) || hasWholeSdwaResult(opcode) || format == Format::Vopc))
      return "the opcode writes a whole dword";
    return nullptr;
  }

  const char* dppProblem() const {
    if (!isVgpr(instruction.sources[0].code))
      return "DPP's first source must be a VGPR";
    Operand second = instruction.sources[1];
    if (second.isPresent() && !isVgpr(second.code) &&
        (!subtarget.has(Feature::DppScalarSource1) || format == Format::Vop3p))
      return "DPP's second source must be a VGPR";
    if (details.has(Flag::Dot) && format == Format::Vop3p && !details.has(Flag::Modifiers) &&
        !isVgpr(instruction.sources[2].code))
      return "the addend must be a VGPR";
    if (modifiers.fetchInactive && !subtarget.has(Feature::Dpp8))
      return "the processor cannot fetch from inactive lanes";
    if (isDpp8(encoding))
      return nullptr;
    bool is64Bit = details.sources[0].dwords == 2 || (details.results[0].dwords == 2 && !details.has(Flag::Compare));
    if (!hasDppControl(subtarget, modifiers.immediate) || (is64Bit && modifiers.immediate < dpp::rowShare))
      return "the processor lacks this DPP control";
    return nullptr;
  }

  /// Whether the offset fits its field. `offsetRange` is narrower: it leaves out what the hardware gets wrong.
  bool offsetFits() const {
    int64_t offset = modifiers.immediate;
    if (format == Format::Ds)
      return offset >= 0 && offset <= 0xffff;
    if (isImage(format))
      return offset == 0;
    OffsetRange range = offsetRange(subtarget, opcode);
    bool isSignedSmem =
        format == Format::Smem && subtarget.generation >= Generation::Gfx9 && details.sources[0].dwords == 2;
    if (isSignedSmem || format == Format::Scratch)
      range.minimum = -range.maximum - 1;
    if (subtarget.generation != Generation::Gfx7)
      range.multiple = 1;
    return range.contains(offset);
  }

  bool cachePolicyFits() const {
    Generation generation = subtarget.generation;
    uint8_t policy = encodedCachePolicy(instruction);
    bool isScalar = format == Format::Smem;
    if (format == Format::Ds || (isScalar && generation == Generation::Gfx7))
      return !policy;
    if (generation == Generation::Gfx12) {
      unsigned hint = policy & cache::temporalHintMask;
      bool isReserved = details.has(Flag::Atomic) ? hint == 5 || hint == 7 : hint == 7 && !details.has(Flag::Store);
      return policy >> cache::scopeShift <= 3 && !isReserved && (!isScalar || hint <= 3);
    }
    bool hasDlc = generation == Generation::Gfx11 ||
                  (generation == Generation::Gfx10 && !(isBuffer(format) && details.has(Flag::Atomic)));
    uint8_t vectorBits = cache::slc | (subtarget.has(Feature::CacheScopeBits) ? cache::sc1 : 0);
    return !(policy & ~(cache::glc | (hasDlc ? cache::dlc : 0) | (isScalar ? 0 : vectorBits)));
  }

  const char* memoryProblem() const {
    if (!offsetFits())
      return "the offset is out of range";
    if (!cachePolicyFits())
      return "the processor lacks this cache control";
    const bool isRayStack = details.resultCount > 1;
    if (modifiers.gds && !details.has(Flag::AlwaysGds) &&
        (format != Format::Ds || !subtarget.has(Feature::Gds) || isRayStack))
      return "there is no GDS here";
    if (modifiers.addr64 && (!subtarget.has(Feature::BufferAddr64) || modifiers.offen || modifiers.idxen))
      return "addr64 is not possible here";
    bool canFail = isImage(format) || (format == Format::Mubuf && details.has(Flag::Load) && details.resultCount &&
                                       !details.has(Flag::ReadsResult));
    if (modifiers.texelFail && (!canFail || subtarget.has(Feature::UnifiedRegisterFile)))
      return "tfe is not possible here";
    Operand result = instruction.results[0];
    bool isGlobalAddition = opcode == Opcode::global_atomic_add_f32 || opcode == Opcode::global_atomic_pk_add_f16;
    if (isGlobalAddition && isAgpr(result.code))
      return "this atomic cannot return a value in an AGPR";
    if (details.has(Flag::FloatAdd) && result.isPresent() && !subtarget.has(Feature::AtomicFaddReturns))
      return "this atomic cannot return a value";
    Operand data = instruction.sources[slot::data];
    if (format == Format::Smem) {
      if (result.isPresent() && (result.code == code::m0 || result.code == code::exec || result.code == code::execHigh))
        return "a scalar load cannot write M0 or EXEC";
      bool hasBoth = instruction.sources[slot::smemOffset].isPresent() && modifiers.immediate;
      return hasBoth && !subtarget.has(Feature::ScalarOffsetAndImmediate) ? "there are two offsets" : nullptr;
    }
    Operand second = format == Format::Ds ? instruction.sources[slot::secondData] : Operand();
    for (Operand other : {result, second})
      if (data.isPresent() && other.isPresent() && isAgpr(other.code) != isAgpr(data.code))
        return "the data are in different files";
    if ((isBuffer(format) || isImage(format)) && result.isPresent() && data.isPresent() && result.code != data.code)
      return "this atomic returns its value in its data's register";
    return format == Format::Scratch ? scratchProblem() : nullptr;
  }

  const char* scratchProblem() const {
    unsigned addresses =
        instruction.sources[slot::address].isPresent() + instruction.sources[slot::scalarAddress].isPresent();
    if (addresses == 1 || subtarget.has(addresses ? Feature::ScratchWithBothAddresses : Feature::ScratchWithoutAddress))
      return nullptr;
    return "a scratch instruction needs exactly one address register";
  }
};

} // namespace

const char* encodingProblem(const Subtarget& subtarget, const Instruction& instruction) {
  return Rules(subtarget, instruction).problem();
}

bool refusesInlineConstants(Opcode opcode, unsigned slot) {
  const OperandInfo& source = info(opcode).sources[slot];
  return info(opcode).has(Flag::Trans) && source.is16Bit() && source.kind == OperandKind::Scalar;
}

} // namespace swell::target
