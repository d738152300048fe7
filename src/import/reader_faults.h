// LLVM's bitcode reader trusts its input: damage in the middle of a file can make it fault, or ask for all memory.

#pragma once

#include <string>

namespace swell::import {

/// While one exists, LLVM is reading or verifying bitcode.
struct ReadingBitcode {
  ReadingBitcode();
  ReadingBitcode(const ReadingBitcode&) = delete;
  ~ReadingBitcode();
};

/// From now on, a fault while bitcode is read prints an error that begins with `prefix`, and ends the process with
/// `status`. This takes over signals, so it is for commands: a library must leave them to its host.
void exitOnReaderFault(const std::string& prefix, int status);

} // namespace swell::import
