#pragma once

#include "driver/driver.h"
#include "emit/emit.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::driver {

/// Compiles every function, on as many threads as the options say, and adds the time of each pass to `seconds`.
/// The calling thread runs `meanwhile` before it joins in.
///
/// Whatever the threads do, the error that comes out is that of the first function which has one.
std::vector<emit::FunctionCode> compileFunctions(ir::Module& module, const Options& options, std::string* listings,
                                                 std::span<double> seconds, llvm::function_ref<void()> meanwhile);

} // namespace swell::driver
