// Parses statements and operands of llvm-mc's syntax, for inline assembly. It has no directives and no macros.

#include "target/syntax/parser.h"

#include "target/isa/constants.h"
#include "target/isa/forms.h"
#include "target/isa/graphics.h"
#include "target/isa/operand_rules.h"
#include "target/isa/table.h"
#include "target/syntax/graphics.h"
#include "target/syntax/parse_fields.h"
#include "target/syntax/syntax.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

#include <utility>

namespace swell::target {
namespace {

using llvm::StringRef;
using syntax::Place;

struct RegisterFile {
  std::string_view prefix;
  OperandCode first;
  unsigned size;
};

constexpr RegisterFile registerFiles[] = {{"v", code::firstVgpr, maxVgprs},
                                          {"s", code::firstSgpr, code::vcc},
                                          {"acc", code::firstAgpr, maxAgprs},
                                          {"a", code::firstAgpr, maxAgprs},
                                          {"ttmp", code::firstTrapTemporary, 16}};

Operand registerRange(const RegisterFile& file, uint64_t first, uint64_t last) {
  if (first > last || last >= file.size || last - first >= 32)
    return {};
  return Operand::registers(file.first + first, last - first + 1);
}

/// The opcode that a mnemonic means here, or that another generation spells so, as llvm-mc allows.
Opcode findMnemonic(const Subtarget& subtarget, std::string_view name, bool writesLds) {
  auto matches = [&](InstructionSet set, Opcode opcode) {
    const Variant& variant = variantOf(set, opcode);
    bool needsLdsWord = variant.markedNumber & Variant::ldsMark;
    return variant.format != Format::None && needsLdsWord == writesLds && name == namePool + variant.mnemonic &&
           hasOpcode(subtarget, opcode);
  };
  auto search = [&](InstructionSet set) {
    for (unsigned index = 1; index < opcodeCount; ++index)
      if (matches(set, Opcode(index)))
        return Opcode(index);
    return Opcode::invalid;
  };
  InstructionSet own = subtarget.processor->instructionSet;
  if (std::optional<Opcode> named = findOpcode(name); named && matches(own, *named))
    return *named;
  Opcode found = search(own);
  for (int set = static_cast<int>(InstructionSet::Gfx1200); found == Opcode::invalid && set >= 0; --set)
    found = search(InstructionSet(set));
  return found;
}

uint64_t bitsOfReal(double value, OperandType type) {
  using enum OperandType;
  llvm::APFloat real(value);
  bool losesPrecision = false;
  if (type == F16 || type == V2F16 || type == I16)
    real.convert(llvm::APFloat::IEEEhalf(), llvm::APFloat::rmNearestTiesToEven, &losesPrecision);
  else if (type == BF16 || type == V2BF16)
    real.convert(llvm::APFloat::BFloat(), llvm::APFloat::rmNearestTiesToEven, &losesPrecision);
  else if (type != F64 && type != I64)
    real.convert(llvm::APFloat::IEEEsingle(), llvm::APFloat::rmNearestTiesToEven, &losesPrecision);
  return real.bitcastToAPInt().getZExtValue();
}

class InstructionParser {
public:
  InstructionParser(const Subtarget& subtarget, std::string_view line, std::span<const Operand> placeholders)
      : subtarget(subtarget), scanner(line), placeholders(placeholders) {}

  Statement run() {
    parseMnemonic();
    bool isFirst = true;
    for (Place place : syntax::places(subtarget, instruction.opcode, returns)) {
      bool isMask = place.kind == Place::Source && details->sources[place.slot].type == OperandType::Mask;
      if (isMask && scanner.atEnd())
        continue;
      if (!std::exchange(isFirst, false))
        scanner.accept(",");
      parsePlace(place);
    }
    while (scanner.accept(",") || !scanner.atEnd())
      parseModifier(subtarget, instruction, scanner);
    addImpliedOperands();
    settleEncoding();
    return statement;
  }

private:
  const Subtarget& subtarget;
  Scanner scanner;
  std::span<const Operand> placeholders;
  Statement statement;
  Instruction& instruction = statement.instruction;
  Modifiers& modifiers = instruction.modifiers;
  const OpcodeInfo* details = nullptr;
  bool returns = false;
  bool mayBeShort = true;
  bool mayBeWide = true;

