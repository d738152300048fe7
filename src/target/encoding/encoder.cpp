// Puts the parts of a valid instruction into the fields that layouts.h gives.

#include "target/encoding/encoding.h"

#include "support/error.h"
#include "target/encoding/graphics_formats.h"
#include "target/encoding/layouts.h"
#include "target/isa/forms.h"
#include "target/isa/table.h"

namespace swell::target {
namespace {

using namespace layout;

/// gfx7's SMRD holds an offset of up to 255 dwords, and takes a larger one as a literal.
bool hasLiteralOffset(const Subtarget& subtarget, const Instruction& instruction) {
  return subtarget.generation == Generation::Gfx7 && info(instruction.opcode).format == Format::Smem &&
         instruction.modifiers.immediate / 4 > 255;
}

const Operand* literalOf(const Instruction& instruction) {
  for (const Operand& source : instruction.sources)
    if (isLiteral(source.code))
      return &source;
  return nullptr;
}

/// How many words follow the instruction proper.
unsigned literalWords(const Instruction& instruction) {
  const Operand* literal = literalOf(instruction);
  return !literal ? 0 : literal->code == code::wideLiteral ? 2 : 1;
}

class Encoder {
public:
  Encoder(const Subtarget& subtarget, const Instruction& instruction)
      : subtarget(subtarget), generation(subtarget.generation), instruction(instruction),
        modifiers(instruction.modifiers), details(info(instruction.opcode)),
        variant(variantOf(subtarget, instruction.opcode)) {}

  void run(std::vector<uint32_t>& words) {
    if (variant.format == Format::None)
      internalError(subtarget.processor->name, " has no ", nameOf(instruction.opcode));
    if (isGraphics(variant.format))
      return encodeGraphics(subtarget, instruction, words);
    if (variant.markedNumber & Variant::scaleMark)
      appendScalePrefix(words);
    Format format = encodedFormat(variant.format, instruction.encoding);
    unsigned number = variant.number() + (format == Format::Vop3 ? vop3Base(generation, variant.format) : 0);
    if (format == Format::Mtbuf && generation == Generation::Gfx12)
      number += gfx12TypedBuffer;
    unsigned length = putFrame(format, number);

    if (isMemory(format))
      putMemory(format);
    else if (isShortVector(format))
      putShortVector();
    else if (format == Format::Vop3)
      putVop3();
    else if (format == Format::Vop3p)
      putVop3p();
    else
      putScalar(format);

    length += instruction.encoding == Encoding::Sdwa;
    std::copy_n(bits.words.begin(), length, std::back_inserter(words));
    if (isDpp16(instruction.encoding) || isDpp8(instruction.encoding))
      words.push_back(dppControls());
    if (const Operand* literal = literalOf(instruction)) {
      words.push_back(literal->literal);
      if (literal->code == code::wideLiteral)
        words.push_back(modifiers.immediate);
    }
    if (hasLiteralOffset(subtarget, instruction))
      words.push_back(modifiers.immediate / 4);
  }

  void putHalf(Bits& pair, const vopd::Half& fields, unsigned resultShift) const {
    pair.put(fields.opcode, details.dualNumber);
    pair.put(fields.source0, source(0));
    pair.put(fields.source1, source(secondFieldSlot(details)));
    pair.put(fields.result, result(0) >> resultShift);
  }

private:
  const Subtarget& subtarget;
  Generation generation;
  const Instruction& instruction;
  const Modifiers& modifiers;
  const OpcodeInfo& details;
  const Variant& variant;
  Bits bits;

  /// An 8-bit field cuts off the bit that tells a VGPR from a scalar.
  unsigned number(Operand operand) const { return operand.isPresent() ? toHardware(generation, operand.code) : 0; }
  unsigned source(unsigned slot) const { return number(instruction.sources[slot]); }
  unsigned result(unsigned slot) const { return number(instruction.results[slot]); }
  unsigned null() const { return toHardware(generation, code::null); }

  unsigned putFrame(Format format, unsigned opcodeNumber) {
    Frame shape = frame(generation, format);
    bits.put(shape.tagField, shape.tag);
    bits.put(shape.opcode, opcodeNumber);
    return shape.words;
  }

