#pragma once

#include "ir/function.h"

#include <string_view>
#include <variant>

namespace swell::opt {

/// What a pass that may add or remove edges returns: whether it did.
using ChangedControlFlow = bool;

/// A row of a table of passes.
struct Pass {
  std::string_view name;
  std::variant<void (*)(ir::Function&), ChangedControlFlow (*)(ir::Function&)> body;
  unsigned level; ///< the lowest `-O` level that runs it
  ir::Form form;  ///< what it needs; it keeps that too, or says that it changed the control flow

  /// Brings the function into the form that the pass needs, runs the pass, and works out again what that has upset.
  ChangedControlFlow run(ir::Function& function) const;
};

/// Shapes the control flow, analyses divergence and closes loops, as far as `form` asks and that is not done already.
void bringInto(ir::Form form, ir::Function& function);

} // namespace swell::opt
