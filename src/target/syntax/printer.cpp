// Prints an instruction so that llvm-mc, and our parser, read back the same encoding.

#include "target/syntax/printer.h"

#include "support/text.h"
#include "target/isa/constants.h"
#include "target/isa/forms.h"
#include "target/isa/table.h"
#include "target/syntax/graphics.h"
#include "target/syntax/syntax.h"

#include <algorithm>
#include <iterator>

namespace swell::target {
namespace {

using syntax::Place;

void printRange(std::string& text, std::string_view bank, unsigned first, unsigned count) {
  if (count <= 1)
    append(text, bank, first);
  else
    append(text, bank, '[', first, ':', first + count - 1, ']');
}

class Printer {
public:
  Printer(std::string& text, const Subtarget& subtarget, const Instruction& instruction, std::string_view expression)
      : text(text), subtarget(subtarget), instruction(instruction), modifiers(instruction.modifiers),
        opcode(instruction.opcode), details(info(opcode)), expression(expression) {}

  void run() {
    printMnemonic();
    std::string_view separator = " ";
    for (Place place : syntax::places(subtarget, opcode, instruction.results[0].isPresent())) {
      if (isDual(instruction.encoding) && place.kind == Place::Source &&
          details.sources[place.slot].type == OperandType::Mask)
        continue;
      text += separator;
      separator = place.kind == Place::ExportTarget ? " " : ", ";
      printPlace(place);
    }
    if (isGraphics(details.format))
      syntax::printLeadingControls(text, subtarget, instruction);
    if (isMemory(details.format))
      printMemoryModifiers();
    else if (isMfma(subtarget, details))
      printMfmaModifiers();
    else if (details.has(Flag::Valu))
      printVectorModifiers();
    if (isGraphics(details.format))
      syntax::printTrailingControls(text, subtarget, instruction);
  }

private:
  std::string& text;
  const Subtarget& subtarget;
  const Instruction& instruction;
  const Modifiers& modifiers;
  Opcode opcode;
  const OpcodeInfo& details;
  std::string_view expression;
  uint8_t spelledHalves = 0; ///< the `opSel` bits that the operands have shown

  void flag(bool isSet, std::string_view name) {
    if (isSet)
      append(text, ' ', name);
  }

  void field(std::string_view name, int64_t value) {
    if (value)
      append(text, ' ', name, ':', value);
  }

  void list(std::string_view name, unsigned bits, unsigned count, unsigned bitsEach = 1) {
    append(text, ' ', name, ":[");
    for (unsigned index = 0; index < count; ++index)
      append(text, bits >> index * bitsEach & ((1 << bitsEach) - 1), index + 1 < count ? ',' : ']');
  }

  void signedHex(int64_t value) { append(text, value < 0 ? "-" : "", Hex{uint64_t(value < 0 ? -value : value)}); }

  void printMnemonic() {
    std::string_view name = mnemonic(subtarget, opcode);
    Encoding encoding = instruction.encoding;
    if (isDual(encoding))
      return append(text, encoding == Encoding::DualY ? " :: " : "", "v_dual", name.substr(1));
    text += name;
    if (encoding == Encoding::Native)
      text += details.resultCount && hasEncoding(subtarget, opcode, Encoding::Vop3) ? "_e32" : "";
    else if (encoding == Encoding::Vop3)
      text += "_e64";
    else if (encoding == Encoding::Sdwa)
      text += "_sdwa";
    else
      text += encoding == Encoding::Dpp16 || encoding == Encoding::Dpp8 ? "_dpp" : "_e64_dpp";
  }

  void printPlace(Place place) {
    switch (place.kind) {
    case Place::Result:
      return printValue(instruction.results[place.slot], place, place.slot ? 1 : resultOpSel);
    case Place::Source:
      return isMemory(details.format) || details.format == Format::Exp ? printMemorySource(place.slot)
                                                                       : printSource(place);
    case Place::Immediate:
      return printImmediate();
    case Place::Extra:
      return append(text, modifiers.extra);
    default:
      return syntax::printGraphicsPlace(text, subtarget, instruction, place);
    }
  }