  bool hasWord(std::string_view wanted) const {
    for (Scanner words = scanner; !words.atEnd();) {
      std::string_view word = words.word();
      if (word == wanted)
        return true;
      if (word.empty())
        words.accept(words.remaining().substr(0, 1));
    }
    return false;
  }

  void parseMnemonic() {
    std::string lowercase = StringRef(scanner.word()).lower();
    if (lowercase.starts_with('.'))
      scanner.refuse("directives are not supported");
    if (lowercase.starts_with("v_dual_"))
      lowercase.erase(1, 5);
    if (lowercase == "v_accvgpr_read" || lowercase == "v_accvgpr_write")
      lowercase += "_b32";
    StringRef name = lowercase;
    name.consume_back("_dpp");
    if (name.consume_back("_sdwa"))
      instruction.encoding = Encoding::Sdwa;
    mayBeShort = !name.consume_back("_e64");
    mayBeWide = !name.consume_back("_e32");
    instruction.opcode = findMnemonic(subtarget, name, hasWord("lds"));
    if (instruction.opcode == Opcode::invalid)
      scanner.refuse("swell knows no such instruction on ", subtarget.processor->name);
    details = &info(instruction.opcode);
    returns = details->has(Flag::Atomic) &&
              (hasWord("glc") || hasWord("sc0") || hasWord("TH_ATOMIC_RETURN") || hasWord("TH_ATOMIC_NT_RETURN"));

    if (isScaledMfma(*details))
      modifiers.opSelHi = 3;
    else if (details->format == Format::Vop3p && !details->has(Flag::Mix) && !isMfma(subtarget, *details))
      modifiers.opSelHi = (1 << details->sourceCount) - 1;
    if (details->format == Format::Mtbuf)
      modifiers.extra = 1;
    if (has(instruction.opcode, ImageTrait::Ray))
      setControls(modifiers, rayControls(subtarget, false));
    modifiers.sdwaUnused = SdwaUnused::Preserved; // as llvm-mc takes it where the text does not say
  }

  void parsePlace(Place place) {
    switch (place.kind) {
    case Place::Result:
      instruction.results[place.slot] =
          parseRegisters(statement.resultPlaceholders[place.slot], place.slot ? 2 : resultOpSel,
                         resultDwords(subtarget, instruction.opcode, place.slot));
      return;
    case Place::Source:
      return parseSource(place.slot);
    case Place::Extra:
      modifiers.extra = scanner.integer(0, 127);
      return;
    case Place::ExportTarget:
    case Place::Attribute:
    case Place::Parameter:
      return syntax::parseGraphicsPlace(scanner, subtarget, instruction, place);
    case Place::Immediate:
      if (details->has(Flag::Branch) && isLabel(scanner.peekWord()))
        statement.branchTarget = scanner.word();
      else
        modifiers.immediate = parseImmediate(subtarget, instruction.opcode, scanner);
    }
  }

  static bool isLabel(StringRef word) {
    StringRef afterDigits = word.drop_while(llvm::isDigit);
    return !word.empty() && (afterDigits == word || afterDigits == "b" || afterDigits == "f");
  }

  /// Takes a `.l` or `.h` off the end of a register's name.
  void takeHalf(StringRef& name, uint8_t opSelBit) {
    if (name.consume_back(".h"))
      modifiers.opSel |= opSelBit;
    else
      name.consume_back(".l");
  }

  Operand parsePlaceholder(int16_t& placeholder, uint8_t opSelBit) {
    bool hasBraces = scanner.accept("{");
    StringRef name = scanner.word();
    takeHalf(name, opSelBit);
    unsigned index = 0;
    if (name.getAsInteger(10, index) || index >= placeholders.size() || !placeholders[index].isPresent())
      scanner.refuse("there is no operand $", std::string_view(name));
    if (hasBraces)
      scanner.expect("}");
    placeholder = index;
    return placeholders[index];
  }

