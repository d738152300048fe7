#pragma once

#include "generator.h"

namespace swell::fuzz {

/// The code object that llc and lld make of a case, or nothing if either fails.
std::optional<std::string> compileWithLlc(const TestCase& test);

} // namespace swell::fuzz
