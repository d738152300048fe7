#pragma once

#include "emulator/code_object.h"

namespace swell::emulator {

/// `file:line:column` of the instruction at `offset`, and of each call that it was inlined at.
/// Empty where the code object's line tables do not say.
std::string sourceLocation(const CodeObject& object, uint64_t offset);

} // namespace swell::emulator
