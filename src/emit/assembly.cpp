// Writes a program as assembly, in the syntax of LLVM's assembler.

#include "emit/program.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace swell::emit {

using namespace llvm::ELF;

namespace {

void switchSection(std::string& text, const Section& section) {
  if (section.name == ".text") {
    text += "\t.text\n";
    return;
  }
  append(text, "\t.section\t", quoteSymbol(section.name), ",\"");
  for (auto [flag, letter] :
       {std::pair{SHF_ALLOC, 'a'}, {SHF_WRITE, 'w'}, {SHF_EXECINSTR, 'x'}, {SHF_MERGE, 'M'}, {SHF_STRINGS, 'S'}})
    if (section.flags & flag)
      text += letter;
  std::string_view type = section.type == SHT_NOBITS       ? "nobits"
                          : section.type == SHT_NOTE       ? "note"
                          : section.type == SHT_INIT_ARRAY ? "init_array"
                          : section.type == SHT_FINI_ARRAY ? "fini_array"
                                                           : "progbits";
  append(text, "\",@", type, section.flags & SHF_STRINGS ? ",1\n" : "\n");
}

void declare(std::string& text, const Symbol& symbol, bool isDefined) {
  std::string name = quoteSymbol(symbol.name);
  if (symbol.visibility != STV_DEFAULT)
    append(text, symbol.visibility == STV_HIDDEN ? "\t.hidden\t" : "\t.protected\t", name, '\n');
  if (symbol.binding != STB_LOCAL)
    append(text, symbol.binding == STB_WEAK ? "\t.weak\t" : "\t.globl\t", name, '\n');
  if (isDefined && symbol.type != STT_NOTYPE)
    append(text, "\t.type\t", name, symbol.type == STT_FUNC ? ",@function\n" : ",@object\n");
}

void appendAddress(std::string& text, const Symbol& symbol, int64_t offset) {
  text += quoteSymbol(symbol.name);
  if (offset)
    append(text, offset > 0 ? "+" : "", offset);
}

/// Prints the bytes of `definition` from `begin` to `end`.
void appendBytes(std::string& text, const Definition& definition, uint64_t begin, uint64_t end) {
  constexpr uint64_t bytesPerLine = 16;
  uint64_t written = std::clamp<uint64_t>(definition.bytes.size(), begin, end);
  for (uint64_t line = begin; line < written; line += bytesPerLine) {
    text += "\t.byte\t";
    for (uint64_t at = line; at < std::min(written, line + bytesPerLine); ++at)
      append(text, at == line ? "" : ", ", unsigned(uint8_t(definition.bytes[at])));
    text += '\n';
  }
  if (written < end)
    append(text, "\t.zero\t", end - written, '\n');
}

void appendData(std::string& text, const Program& program, const Definition& definition) {
  uint64_t done = 0;
  for (const Relocation& relocation : definition.relocations) {
    appendBytes(text, definition, done, relocation.offset);
    bool isWide = relocation.type == R_AMDGPU_ABS64 || relocation.type == R_AMDGPU_REL64;
    text += isWide ? "\t.quad\t" : "\t.long\t";
    appendAddress(text, program.symbols[relocation.symbol], relocation.addend);
    text += relocation.type == R_AMDGPU_REL64 ? "-.\n" : "\n";
    done = relocation.offset + (isWide ? 8 : 4);
  }
  appendBytes(text, definition, done, definition.size);
}

void appendDefinition(std::string& text, const Program& program, const Definition& definition) {
  if (definition.alignment > 1)
    append(text, "\t.p2align\t", std::countr_zero(definition.alignment), '\n');
  std::string name;
  if (definition.symbol && !definition.listingDefinesSymbol) {
    name = quoteSymbol(program.symbols[definition.symbol].name);
    declare(text, program.symbols[definition.symbol], true);
    append(text, name, ":\n");
  }
  if (definition.listing.empty())
    appendData(text, program, definition);
  text += definition.listing;
  if (!name.empty())
    append(text, "\t.size\t", name, ", ", definition.size, '\n');
  append(text, definition.trailer, '\n');
}

} // namespace

std::string quoteSymbol(std::string_view name) {
  auto isPlain = [](char character) { return llvm::isAlnum(character) || character == '_' || character == '.'; };
  if (!name.empty() && !llvm::isDigit(name[0]) && std::ranges::all_of(name, isPlain))
    return std::string(name);
  std::string quoted = "\"";
  for (char character : name) {
    if (character == '"' || character == '\\')
      quoted += '\\';
    quoted += character;
  }
  return quoted + '"';
}

std::string writeAssembly(const Program& program) {
  std::string text = program.preamble;
  SectionId current;
  for (const Definition& definition : program.definitions) {
    const Section& section = program.sections[definition.section];
    // The directive that makes a note chooses its section too.
    if (section.type == SHT_NOTE && !definition.listing.empty()) {
      text += definition.listing;
      continue;
    }
    if (std::exchange(current, definition.section) != definition.section)
      switchSection(text, section);
    appendDefinition(text, program, definition);
  }
  for (const Alias& alias : program.aliases) {
    std::string name = quoteSymbol(program.symbols[alias.symbol].name);
    declare(text, program.symbols[alias.symbol], true);
    append(text, "\t.set\t", name, ", ");
    appendAddress(text, program.symbols[alias.target], alias.offset);
    append(text, "\n\t.size\t", name, ", ", alias.size, '\n');
  }
  for (SymbolId id : undefinedSymbols(program))
    declare(text, program.symbols[id], false);
  return text;
}

} // namespace swell::emit
