// Reads any words as an instruction, or finds that they are none. What it gives may still break an operand rule.

#include "target/encoding/encoding.h"
#include "target/encoding/graphics_formats.h"
#include "target/encoding/layouts.h"
#include "target/isa/constants.h"
#include "target/isa/forms.h"
#include "target/isa/table.h"

#include <algorithm>

namespace swell::target {
namespace {

using namespace layout;

/// Longer tags first, since a shorter one matches those too.
constexpr Format formatsByTag[] = {Format::Sop1, Format::Sopc, Format::Sopp, Format::Sopk,  Format::Sop2,
                                   Format::Vop1, Format::Vopc, Format::Vop2, Format::Vop3p, Format::Vop3,
                                   Format::Smem, Format::Ds,   Format::Flat, Format::Mubuf, Format::Mtbuf};

class Decoder {
public:
  Decoder(const Subtarget& subtarget, std::span<const uint32_t> words)
      : subtarget(subtarget), generation(subtarget.generation), words(words) {
    load(0);
  }

  std::optional<Decoded> run() {
    Instruction second;
    if (generation >= Generation::Gfx11 && bits.get(vopd::tagField) == vopd::tag) {
      length = 2;
      decodeHalf(vopd::y, Encoding::DualY, bits.get(vopd::y.result) << 1 | (~bits.get(vopd::x.result) & 1));
      second = instruction;
      instruction = {};
      decodeHalf(vopd::x, Encoding::DualX, bits.get(vopd::x.result));
    } else {
      decodeSingle();
    }
    length += literalWords;
    if (isMalformed || length > words.size())
      return std::nullopt;
    return Decoded{instruction, second, length * 4};
  }

private:
  const Subtarget& subtarget;
  Generation generation;
  std::span<const uint32_t> words;
  Bits bits;
  Instruction instruction;
  Modifiers& modifiers = instruction.modifiers;
  const OpcodeInfo* details = nullptr;
  unsigned length = 0; ///< in words, without the literal
  unsigned literalWords = 0;
  bool isMalformed = false;

  uint32_t wordAt(size_t index) const { return index < words.size() ? words[index] : 0; }

  void load(unsigned first) {
    for (unsigned index = 0; index < bits.words.size(); ++index)
      bits.words[index] = wordAt(first + index);
  }

  template <typename Predicate>
  bool findOpcodeIf(Predicate matches) {
    for (unsigned index = 1; index < opcodeCount; ++index) {
      if (matches(Opcode(index))) {
        instruction.opcode = Opcode(index);
        details = &info(instruction.opcode);
        return true;
      }
    }
    return false;
  }

  bool lookUp(Format format, unsigned markedNumber) {
    return findOpcodeIf([&](Opcode opcode) {
      const Variant& variant = variantOf(subtarget, opcode);
      return variant.format == format && variant.markedNumber == markedNumber;
    });
  }

  void decodeSingle() {
    for (Format format : formatsByTag) {
      Frame shape = frame(generation, format);
      if (shape.words && bits.get(shape.tagField) == shape.tag) {
        length = shape.words;
        isMalformed |= !decodeAs(format, bits.get(shape.opcode));
        return;
      }
    }
    isMalformed = true;
  }

  bool decodeAs(Format format, unsigned number) {
    if (isMemory(format))
      return decodeMemory(format, number);
    if (format == Format::Vop3)
      return decodeVop3(number);
    if (format == Format::Vop3p)
      return decodeVop3p(number);
    if (!lookUp(format, number))
      return false;
    if (isShortVector(format))
      decodeShortVector();
    else
      decodeScalar(format);
    return hasEncoding(subtarget, instruction.opcode, instruction.encoding);
  }

  /// The operand for a 9-bit source number.
  Operand operand(unsigned number, unsigned dwords) {
    Operand result = Operand::registers(fromHardware(generation, number), dwords);
    if (isLiteral(result.code)) {
      literalWords = std::max(literalWords, result.code == code::literal ? 1u : 2u);
      result.literal = wordAt(length);
    }
    if (result.code == code::wideLiteral) {
      isMalformed |= !subtarget.has(Feature::WideLiterals);
      modifiers.immediate = wordAt(length + 1);
    }
    bool isSpecial = number >= code::zero && number < code::firstVgpr && !isConstant(result);
    bool isAperture = number >= code::sharedBase && number <= code::privateLimit;
    isMalformed |= isSpecial && !isAperture && (number < code::vccZero || number > code::scc);
    isMalformed |= number >= code::firstVgpr ? number + dwords > vop::source0.mask() + 1
                                             : number < code::zero && number + dwords > code::zero;
    return result;
  }

