#pragma once

#include "driver/driver.h"

#include <llvm/Support/CommandLine.h>

namespace swell::driver {

/// The command-line flags that decide what code is generated, in llc's spellings. A command creates one of these
/// before it parses its arguments.
class Flags {
public:
  explicit Flags(llvm::cl::OptionCategory& category);

  /// The options that the flags stand for. Fails on a value that makes no sense.
  Options options() const;

private:
  llvm::cl::opt<std::string> triple;
  llvm::cl::opt<std::string> architecture;
  llvm::cl::opt<std::string> processor;
  llvm::cl::list<std::string> features;
  llvm::cl::opt<char> optimization;
  llvm::cl::opt<bool> optimizes;
  llvm::cl::list<std::string> libraries;
  llvm::cl::opt<std::string> contraction;
  llvm::cl::opt<unsigned> codeObjectVersion;
  llvm::cl::opt<bool> verify;
  llvm::cl::opt<unsigned> maxVgprs;
  llvm::cl::opt<unsigned> maxSgprs;
};

} // namespace swell::driver
