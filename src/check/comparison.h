#pragma once

#include "check/reference/interpreter.h"

namespace swell::check {

/// What a launch stored that can be compared, as whole elements where that is possible.
struct Expected {
  Expected(const Program& program, const Input& input, Outcome& outcome);

  bool isEmpty() const { return visible.empty() && inLds.empty() && unplaced.empty(); }

  std::vector<Stored> visible; ///< to the host
  // Only for a lenient input that stores nothing visible:
  std::vector<Stored> inLds;
  std::vector<Stored> unplaced;
  bool hasOpenValues = false; ///< whether it also stored what the IR does not fix
};

/// An address, as in "argument 1 + 24".
std::string describeAddress(uint64_t address, const Program& program, const Input& input);
/// Several lines that show both values, and the instruction that stored the interpreter's.
std::string describeMismatch(const Stored& stored, uint64_t actual, const Program& program, const Input& input);
/// The sizes and the arguments.
std::string describeInput(const Input& input, const Function& kernel);
/// The variable that holds an address, or null.
const Symbol* symbolAt(const Program& program, uint64_t address);

} // namespace swell::check