  void setSource(unsigned slot, unsigned number) {
    if (details->sources[slot].isPresent())
      instruction.sources[slot] = operand(number, expectedSourceDwords(subtarget, instruction, slot));
  }

  void setResult(unsigned slot, unsigned number) {
    OperandInfo result = details->results[slot];
    if (!result.isPresent() || writesExecOnly(subtarget, *details))
      return;
    bool isScalar = result.kind == OperandKind::Scalar;
    isMalformed |= isScalar && number >= code::zero;
    instruction.results[slot] =
        operand(isScalar ? number : vgpr(number), expectedResultDwords(subtarget, instruction, slot));
  }

  static void moveToAgprs(Operand& operand) {
    if (isVgpr(operand.code))
      operand.code += code::firstAgpr - code::firstVgpr;
  }

  /// Fills the slots that have no field.
  void addImpliedOperands() {
    for (unsigned slot = 0; slot < details->sourceCount; ++slot) {
      OperandInfo source = details->sources[slot];
      if (source.kind == OperandKind::Literal)
        setSource(slot, code::literal);
      if (source.type == OperandType::Mask && !instruction.sources[slot].isPresent())
        setSource(slot, code::vcc);
      if (source.kind == OperandKind::Agpr)
        moveToAgprs(instruction.sources[slot]);
    }
    if (details->results[0].kind == OperandKind::Agpr)
      moveToAgprs(instruction.results[0]);
    if (details->has(Flag::Accumulates)) {
      instruction.sources[2] = instruction.results[0];
      modifiers.opSel = (modifiers.opSel & ~4) | (modifiers.opSel & resultOpSel) >> 1;
    }
    if (details->has(Flag::Swaps)) {
      instruction.sources[1] = instruction.results[1] = instruction.sources[0];
      instruction.sources[0] = instruction.results[0];
    }
  }

  void decodeScalar(Format format) {
    setResult(0, bits.get(scalar::result));
    if (format == Format::Sopp || format == Format::Sopk) {
      bool isUnsigned = format == Format::Sopp ? !details->has(Flag::Branch) : !hasSignedImmediate(instruction.opcode);
      modifiers.immediate = isUnsigned ? int32_t(bits.get(scalar::immediate)) : bits.getSigned(scalar::immediate);
      setSource(0, details->sources[0].kind == OperandKind::Literal ? code::literal : bits.get(scalar::result));
    } else {
      setSource(0, bits.get(scalar::sources[0]));
      setSource(secondFieldSlot(*details), bits.get(scalar::sources[1]));
      if (isMessageReturn(instruction.opcode))
        modifiers.immediate = bits.get(scalar::sources[0]);
      if (instruction.opcode == Opcode::s_set_gpr_idx_on)
        modifiers.immediate = bits.get(scalar::sources[1]);
    }
    addImpliedOperands();
  }

  /// Takes the DPP word, if source 0 announces one, and gives the real source 0.
  unsigned decodeDpp(unsigned source0, bool isWide) {
    bool isEight = generation >= Generation::Gfx10 && (source0 == vop::dpp8 || source0 == vop::dpp8FetchInactive);
    if (!isEight && source0 != vop::dpp16)
      return source0;
    Bits word{{wordAt(length++)}};
    if (isEight) {
      instruction.encoding = isWide ? Encoding::Vop3Dpp8 : Encoding::Dpp8;
      modifiers.immediate = word.get(dppWord::laneSelects);
      modifiers.fetchInactive = source0 == vop::dpp8FetchInactive;
      return vgpr(word.get(dppWord::source0));
    }
    instruction.encoding = isWide ? Encoding::Vop3Dpp16 : Encoding::Dpp16;
    modifiers.immediate = word.get(dppWord::control);
    modifiers.fetchInactive = word.get(dppWord::fetchInactive);
    modifiers.boundControl = word.get(dppWord::boundControl);
    modifiers.bankMask = word.get(dppWord::bankMask);
    modifiers.rowMask = word.get(dppWord::rowMask);
    for (unsigned slot = 0; slot < 2 && !isWide; ++slot) {
      modifiers.neg |= word.get(dppWord::neg[slot]) << slot;
      modifiers.abs |= word.get(dppWord::abs[slot]) << slot;
    }
    return vgpr(word.get(dppWord::source0));
  }

