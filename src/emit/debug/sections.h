#pragma once

#include "emit/emit.h"

namespace swell::emit {

/// Whether `module` asks for DWARF.
bool hasDebugInformation(const ir::Module& module);

/// Makes the DWARF sections, by name, and adds their symbols to `program`. In assembly, `.loc` directives stand for the
/// line table.
std::vector<std::pair<std::string_view, Definition>>
describeSource(const ir::Module& module, std::span<const FunctionCode> functions, Program& program);

} // namespace swell::emit