  void printValue(Operand operand, Place place, uint8_t opSelBit) {
    if (operand.code == code::literal && !expression.empty())
      return append(text, expression);
    if (operand.code == code::wideLiteral)
      return append(text, "lit64(", Hex{uint64_t(uint32_t(modifiers.immediate)) << 32 | operand.literal}, ')');
    printOperand(text, operand);
    if (isVgpr(operand.code) && syntax::isSpelledAsHalf(subtarget, opcode, place)) {
      text += modifiers.opSel & opSelBit ? ".h" : ".l";
      spelledHalves |= opSelBit;
    }
  }

  void printSource(Place place) {
    Operand operand = instruction.sources[place.slot];
    bool isInline = details.format != Format::Vop3p || details.has(Flag::Mix);
    bool neg = isInline && modifiers.neg >> place.slot & 1;
    bool abs = isInline && modifiers.abs >> place.slot & 1;
    bool extends = modifiers.sdwaSignExtend >> place.slot & 1;
    // A minus before a constant would be read as part of it.
    bool isCall = extends || (neg && !abs && isConstant(operand));
    text += extends ? "sext(" : isCall ? "neg(" : neg ? "-" : "";
    text += abs ? "|" : "";
    printValue(operand, place, 1 << place.slot);
    text += abs ? "|" : "";
    text += isCall ? ")" : "";
  }

  void printMemorySource(unsigned slot) {
    Operand operand = instruction.sources[slot];
    if (slot == slot::address && instruction.laterAddressCount)
      syntax::printAddressList(text, subtarget, instruction);
    else if (operand.isPresent())
      printOperand(text, operand);
    else if (isPrefetch(opcode))
      text += "null";
    else if (details.format == Format::Smem)
      signedHex(subtarget.generation == Generation::Gfx7 ? modifiers.immediate / 4 : modifiers.immediate);
    else
      text += "off";
  }

  void printImmediate() {
    uint16_t bits = modifiers.immediate;
    if (details.has(Flag::Branch))
      return expression.empty() ? append(text, int16_t(bits)) : append(text, expression);
    switch (opcode) {
    case Opcode::s_waitcnt:
      return printWaitCounts(bits);
    case Opcode::s_delay_alu:
      return printDelay(bits);
    case Opcode::s_getreg_b32:
    case Opcode::s_setreg_b32:
    case Opcode::s_setreg_imm32_b32:
      return printHardwareField(HardwareField::unpack(bits));
    case Opcode::s_prefetch_data:
    case Opcode::s_buffer_prefetch_data:
      return signedHex(modifiers.immediate);
    case Opcode::s_sendmsg:
      if (subtarget.generation >= Generation::Gfx11 && bits == deallocateVgprsMessage)
        return append(text, "sendmsg(MSG_DEALLOC_VGPRS)");
      break;
    default:
      break;
    }
    bool isCount =
        details.format == Format::Sopp && bits <= 64 && (!details.has(Flag::Wait) || opcode == Opcode::s_nop);
    isCount ? append(text, bits) : append(text, Hex{bits});
  }

  void printWaitCounts(uint16_t bits) {
    WaitCounts counts = unpackWaitCounts(subtarget.generation, bits);
    WaitCounts limits = waitCountLimits(subtarget.generation);
    if (counts == limits || packWaitCounts(subtarget.generation, counts) != bits)
      return append(text, Hex{bits});
    if (counts.vm != limits.vm)
      append(text, "vmcnt(", counts.vm, ") ");
    if (counts.exp != limits.exp)
      append(text, "expcnt(", counts.exp, ") ");
    if (counts.lgkm != limits.lgkm)
      append(text, "lgkmcnt(", counts.lgkm, ") ");
    text.pop_back();
  }

  void printDelay(uint16_t bits) {
    unsigned first = bits & 15;
    unsigned skip = bits >> 4 & 7;
    unsigned second = bits >> 7;
    if (std::max(first, second) >= std::size(syntax::delayDependencies) || skip >= std::size(syntax::delaySkips))
      return append(text, Hex{bits});
    append(text, "instid0(", syntax::delayDependencies[first], ')');
    if (skip)
      append(text, " | instskip(", syntax::delaySkips[skip], ')');
    if (second)
      append(text, " | instid1(", syntax::delayDependencies[second], ')');
  }

