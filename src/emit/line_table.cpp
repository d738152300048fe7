#include "emit/line_table.h"

#include "emit/elf_file.h"
#include "support/text.h"
#include "support/version.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include <cstring>
#include <utility>

namespace swell::emit {

using namespace llvm::dwarf;
using namespace llvm::ELF;

namespace {

constexpr uint16_t dwarfVersion = 4;

/// Appends DWARF's encodings to a definition.
class Writer {
public:
  explicit Writer(Definition& definition) : definition(definition), bytes(definition.bytes) {}
  ~Writer() { definition.size = bytes.size(); }

  void put(std::initializer_list<uint8_t> values) { bytes.append(values.begin(), values.end()); }
  void putText(std::string_view text) { append(bytes, text.substr(0, text.find('\0')), '\0'); }
  void putUnsigned(uint64_t value) {
    uint8_t buffer[10];
    bytes.append(buffer, buffer + llvm::encodeULEB128(value, buffer));
  }
  void putSigned(int64_t value) {
    uint8_t buffer[10];
    bytes.append(buffer, buffer + llvm::encodeSLEB128(value, buffer));
  }
  template <typename Word>
  void putWord(Word word) {
    appendRecord(bytes, word);
  }
  template <typename Word>
  void putAddress(SymbolId symbol, int64_t offset = 0) {
    definition.relocations.push_back(
        {bytes.size(), sizeof(Word) == 8 ? R_AMDGPU_ABS64 : R_AMDGPU_ABS32, symbol, offset});
    putWord(Word(0));
  }
  /// Puts the length of what `body` puts, and then that.
  template <typename Body>
  void putWithLength(Body body) {
    size_t start = bytes.size();
    putWord(uint32_t(0));
    body();
    uint32_t length = bytes.size() - start - sizeof length;
    std::memcpy(&bytes[start], &length, sizeof length);
  }

private:
  Definition& definition;
  std::string& bytes;
};

std::string pathOf(const ir::SourceFile& file) {
  bool isWhole = file.directory.empty() || llvm::sys::path::is_absolute(file.name);
  std::string path = isWhole ? file.name : concat(file.directory, '/', file.name);
  return path.empty() || path[0] == '\0' ? "<unknown>" : path;
}

void putSequence(Writer& out, const ir::Module& module, const FunctionCode& function) {
  out.put({0, 9, DW_LNE_set_address});
  out.putAddress<uint64_t>(function.definition.symbol);
  ir::SourceLocation state{.line = 1};
  uint64_t address = 0;
  auto advanceTo = [&](uint64_t offset) {
    out.put({DW_LNS_advance_pc});
    out.putUnsigned(offset - std::exchange(address, offset));
  };
  for (const LineEntry& entry : function.lines) {
    const ir::SourceLocation& location = module.locations[entry.location];
    if (location.file != state.file) {
      out.put({DW_LNS_set_file});
      out.putUnsigned(location.file + 1);
    }
    out.put({DW_LNS_set_column});
    out.putUnsigned(location.column);
    out.put({DW_LNS_advance_line});
    out.putSigned(int64_t(location.line) - state.line);
    advanceTo(entry.offset);
    out.put({DW_LNS_copy});
    state = location;
  }
  advanceTo(function.definition.size);
  out.put({0, 1, DW_LNE_end_sequence});
}

void putLineTable(Writer out, const ir::Module& module, std::span<const FunctionCode> functions) {
  out.putWithLength([&] {
    out.putWord(dwarfVersion);
    out.putWithLength([&] {
      // Addresses count bytes and every row is a statement. Then the range of the special opcodes, which go unused.
      out.put({1, 1, true, uint8_t(-5), 14, 13});
      out.put({0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1}); // the operands of each standard opcode
      out.put({0});                                  // no directories
      for (const ir::SourceFile& file : module.files) {
        out.putText(pathOf(file));
        out.put({0, 0, 0}); // its directory, time and size
      }
      out.put({0});
    });
    for (const FunctionCode& function : functions)
      if (!function.lines.empty())
        putSequence(out, module, function);
  });
}

void putAbbreviations(Writer out) {
  out.put({1, DW_TAG_compile_unit, DW_CHILDREN_no});
  out.put({DW_AT_producer, DW_FORM_string, DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr});
  out.put({DW_AT_ranges, DW_FORM_sec_offset, DW_AT_stmt_list, DW_FORM_sec_offset});
  out.put({0, 0, 0});
}

void putRanges(Writer out, std::span<const FunctionCode> functions) {
  for (const FunctionCode& function : functions) {
    if (function.lines.empty())
      continue;
    out.putAddress<uint64_t>(function.definition.symbol);
    out.putAddress<uint64_t>(function.definition.symbol, function.definition.size);
  }
  out.putWord(std::array<uint64_t, 2>{});
}

void putUnit(Writer out, const ir::Module& module, SymbolId abbreviations, SymbolId ranges, SymbolId lines) {
  out.putWithLength([&] {
    out.putWord(dwarfVersion);
    out.putAddress<uint32_t>(abbreviations);
    out.put({sizeof(uint64_t), 1});
    out.putText(concat("swell ", version));
    out.putText(pathOf(module.files.front()));
    out.putWord(uint64_t(0));
    out.putAddress<uint32_t>(ranges);
    out.putAddress<uint32_t>(lines);
  });
}

} // namespace

DebugSections describeLines(const ir::Module& module, std::span<const FunctionCode> functions, Program& program) {
  DebugSections sections;
  for (size_t index = 0; index < DebugSections::names.size(); ++index)
    sections.definitions[index].symbol = program.symbols.add({concat(".L", DebugSections::names[index])});
  auto& [abbreviations, ranges, lines, unit] = sections.definitions;
  putAbbreviations(Writer(abbreviations));
  putRanges(Writer(ranges), functions);
  putLineTable(Writer(lines), module, functions);
  lines.listing = "\t; The assembler puts the line table here.\n";
  putUnit(Writer(unit), module, abbreviations.symbol, ranges.symbol, lines.symbol);
  return sections;
}

std::string listFiles(const ir::Module& module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (size_t index = 0; index < module.files.size(); ++index) {
    stream << "\t.file\t" << index + 1 << " \"";
    stream.write_escaped(pathOf(module.files[index])) << "\"\n";
  }
  return text;
}

} // namespace swell::emit