  Operand parseRegisters(int16_t& placeholder, uint8_t opSelBit, unsigned expectedDwords) {
    if (scanner.accept("$"))
      return parsePlaceholder(placeholder, opSelBit);
    StringRef name = scanner.word();
    takeHalf(name, opSelBit);
    std::string spelling = name.str();
    if (scanner.accept("[")) {
      int64_t first = scanner.integer();
      append(spelling, '[', first, ':', scanner.accept(":") ? scanner.integer() : first, ']');
      scanner.expect("]");
    }
    Operand operand = parseRegister(spelling);
    if (!operand.isPresent())
      scanner.refuse("expected a register", spelling.empty() ? "" : ", not ", spelling);
    if (operand.dwords == 0)
      operand.dwords = expectedDwords;
    return operand;
  }

  Operand parseConstant(OperandInfo slot, unsigned dwords) {
    bool isWide = slot.dwords == 2 && !slot.isPacked();
    OperandType type = slot.type;
    if (type == OperandType::Tuple && details->matrix.result == MatrixElement::F64)
      type = OperandType::F64;
    std::optional<double> real = scanner.real();
    uint64_t bits = real ? bitsOfReal(*real, type) : scanner.integer();
    std::optional<Operand> operand;
    if (slot.kind != OperandKind::Literal)
      operand = inlineConstant(subtarget, slot.isPacked() && slot.dwords == 2 ? OperandType::I32 : type, bits);
    if (!operand) {
      if (real && type == OperandType::F64)
        bits >>= 32;
      unsigned width = slot.is16Bit() ? 16 : 32;
      if ((!llvm::isUIntN(width, bits) && !llvm::isIntN(width, int64_t(bits))) ||
          (real && isWide && type != OperandType::F64))
        scanner.refuse("a constant does not fit");
      operand = {code::literal, 1, uint32_t(bits & llvm::maxUIntN(width))};
    }
    operand->dwords = dwords;
    return *operand;
  }

  void parseSource(unsigned slot) {
    if ((isMemory(details->format) || details->format == Format::Exp) && scanner.acceptWord("off"))
      return;
    if (isImage(details->format) && slot == slot::address && scanner.accept("["))
      return syntax::parseAddressList(scanner, instruction);
    if (details->format == Format::Smem && slot == slot::smemOffset) {
      if (scanner.acceptWord("null"))
        return;
      if (scanner.atNumber()) {
        bool countsDwords = subtarget.generation == Generation::Gfx7;
        modifiers.immediate =
            countsDwords ? scanner.integer(0, INT32_MAX / 4) * 4 : scanner.integer(INT32_MIN, INT32_MAX);
        return;
      }
    }
    bool extends = scanner.acceptCall("sext");
    bool isNegCall = scanner.acceptCall("neg");
    bool isNegated = isNegCall || (!scanner.atNumber() && scanner.accept("-"));
    bool isAbsCall = scanner.acceptCall("abs");
    bool hasBars = scanner.accept("|");
    unsigned dwords = sourceDwords(subtarget, instruction.opcode, slot);
    instruction.sources[slot] = scanner.atNumber()
                                    ? parseConstant(details->sources[slot], dwords)
                                    : parseRegisters(statement.sourcePlaceholders[slot], 1 << slot, dwords);
    if (hasBars)
      scanner.expect("|");
    for (int open = extends + isNegCall + isAbsCall; open > 0; --open)
      scanner.expect(")");
    modifiers.neg |= isNegated << slot;
    modifiers.abs |= (isAbsCall || hasBars) << slot;
    modifiers.sdwaSignExtend |= extends << slot;
    if (extends)
      instruction.encoding = Encoding::Sdwa;
  }

  void repeatResult(unsigned result, unsigned source) {
    instruction.sources[source] = instruction.results[result];
    statement.sourcePlaceholders[source] = statement.resultPlaceholders[result];
  }

  void addImpliedOperands() {
    for (unsigned slot = 0; slot < details->sourceCount; ++slot)
      if (details->sources[slot].type == OperandType::Mask && !instruction.sources[slot].isPresent())
        instruction.sources[slot] = Operand::registers(code::vcc, subtarget.laneMaskDwords());
    if (details->has(Flag::Accumulates)) {
      repeatResult(0, 2);
      modifiers.opSel |= (modifiers.opSel & resultOpSel) >> 1;
    }
    if (details->has(Flag::Swaps)) {
      repeatResult(0, 0);
      repeatResult(1, 1);
    }
    if (returns && (isBuffer(details->format) || isImage(details->format))) {
      instruction.results[0] =
          Operand::registers(instruction.sources[slot::data].code, expectedResultDwords(subtarget, instruction, 0));
      statement.resultPlaceholders[0] = statement.sourcePlaceholders[slot::data];
    }
    if (details->has(Flag::Atomic) && details->has(Flag::Vmem))
      modifiers.cachePolicy &= ~cache::glc;
    if (instruction.encoding != Encoding::Sdwa || details->format == Format::Vopc ||
        hasWholeSdwaResult(instruction.opcode))
      modifiers.sdwaUnused = SdwaUnused::Zeros;
  }

