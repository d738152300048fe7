#pragma once

#include "driver/driver.h"
#include "emit/emit.h"

namespace swell::driver {

/// What compiling one function gives.
struct CompiledFunction {
  emit::FunctionCode code;
  std::string listings;
};

/// The names of the passes that each function goes through, in order.
std::vector<std::string_view> functionPassNames();

/// Runs those passes. With `Options::timePasses`, each adds its time to its entry in `seconds`.
void compileFunction(ir::Function& function, const Options& options, CompiledFunction& result,
                     std::span<double> seconds);

} // namespace swell::driver