  void putScalar(Format format) {
    if (format == Format::Sopp || format == Format::Sopk) {
      bits.put(scalar::immediate, modifiers.immediate);
      bool namesSource = details.sources[0].kind == OperandKind::Scalar;
      bits.put(scalar::result, namesSource ? source(0) : result(0));
      return;
    }
    bits.put(scalar::result, result(0));
    bits.put(scalar::sources[0], isMessageReturn(instruction.opcode) ? modifiers.immediate : source(0));
    bool hasMode = instruction.opcode == Opcode::s_set_gpr_idx_on;
    bits.put(scalar::sources[1], hasMode ? modifiers.immediate : source(secondFieldSlot(details)));
  }

  /// The slot whose register goes in the first source field.
  unsigned firstSlot() const { return details.has(Flag::Swaps) ? 1 : 0; }

  /// A source's number in a short encoding, which includes the choice of half.
  unsigned shortSource(unsigned slot) const {
    bool isShort = isShortVector(encodedFormat(variant.format, instruction.encoding));
    return source(slot) | (isShort && modifiers.opSel >> slot & 1 ? vop::highHalf : 0);
  }

  /// Source 0, or the value that announces the word that holds it.
  unsigned leadingSource() const {
    if (instruction.encoding == Encoding::Sdwa)
      return vop::sdwa;
    if (isDpp8(instruction.encoding))
      return modifiers.fetchInactive ? vop::dpp8FetchInactive : vop::dpp8;
    return isDpp16(instruction.encoding) ? vop::dpp16 : shortSource(firstSlot());
  }

  uint32_t dppControls() const {
    Bits word;
    word.put(dppWord::source0, shortSource(0));
    if (isDpp8(instruction.encoding)) {
      word.put(dppWord::laneSelects, modifiers.immediate);
      return word.words[0];
    }
    word.put(dppWord::control, modifiers.immediate);
    word.put(dppWord::fetchInactive, modifiers.fetchInactive);
    word.put(dppWord::boundControl, modifiers.boundControl);
    word.put(dppWord::bankMask, modifiers.bankMask);
    word.put(dppWord::rowMask, modifiers.rowMask);
    for (unsigned slot = 0; slot < 2 && instruction.encoding == Encoding::Dpp16; ++slot) {
      word.put(dppWord::neg[slot], modifiers.neg >> slot);
      word.put(dppWord::abs[slot], modifiers.abs >> slot);
    }
    return word.words[0];
  }

  void putShortVector() {
    bits.put(vop::source0, leadingSource());
    if (variant.format != Format::Vop1)
      bits.put(vop::source1, shortSource(secondFieldSlot(details)));
    if (variant.format != Format::Vopc)
      bits.put(vop::result, result(0) | (modifiers.opSel & resultOpSel ? vop::highHalf : 0));
    if (instruction.encoding == Encoding::Sdwa)
      putSdwa();
  }

  void putSdwa() {
    bits.put(sdwa::source0, source(0));
    for (unsigned slot = 0; slot < 2 && slot < details.sourceCount; ++slot) {
      const sdwa::Source& fields = sdwa::sources[slot];
      bits.put(fields.select, unsigned(slot ? modifiers.sdwaSource1 : modifiers.sdwaSource0));
      bits.put(fields.signExtend, modifiers.sdwaSignExtend >> slot);
      bits.put(fields.neg, modifiers.neg >> slot);
      bits.put(fields.abs, modifiers.abs >> slot);
      bits.put(fields.isScalar, !isVgpr(instruction.sources[slot].code));
    }
    bits.put(sdwa::clamp, modifiers.clamp);
    if (variant.format != Format::Vopc) {
      bits.put(sdwa::resultSelect, unsigned(modifiers.sdwaResult));
      bits.put(sdwa::unused, unsigned(modifiers.sdwaUnused));
      bits.put(sdwa::omod, modifiers.omod);
    } else if (instruction.results[0].isPresent() && instruction.results[0].code != code::vcc) {
      bits.put(sdwa::hasMask, 1);
      bits.put(sdwa::mask, result(0));
    }
  }

  void putWideOperands() {
    bits.put(vop3::result, writesExecOnly(subtarget, details) ? code::exec : result(0));
    for (unsigned slot = 0; slot < wideFieldCount(details); ++slot)
      bits.put(vop3::sources[slot], slot == 0 ? leadingSource() : source(slot));
    bits.put(vop3::neg, modifiers.neg);
    bits.put(vop3::abs, modifiers.abs);
    bits.put(vop3::clamp(generation), modifiers.clamp);
  }

