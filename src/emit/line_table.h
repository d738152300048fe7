#pragma once

#include "emit/emit.h"

namespace swell::emit {

/// The DWARF 4 sections that map addresses to source lines, with the symbols by which they refer to one another.
struct DebugSections {
  static constexpr std::array<std::string_view, 4> names = {".debug_abbrev", ".debug_ranges", ".debug_line",
                                                            ".debug_info"};

  std::array<Definition, 4> definitions;
};

/// Makes the sections, and adds their symbols to `program`. In assembly, `.loc` directives stand for the line table.
DebugSections describeLines(const ir::Module& module, std::span<const FunctionCode> functions, Program& program);

/// The `.file` directives that `.loc` refers to.
std::string listFiles(const ir::Module& module);

} // namespace swell::emit
