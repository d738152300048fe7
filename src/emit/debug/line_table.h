#pragma once

#include "emit/emit.h"

namespace swell::emit {

void putLineTable(Definition& section, const ir::Module& module, std::span<const FunctionCode> functions);

/// The `.file` directives that `.loc` refers to.
std::string listFiles(const ir::Module& module);

} // namespace swell::emit