  void putVop3() {
    putWideOperands();
    bits.put(vop3::omod, modifiers.omod);
    bits.put(vop3::opSel, modifiers.opSel & (details.has(Flag::Accumulates) ? ~4 : ~0));
    if (details.results[1].type == OperandType::Mask)
      bits.put(vop3::carry, result(1));
    if (hasTruthTable(instruction.opcode)) {
      bits.put(vop3::neg, modifiers.extra);
      bits.put(vop3::abs, modifiers.extra >> 3);
      bits.put(vop3::omod, modifiers.extra >> 6);
    }
  }

  void putOpSelHi(unsigned mask) {
    bits.put(vop3p::opSelHi, mask);
    bits.put(vop3p::opSelHi2, mask >> 2);
  }

  void putVop3p() {
    putWideOperands();
    if (isMfma(subtarget, details))
      return putMfma();
    bits.put(vop3p::opSel, modifiers.opSel | modifiers.extra);
    unsigned unusedSources = ~0u << (hasOpSelHi(subtarget, instruction.opcode) ? details.sourceCount : 0);
    putOpSelHi(modifiers.opSelHi | unusedSources);
  }

  void putMfma() {
    bits.put(mfma::broadcast, modifiers.extra);
    bits.put(mfma::laneGroups, modifiers.extra >> 7);
    bits.put(mfma::isScaled, isScaledMfma(details));
    bits.put(mfma::factorsInAgprs, isAgpr(instruction.sources[0].code) | isAgpr(instruction.sources[1].code) << 1);
    if (subtarget.has(Feature::UnifiedRegisterFile))
      bits.put(mfma::accumulatorInAgprs, isAgpr(instruction.results[0].code));
  }

  void appendScalePrefix(std::vector<uint32_t>& words) {
    unsigned length = putFrame(Format::Vop3p, mfma::scalePrefix);
    bits.put(vop3::sources[0], source(3));
    bits.put(vop3::sources[1], source(4));
    bits.put(vop3p::opSel, modifiers.opSel);
    putOpSelHi(modifiers.opSelHi & 3);
    std::copy_n(bits.words.begin(), length, std::back_inserter(words));
    bits = {};
  }

  void putMemory(Format format) {
    const Memory& fields = memory(subtarget, format);
    uint8_t policy = encodedCachePolicy(instruction);
    bits.put(fields.glc, bool(policy & cache::glc));
    bits.put(fields.slc, bool(policy & cache::slc));
    bits.put(fields.dlc, bool(policy & cache::dlc));
    bits.put(fields.scc, bool(policy & cache::scc));
    bits.put(fields.temporalHint, policy);
    bits.put(fields.scope, policy >> cache::scopeShift);
    bits.put(fields.result, result(0));
    if (format == Format::Smem)
      return putScalarMemory(fields);

    bool swaps = swapsDataFields(subtarget, instruction.opcode);
    bits.put(fields.address, source(slot::address));
    bits.put(fields.data, source(swaps ? slot::secondData : slot::data));
    bits.put(fields.secondData, source(swaps ? slot::data : slot::secondData));
    bits.put(fields.offset, modifiers.immediate);
    bits.put(fields.gds, modifiers.gds || details.has(Flag::AlwaysGds));
    bits.put(fields.lds, bool(variant.markedNumber & Variant::ldsMark));
    bits.put(fields.agprs, isAgpr(instruction.results[0].code) || isAgpr(instruction.sources[slot::data].code));
    if (isBuffer(format))
      putBuffer(fields, format);
    else if (format != Format::Ds)
      putFlat(fields, format);
  }

  void putScalarMemory(const Memory& fields) {
    if (!details.sourceCount)
      return;
    bits.put(fields.address, source(slot::address) / 2);
    bits.put(fields.result, modifiers.extra);
    bool hasRegister = instruction.sources[slot::smemOffset].isPresent();
    if (!fields.hasOffset) {
      bits.put(fields.offset, modifiers.immediate);
      bits.put(fields.scalarOffset, hasRegister ? source(slot::smemOffset) : null());
    } else if (hasRegister && modifiers.immediate == 0) {
      bits.put(fields.offset, source(slot::smemOffset));
    } else if (hasLiteralOffset(subtarget, instruction)) {
      bits.put(fields.offset, code::literal);
    } else {
      bits.put(fields.hasOffset, 1);
      bits.put(fields.offset, generation == Generation::Gfx7 ? modifiers.immediate / 4 : modifiers.immediate);
      bits.put(fields.hasScalarOffset, hasRegister);
      bits.put(fields.scalarOffset, source(slot::smemOffset));
    }
  }

