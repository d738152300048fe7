#pragma once

#include "emit/emit.h"

namespace swell::emit {

/// The code of a source function, of an inlined call of one, or of a block in either.
struct Scope {
  uint32_t entry = 0;     ///< in `ir::Module::debugEntries`
  uint32_t inlinedAt = 0; ///< the call that it came with
  uint32_t parent = 0;
  uint32_t depth = 0;
  std::vector<std::pair<uint32_t, uint32_t>> ranges; ///< of bytes, in order
  std::vector<const VariableLocations*> variables;
  std::vector<uint32_t> children;
};

/// The scopes that have code in `function`. The first is its own.
std::vector<Scope> findScopes(const ir::Module& module, const FunctionCode& function);

} // namespace swell::emit
