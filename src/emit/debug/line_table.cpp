#include "emit/debug/line_table.h"

#include "emit/debug/dwarf.h"
#include "support/text.h"

#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include <utility>

namespace swell::emit {

using namespace llvm::dwarf;

namespace {

std::string pathOf(const ir::SourceFile& file) {
  bool isWhole = file.directory.empty() || llvm::sys::path::is_absolute(file.name);
  std::string path = isWhole ? file.name : concat(file.directory, '/', file.name);
  return path.empty() || path[0] == '\0' ? "<unknown>" : path;
}

void putSequence(DwarfWriter& out, const ir::Module& module, const FunctionCode& function) {
  out.put({0, 9, DW_LNE_set_address});
  out.putAddress(function.definition.symbol);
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

} // namespace

void putLineTable(Definition& section, const ir::Module& module, std::span<const FunctionCode> functions) {
  section.listing = "\t; The assembler puts the line table here.\n";
  DwarfWriter out(section);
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
