#pragma once

#include "generator.h"
#include "runtime/gpu.h"

namespace swell::fuzz {

/// How one case ended.
struct Finding {
  enum class Kind : uint8_t { Agrees, Tentative, Undecided, Differs, Refused, Crashes };
  static constexpr unsigned kinds = 6;

  Kind kind = Kind::Agrees;
  std::string report;

  bool isFailure() const { return kind >= Kind::Differs; }
};

/// Compiles and checks a case, in this process.
Finding examine(const TestCase& test, const runtime::Gpu* gpu);

/// Writes a failing case to `stem`.ll, with its launch, and returns the command that reproduces the failure.
/// With a path to llvm-reduce, it shrinks the module first.
std::string save(const TestCase& test, const Finding& finding, const std::string& stem, const std::string& checker,
                 const std::string& reducer);

} // namespace swell::fuzz