  void printHardwareField(HardwareField field) {
    text += "hwreg(";
    field.id == HardwareField::mode ? append(text, "HW_REG_MODE") : append(text, field.id);
    if (field.offset != 0 || field.width != 32)
      append(text, ", ", field.offset, ", ", field.width);
    text += ')';
  }

  void printMemoryModifiers() {
    if (details.format == Format::Mtbuf)
      append(text, " format:", modifiers.extra);
    flag(modifiers.idxen, "idxen");
    flag(modifiers.offen, "offen");
    flag(modifiers.addr64, "addr64");
    if (details.has(Flag::TwoAddress)) {
      field("offset0", modifiers.immediate & 0xff);
      field("offset1", modifiers.immediate >> 8);
    } else if (details.format != Format::Smem) {
      field("offset", modifiers.immediate);
    } else if (instruction.sources[slot::smemOffset].isPresent() && modifiers.immediate && !isPrefetch(opcode)) {
      text += " offset:";
      signedHex(modifiers.immediate);
    }
    printCachePolicy(encodedCachePolicy(instruction));
    flag(modifiers.texelFail && !isImage(details.format), "tfe");
    flag(modifiers.gds || details.has(Flag::AlwaysGds), "gds");
    flag(variantOf(subtarget, opcode).markedNumber & Variant::ldsMark, "lds");
  }

  void printCachePolicy(uint8_t policy) {
    if (subtarget.generation == Generation::Gfx12) {
      if (policy & cache::temporalHintMask)
        append(text, " th:", syntax::temporalHintName(details, policy));
      if (unsigned scope = policy >> cache::scopeShift & 3)
        append(text, " scope:", syntax::scopes[scope]);
      return;
    }
    bool isRenamed = subtarget.has(Feature::CacheScopeBits) && details.format != Format::Smem;
    flag(policy & cache::glc, isRenamed ? "sc0" : "glc");
    flag(policy & cache::slc, isRenamed ? "nt" : "slc");
    flag(policy & cache::dlc, "dlc");
    flag(policy & cache::scc, isRenamed ? "sc1" : "scc");
  }

  void printMfmaModifiers() {
    if (isScaledMfma(details)) {
      if (modifiers.opSel)
        list("op_sel", modifiers.opSel, 3);
      list("op_sel_hi", modifiers.opSelHi & 3, 3);
    }
    field("cbsz", modifiers.extra & 7);
    field("abid", modifiers.extra >> 3 & 15);
    unsigned laneGroups = modifiers.extra >> 7;
    if (laneGroups && subtarget.has(Feature::MfmaNegation) && details.matrix.a == MatrixElement::F64)
      list("neg", laneGroups, 3);
    else
      field("blgp", laneGroups);
  }

  void printOpSel() {
    if (hasByteSelect(subtarget, opcode))
      return field("byte_sel", byteSelectOf(opcode, modifiers.opSel));
    if (details.has(Flag::Swaps) && details.has(Flag::CrossLane)) {
      field("bound_ctrl", modifiers.opSel >> 1 & 1);
      return field("fi", modifiers.opSel & 1);
    }
    uint8_t implied = details.has(Flag::Accumulates) ? 4 : 0;
    if (!(modifiers.opSel & ~spelledHalves & ~implied))
      return;
    unsigned bits = 0;
    unsigned count = 0;
    for (uint8_t bit : opSelEntries(opcode))
      if (bit)
        bits |= bool(modifiers.opSel & bit) << count++;
    list("op_sel", bits, count);
  }

  void printPackedModifiers() {
    unsigned count = details.sourceCount;
    unsigned all = (1 << count) - 1;
    if (hasOpSelHi(subtarget, opcode) && (modifiers.opSelHi & all) != (details.has(Flag::Mix) ? 0 : all))
      list("op_sel_hi", modifiers.opSelHi, count);
    field("index_key", modifiers.extra);
    if (modifiers.neg && !details.has(Flag::Mix))
      list("neg_lo", modifiers.neg, count);
    if (modifiers.abs && !details.has(Flag::Mix))
      list("neg_hi", modifiers.abs, count);
  }

