#pragma once

#include "check/reference/interpreter.h"

#include <span>

namespace swell::check {

/// A piece of the memory that the interpreter stored to, and what the IR permits there.
struct Stored {
  uint64_t address = 0;
  unsigned bytes = 0;
  Scalar value;
  const Operation* store = nullptr;
  uint32_t item = 0; ///< that stored it
};

/// What a launch stored where others can see it, as whole elements where that is possible.
std::vector<Stored> storedValues(const Program& program, Outcome& outcome);

/// Whether some value in the machine's memory would count as wrong.
bool isCheckable(const Stored& stored);

/// An address, as in "argument 1 + 24".
std::string describeAddress(uint64_t address, const Program& program, const Input& input);
/// Several lines that show both values, and the instruction that stored the interpreter's.
std::string describeMismatch(const Stored& stored, uint64_t actual, const Program& program, const Input& input);
/// The sizes and the arguments.
std::string describeInput(const Input& input, const Function& kernel);
/// The variable that holds an address, or null.
const Symbol* symbolAt(const Program& program, uint64_t address);

} // namespace swell::check
