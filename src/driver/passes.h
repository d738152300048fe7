#pragma once

#include "driver/driver.h"
#include "emit/emit.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::driver {

/// What compiling one function gives.
struct CompiledFunction {
  emit::FunctionCode code;
  std::string listings;
};

/// The names of the passes that each function goes through, in order.
std::vector<std::string_view> functionPassNames();

/// Runs those passes, which use up the body. With `Options::timePasses`, each adds its time to its entry in `seconds`.
void compileFunction(ir::Function& function, const Options& options, CompiledFunction& result,
                     std::span<double> seconds, llvm::function_ref<void()> afterPass);

/// For tests: runs the named passes on `machine` if that has a body, else on `function`. It verifies before and after
/// each, and returns the listing of the result.
std::string runPasses(ir::Function& function, mir::Function& machine, std::span<const std::string> names);

} // namespace swell::driver
