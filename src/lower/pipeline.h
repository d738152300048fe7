#pragma once

#include "ir/function.h"

#include <span>
#include <string_view>

namespace swell::lower {

/// A step from imported IR towards legal IR.
struct Pass {
  std::string_view name;
  void (*run)(ir::Function& function);
  unsigned level;        ///< the lowest `-O` level that runs it
  bool leavesDivergence; ///< whether `ir::verifyDivergence` holds afterwards
};

/// The passes in the order that they run. A name may appear more than once.
std::span<const Pass> passes();

} // namespace swell::lower
