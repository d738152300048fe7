#pragma once

#include "check/reference/interpreter.h"

namespace swell::check {

/// What a launch stored that can be compared, as whole elements where that is possible.
struct Expected {
  Expected(const Program& program, const Input& input, Outcome& outcome);

  bool isEmpty() const {
    return !isSilence && visible.empty() && inLds.empty() && unplaced.empty() && !hasShaderOutput;
  }

  std::vector<Stored> visible; ///< to the host
  // Only for a lenient input that stores nothing visible:
  std::vector<Stored> inLds;
  std::vector<Stored> unplaced;
  bool hasShaderOutput = false; ///< among its exports and results
  bool isSilence = false;       ///< the code must store nothing, not even what memory already holds
  bool hasOpenValues = false;   ///< whether it also stored what the IR does not fix
};

/// Whether some value of so many bits would count as wrong.
bool isCheckable(const Scalar& value, unsigned bits);

/// Two lines that show what the code gives, and what the IR permits.
std::string describeValues(const Scalar& expected, uint64_t actual, unsigned bits, Format format);

/// An address, as in "argument 1 + 24".
std::string describeAddress(uint64_t address, const Program& program, const Input& input);
/// Several lines that show both values, and the instruction that stored the interpreter's.
std::string describeMismatch(const Stored& stored, uint64_t actual, const Program& program, const Input& input);
/// The sizes and the arguments.
std::string describeInput(const Input& input, const Function& kernel);
/// The variable that holds an address, or null.
const Symbol* symbolAt(const Program& program, uint64_t address);

} // namespace swell::check