  /// Takes the short form of the encoding that the modifiers imply if it holds the operands, and else the wide one.
  void settleEncoding() {
    Encoding narrow = instruction.encoding;
    bool hasShortForm = isShortVector(formatOf(subtarget, instruction.opcode));
    const char* problem = encodingProblem(subtarget, instruction);
    Encoding wide = narrow == Encoding::Dpp16  ? Encoding::Vop3Dpp16
                    : narrow == Encoding::Dpp8 ? Encoding::Vop3Dpp8
                                               : Encoding::Vop3;
    if ((problem || (!mayBeShort && hasShortForm)) && mayBeWide && narrow != Encoding::Sdwa &&
        hasEncoding(subtarget, instruction.opcode, wide)) {
      instruction.encoding = wide;
      problem = encodingProblem(subtarget, instruction);
    }
    if (problem)
      scanner.refuse(problem);
  }
};

/// The text with each comment turned into a space.
std::string withoutComments(StringRef text) {
  std::string kept;
  bool isLineStart = true;
  while (!text.empty()) {
    if (text.consume_front("/*")) {
      text = text.split("*/").second;
      kept += ' ';
    } else if (text.front() == ';' || text.starts_with("//") || (text.front() == '#' && isLineStart)) {
      text = text.substr(text.find('\n'));
    } else {
      isLineStart = text.front() == '\n' || (isLineStart && llvm::isSpace(text.front()));
      kept += text.front();
      text = text.drop_front();
    }
  }
  return kept;
}

void parseLine(const Subtarget& subtarget, StringRef line, std::span<const Operand> placeholders,
               std::vector<Statement>& statements) {
  for (Scanner scanner(line); !scanner.peekWord().empty(); line = scanner.remaining()) {
    std::string_view label = scanner.word();
    if (!scanner.accept(":"))
      break;
    statements.push_back({.label = std::string(label)});
  }
  auto [first, second] = line.split("::");
  if (first.trim().empty() && second.empty())
    return;
  statements.push_back(InstructionParser(subtarget, first.trim(), placeholders).run());
  if (second.empty() && !first.ltrim().starts_with("v_dual_"))
    return;
  statements.push_back(InstructionParser(subtarget, second.trim(), placeholders).run());
  Instruction& x = statements.end()[-2].instruction;
  Instruction& y = statements.back().instruction;
  if (!canPair(subtarget, x, y))
    Scanner(line.trim()).refuse("the halves cannot issue together");
  x.encoding = Encoding::DualX;
  y.encoding = Encoding::DualY;
}

} // namespace

Operand parseRegister(std::string_view name) {
  for (const syntax::NamedRegister& named : syntax::namedRegisters)
    if (named.name == name || (named.name.starts_with("src_") && named.name.substr(4) == name))
      return Operand::registers(named.code, named.dwords);
  for (const RegisterFile& file : registerFiles) {
    StringRef rest = name;
    if (!rest.consume_front(file.prefix))
      continue;
    bool isRange = rest.consume_front("[") && rest.consume_back("]");
    auto [firstText, lastText] = isRange && rest.contains(':') ? rest.split(':') : std::pair(rest, rest);
    uint64_t first = 0;
    uint64_t last = 0;
    if (!firstText.getAsInteger(10, first) && !lastText.getAsInteger(10, last))
      return registerRange(file, first, last);
  }
  return {};
}

std::vector<Statement> parseAssembly(const Subtarget& subtarget, std::string_view text,
                                     std::span<const Operand> placeholders) {
  std::vector<Statement> statements;
  std::string code = withoutComments(text);
  for (StringRef line : llvm::split(code, '\n'))
    parseLine(subtarget, line, placeholders, statements);
  return statements;
}

} // namespace swell::target