  void decodeSdwa() {
    instruction.encoding = Encoding::Sdwa;
    length = 2;
    unsigned numbers[] = {bits.get(sdwa::source0), bits.get(vop::source1)};
    for (unsigned slot = 0; slot < std::min<unsigned>(details->sourceCount, 2); ++slot) {
      const sdwa::Source& fields = sdwa::sources[slot];
      setSource(slot, bits.get(fields.isScalar) ? numbers[slot] : vgpr(numbers[slot]));
      modifiers.sdwaSignExtend |= bits.get(fields.signExtend) << slot;
      modifiers.neg |= bits.get(fields.neg) << slot;
      modifiers.abs |= bits.get(fields.abs) << slot;
    }
    modifiers.sdwaSource0 = SdwaSelect(bits.get(sdwa::sources[0].select));
    if (details->sourceCount > 1)
      modifiers.sdwaSource1 = SdwaSelect(bits.get(sdwa::sources[1].select));
    if (details->format == Format::Vopc) {
      bool hasField = subtarget.has(Feature::SdwaScalar);
      setResult(0, hasField && bits.get(sdwa::hasMask) ? bits.get(sdwa::mask) : code::vcc);
      modifiers.clamp = !hasField && bits.get(sdwa::clamp);
    } else {
      setResult(0, bits.get(vop::result));
      if (!hasWholeSdwaResult(instruction.opcode)) {
        modifiers.sdwaResult = SdwaSelect(bits.get(sdwa::resultSelect));
        modifiers.sdwaUnused = SdwaUnused(bits.get(sdwa::unused));
      }
      modifiers.clamp = bits.get(sdwa::clamp);
      modifiers.omod = bits.get(sdwa::omod);
    }
    isMalformed |= std::max({modifiers.sdwaSource0, modifiers.sdwaSource1, modifiers.sdwaResult}) > SdwaSelect::Dword ||
                   modifiers.sdwaUnused > SdwaUnused::Preserved;
  }

  /// In a short encoding, the top bit of a 16-bit VGPR's number chooses its half.
  void splitHalf(Operand& operand, OperandInfo slot, uint8_t opSelBit) {
    if (slot.is16Bit() && isVgpr(operand.code) && operand.code & vop::highHalf) {
      operand.code -= vop::highHalf;
      modifiers.opSel |= opSelBit;
    }
  }

  void decodeShortVector() {
    unsigned source0 = bits.get(vop::source0);
    if (source0 == vop::sdwa) {
      decodeSdwa();
    } else {
      unsigned slot = secondFieldSlot(*details);
      unsigned source1 = bits.get(vop::source1);
      setSource(0, decodeDpp(source0, false));
      if (!details->has(Flag::Swaps))
        setSource(slot, details->sources[slot].kind == OperandKind::Scalar ? source1 : vgpr(source1));
      setResult(0, details->format == Format::Vopc ? code::vcc : bits.get(vop::result));
    }
    if (details->results[1].type == OperandType::Mask)
      setResult(1, code::vcc);
    if (subtarget.has(Feature::True16)) {
      splitHalf(instruction.results[0], details->results[0], resultOpSel);
      for (unsigned slot = 0; slot < 3; ++slot)
        splitHalf(instruction.sources[slot], details->sources[slot], 1 << slot);
    }
    addImpliedOperands();
  }

  void decodeWideOperands() {
    for (unsigned slot = 0; slot < wideFieldCount(*details); ++slot) {
      unsigned number = bits.get(vop3::sources[slot]);
      setSource(slot, slot == 0 ? decodeDpp(number, true) : number);
    }
    setResult(0, bits.get(vop3::result));
  }

  bool decodeVop3(unsigned number) {
    if (!lookUp(Format::Vop3, number)) {
      unsigned vop1Base = vop3Base(generation, Format::Vop1);
      Format format = number >= vop1Base                             ? Format::Vop1
                      : number >= vop3Base(generation, Format::Vop2) ? Format::Vop2
                                                                     : Format::Vopc;
      if (!lookUp(format, number - vop3Base(generation, format)))
        return false;
      instruction.encoding = Encoding::Vop3;
    }
    decodeWideOperands();
    modifiers.neg = bits.get(vop3::neg);
    modifiers.omod = bits.get(vop3::omod);
    bool hasCarry = details->results[1].type == OperandType::Mask;
    if (hasCarry) {
      setResult(1, bits.get(vop3::carry));
    } else {
      modifiers.abs = bits.get(vop3::abs);
      modifiers.opSel = generation >= Generation::Gfx9 ? bits.get(vop3::opSel) : 0;
    }
    modifiers.clamp = !(hasCarry && generation == Generation::Gfx7) && bits.get(vop3::clamp(generation));
    if (hasTruthTable(instruction.opcode)) {
      modifiers.extra = modifiers.neg | modifiers.abs << 3 | modifiers.omod << 6;
      modifiers.neg = modifiers.abs = modifiers.omod = 0;
    }
    addImpliedOperands();
    return hasEncoding(subtarget, instruction.opcode, instruction.encoding);
  }