  void printVectorModifiers() {
    if (hasTruthTable(opcode) && modifiers.extra)
      append(text, " bitop3:", Hex{modifiers.extra});
    printOpSel();
    if (details.format == Format::Vop3p)
      printPackedModifiers();
    flag(modifiers.clamp, "clamp");
    static constexpr std::string_view outputModifiers[] = {"", " mul:2", " mul:4", " div:2"};
    text += outputModifiers[modifiers.omod];
    if (instruction.encoding == Encoding::Sdwa)
      printSdwa();
    if (isDpp16(instruction.encoding))
      printDpp16();
    if (isDpp8(instruction.encoding))
      list("dpp8", modifiers.immediate, 8, 3);
    field("fi", modifiers.fetchInactive);
  }

  void printSdwa() {
    if (details.format != Format::Vopc && !hasWholeSdwaResult(opcode))
      append(text, " dst_sel:", syntax::sdwaSelects[unsigned(modifiers.sdwaResult)],
             " dst_unused:", syntax::sdwaUnusedModes[unsigned(modifiers.sdwaUnused)]);
    append(text, " src0_sel:", syntax::sdwaSelects[unsigned(modifiers.sdwaSource0)]);
    if (details.sourceCount > 1)
      append(text, " src1_sel:", syntax::sdwaSelects[unsigned(modifiers.sdwaSource1)]);
  }

  void printDpp16() {
    int control = modifiers.immediate;
    if (control < dpp::rowShiftLeft)
      list("quad_perm", control, 4, 2);
    std::string_view otherSpelling = subtarget.has(Feature::DppRowShare) ? "row_newbcast" : "row_share";
    for (const syntax::DppControl& family : syntax::dppControls) {
      if (control < family.first || control >= family.first + family.count || family.name == otherSpelling)
        continue;
      append(text, ' ', family.name);
      if (family.amount >= 0)
        append(text, ':', family.amount + control - family.first);
    }
    append(text, " row_mask:", Hex{modifiers.rowMask}, " bank_mask:", Hex{modifiers.bankMask});
    field("bound_ctrl", modifiers.boundControl);
  }
};

} // namespace

void printOperand(std::string& text, Operand operand) {
  static constexpr std::string_view floats[] = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                                "-2.0", "4.0",  "-4.0", "0.15915494"};
  OperandCode code = operand.code;
  if (isVgpr(code))
    return printRange(text, "v", code - code::firstVgpr, operand.dwords);
  if (isAgpr(code))
    return printRange(text, "a", code - code::firstAgpr, operand.dwords);
  if (code < code::vcc)
    return printRange(text, "s", code, operand.dwords);
  if (code >= code::firstTrapTemporary && code < code::m0)
    return printRange(text, "ttmp", code - code::firstTrapTemporary, operand.dwords);
  if (code == code::literal)
    return append(text, Hex{operand.literal});
  if (code == code::lastInlineFloat && operand.dwords == 2)
    return append(text, "0.15915494309189532");
  if (isInlineConstant(code) && code >= code::firstInlineFloat)
    return append(text, floats[code - code::firstInlineFloat]);
  if (isInlineConstant(code))
    return append(text, int64_t(constantValue(OperandType::I64, operand)));
  for (const syntax::NamedRegister& named : syntax::namedRegisters)
    if (named.code == code && (named.dwords == 0 || named.dwords == operand.dwords))
      return append(text, named.name);
  operand.isPresent() ? append(text, "<operand ", code, '>') : append(text, "<none>");
}

void print(std::string& text, const Subtarget& subtarget, const Instruction& instruction, std::string_view expression) {
  Printer(text, subtarget, instruction, expression).run();
}

std::string toString(const Subtarget& subtarget, const Instruction& instruction) {
  std::string text;
  print(text, subtarget, instruction);
  return text;
}

} // namespace swell::target