  void putBuffer(const Memory& fields, Format format) {
    bits.put(fields.resource, source(slot::resource) / 4);
    bits.put(fields.scalarOffset, source(slot::bufferOffset));
    bits.put(fields.offen, modifiers.offen);
    bits.put(fields.idxen, modifiers.idxen);
    bits.put(fields.addr64, modifiers.addr64);
    bits.put(fields.texelFail, modifiers.texelFail);
    bits.put(fields.bufferFormat, format == Format::Mtbuf ? modifiers.extra : 1);
    bits.put(fields.opcodeHigh, variant.number() >> 3);
  }

  /// What the scalar address field holds when there is none.
  unsigned absentScalarAddress(Format format) const {
    if (generation == Generation::Gfx9)
      return format == Format::Flat ? 0 : noScalarAddress;
    bool hasNoAddress = format == Format::Scratch && !instruction.sources[slot::address].isPresent();
    return generation == Generation::Gfx10 && hasNoAddress ? noScalarAddress : null();
  }

  void putFlat(const Memory& fields, Format format) {
    bits.put(fields.segment, segment(format));
    bool hasScalarAddress = instruction.sources[slot::scalarAddress].isPresent();
    bits.put(fields.scalarAddress, hasScalarAddress ? source(slot::scalarAddress) : absentScalarAddress(format));
    if (format == Format::Scratch)
      bits.put(fields.hasAddress, instruction.sources[slot::address].isPresent());
  }
};

} // namespace

unsigned encodedSize(const Subtarget& subtarget, const Instruction& instruction) {
  if (isGraphics(info(instruction.opcode).format))
    return 4 * graphicsWords(subtarget, instruction);
  Encoding encoding = instruction.encoding;
  unsigned words = frame(subtarget.generation, encodedFormat(formatOf(subtarget, instruction.opcode), encoding)).words;
  words += encoding == Encoding::Sdwa || isDpp16(encoding) || isDpp8(encoding);
  words += literalWords(instruction) + hasLiteralOffset(subtarget, instruction);
  words += isScaledMfma(info(instruction.opcode)) ? 2 : 0;
  return words * 4;
}

size_t codeSize(const Subtarget& subtarget, std::span<const Instruction> code) {
  size_t bytes = 0;
  for (size_t index = 0; index < code.size(); ++index) {
    bytes += encodedSize(subtarget, code[index]);
    if (code[index].encoding == Encoding::DualY && literalOf(code[index]) && literalOf(code[index - 1]))
      bytes -= 4;
  }
  return bytes;
}

void encode(const Subtarget& subtarget, const Instruction& instruction, std::vector<uint32_t>& words) {
  if (isDual(instruction.encoding))
    internalError("half of a VOPD pair stands alone");
  Encoder(subtarget, instruction).run(words);
}

void encodePair(const Subtarget& subtarget, const Instruction& x, const Instruction& y, std::vector<uint32_t>& words) {
  Bits pair;
  pair.put(vopd::tagField, vopd::tag);
  Encoder(subtarget, x).putHalf(pair, vopd::x, 0);
  Encoder(subtarget, y).putHalf(pair, vopd::y, 1);
  words.insert(words.end(), {pair.words[0], pair.words[1]});
  if (const Operand* literal = literalOf(x) ? literalOf(x) : literalOf(y))
    words.push_back(literal->literal);
}

void encode(const Subtarget& subtarget, std::span<const Instruction> code, std::vector<uint32_t>& words) {
  for (size_t index = 0; index < code.size(); ++index) {
    if (code[index].encoding == Encoding::DualX && index + 1 < code.size()) {
      encodePair(subtarget, code[index], code[index + 1], words);
      ++index;
    } else {
      encode(subtarget, code[index], words);
    }
  }
}

} // namespace swell::target