  uint8_t opSelHi() const { return bits.get(vop3p::opSelHi) | bits.get(vop3p::opSelHi2) << 2; }

  bool decodeVop3p(unsigned number) {
    if (number == mfma::scalePrefix && hasOpcode(subtarget, Opcode::v_mfma_scale_f32_16x16x128_f8f6f4))
      return decodeScaledMfma();
    if (!lookUp(Format::Vop3p, number))
      return false;
    if (isMfma(subtarget, *details)) {
      decodeMfma();
      return true;
    }
    decodeWideOperands();
    modifiers.neg = bits.get(vop3::neg);
    modifiers.abs = bits.get(vop3::abs);
    modifiers.clamp = bits.get(vop3::clamp(generation));
    modifiers.opSelHi = opSelHi() & ((1 << details->sourceCount) - 1);
    if (details->isSparseMatrix())
      modifiers.extra = bits.get(vop3p::opSel);
    else
      modifiers.opSel = bits.get(vop3p::opSel);
    addImpliedOperands();
    return hasEncoding(subtarget, instruction.opcode, instruction.encoding);
  }

  void decodeMfma() {
    modifiers.extra = bits.get(mfma::broadcast) | bits.get(mfma::laneGroups) << 7;
    for (unsigned slot = 0; slot < 3; ++slot)
      setSource(slot, bits.get(vop3::sources[slot]));
    setResult(0, bits.get(vop3::result));
    for (unsigned slot = 0; slot < 2; ++slot)
      if (bits.get(mfma::factorsInAgprs) >> slot & 1)
        moveToAgprs(instruction.sources[slot]);
    if (bits.get(mfma::accumulatorInAgprs) || !subtarget.has(Feature::UnifiedRegisterFile)) {
      moveToAgprs(instruction.results[0]);
      if (!details->has(Flag::ReadsResult))
        moveToAgprs(instruction.sources[2]);
    }
  }

  bool decodeScaledMfma() {
    Bits prefix = bits;
    modifiers.opSel = bits.get(vop3p::opSel) & 3;
    modifiers.opSelHi = opSelHi() & 3;
    load(2);
    length = 4;
    Frame shape = frame(generation, Format::Vop3p);
    if (bits.get(shape.tagField) != shape.tag || !lookUp(Format::Vop3p, bits.get(shape.opcode) | Variant::scaleMark))
      return false;
    decodeMfma();
    modifiers.extra &= ~(mfma::isScaled.mask() << (mfma::isScaled.first - mfma::broadcast.first));
    setSource(3, prefix.get(vop3::sources[0]));
    setSource(4, prefix.get(vop3::sources[1]));
    return true;
  }

  void decodeHalf(const vopd::Half& fields, Encoding encoding, unsigned result) {
    instruction.encoding = encoding;
    auto matches = [&](Opcode opcode) {
      return info(opcode).dualNumber == bits.get(fields.opcode) && hasEncoding(subtarget, opcode, encoding);
    };
    if (!findOpcodeIf(matches)) {
      isMalformed = true;
      return;
    }
    setResult(0, result);
    setSource(0, bits.get(fields.source0));
    setSource(secondFieldSlot(*details), vgpr(bits.get(fields.source1)));
    addImpliedOperands();
  }

