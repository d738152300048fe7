// What all of swell's commands do alike.

#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <functional>
#include <string_view>

namespace swell {

/// Runs the body of `main`. An exception, or standard output that cannot be written, gives one line on standard error
/// and `errorStatus`.
int runCommand(std::string_view name, int errorStatus, llvm::function_ref<int()> body);

/// Prints one line on standard error.
void warn(std::string_view message);

/// A function that ends the running command with this error. It is safe in a signal handler.
std::function<void()> abandonCommand(std::string_view message);

/// The linked parts of LLVM register flags of their own, some with the names of ours. Call this before making any.
void dropLlvmFlags();

} // namespace swell