  bool decodeMemory(Format format, unsigned number) {
    const Memory& fields = memory(subtarget, format);
    if (format == Format::Flat && bits.get(fields.segment))
      format = bits.get(fields.segment) == segment(Format::Global) ? Format::Global : Format::Scratch;
    if (format == Format::Mubuf && generation == Generation::Gfx12 && number & gfx12TypedBuffer) {
      format = Format::Mtbuf;
      number -= gfx12TypedBuffer;
    }
    if (!lookUp(format, number | bits.get(fields.opcodeHigh) << 3 | (bits.get(fields.lds) ? Variant::ldsMark : 0)))
      return false;

    modifiers.cachePolicy = bits.get(fields.glc) * cache::glc | bits.get(fields.slc) * cache::slc |
                            bits.get(fields.dlc) * cache::dlc | bits.get(fields.scc) * cache::scc |
                            bits.get(fields.temporalHint) | bits.get(fields.scope) << cache::scopeShift;
    modifiers.texelFail = bits.get(fields.texelFail);
    bool isVectorAtomic = details->has(Flag::Atomic) && format != Format::Ds;
    if (!isVectorAtomic || modifiers.cachePolicy & cache::glc)
      setResult(0, bits.get(fields.result));
    if (isVectorAtomic)
      modifiers.cachePolicy &= ~cache::glc;

    if (format == Format::Smem) {
      decodeScalarMemory(fields);
      return true;
    }
    setSource(slot::data, vgpr(bits.get(fields.data)));
    if (format == Format::Ds)
      decodeDs(fields);
    else if (isBuffer(format))
      decodeBuffer(fields, format);
    else
      decodeFlat(fields, format);
    if (bits.get(fields.agprs))
      for (Operand* data :
           {&instruction.results[0], &instruction.sources[slot::data], &instruction.sources[slot::secondData]})
        moveToAgprs(*data);
    return true;
  }

  void decodeScalarMemory(const Memory& fields) {
    if (!details->sourceCount)
      return;
    setSource(slot::address, bits.get(fields.address) * 2);
    if (isPrefetch(instruction.opcode))
      modifiers.extra = bits.get(fields.result);
    unsigned offset = bits.get(fields.offset);
    bool isGfx7 = generation == Generation::Gfx7;
    if (!fields.hasOffset || bits.get(fields.hasOffset)) {
      modifiers.immediate = isGfx7 ? offset * 4 : bits.getSigned(fields.offset);
    } else if (isGfx7 && offset == code::literal) {
      modifiers.immediate = wordAt(length++) * 4;
    } else if (!bits.get(fields.hasScalarOffset)) {
      setSource(slot::smemOffset, offset % code::zero);
    }
    unsigned scalarOffset = bits.get(fields.scalarOffset);
    if (fields.hasOffset ? bits.get(fields.hasScalarOffset) : fromHardware(generation, scalarOffset) != code::null)
      setSource(slot::smemOffset, scalarOffset);
  }

  void decodeDs(const Memory& fields) {
    modifiers.immediate = bits.get(fields.offset);
    modifiers.gds = bits.get(fields.gds);
    setSource(slot::address, vgpr(bits.get(fields.address)));
    setSource(slot::secondData, vgpr(bits.get(fields.secondData)));
    if (swapsDataFields(subtarget, instruction.opcode))
      std::swap(instruction.sources[slot::data], instruction.sources[slot::secondData]);
  }

  void decodeBuffer(const Memory& fields, Format format) {
    if (!details->sourceCount)
      return;
    modifiers.immediate = bits.get(fields.offset);
    modifiers.offen = bits.get(fields.offen);
    modifiers.idxen = bits.get(fields.idxen);
    modifiers.addr64 = bits.get(fields.addr64);
    if (format == Format::Mtbuf)
      modifiers.extra = bits.get(fields.bufferFormat);
    if (expectedSourceDwords(subtarget, instruction, slot::address))
      setSource(slot::address, vgpr(bits.get(fields.address)));
    setSource(slot::resource, bits.get(fields.resource) * 4);
    setSource(slot::bufferOffset, bits.get(fields.scalarOffset));
  }

  void decodeFlat(const Memory& fields, Format format) {
    modifiers.immediate = bits.getSigned(fields.offset);
    unsigned scalarAddress = bits.get(fields.scalarAddress);
    bool hasScalarAddress = scalarAddress != noScalarAddress && fromHardware(generation, scalarAddress) != code::null;
    if (hasScalarAddress)
      setSource(slot::scalarAddress, scalarAddress);
    bool hasAddress = true;
    if (format == Format::Scratch && fields.hasAddress)
      hasAddress = bits.get(fields.hasAddress);
    else if (format == Format::Scratch)
      hasAddress = scalarAddress == (generation == Generation::Gfx9 ? noScalarAddress : code::null);
    if (hasAddress)
      setSource(slot::address, vgpr(bits.get(fields.address)));
  }
};

} // namespace

std::optional<Decoded> decode(const Subtarget& subtarget, std::span<const uint32_t> words) {
  std::optional<Decoded> decoded = Decoder(subtarget, words).run();
  return decoded ? decoded : decodeGraphics(subtarget, words);
}

} // namespace swell::target
