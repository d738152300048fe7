#pragma once

#include "emulator/code_object.h"

namespace swell::emulator {

/// `file:line:column` of the instruction at `offset`; empty where the code object's line tables do not say.
std::string sourceLocation(const CodeObject& object, uint64_t offset);

} // namespace swell::emulator
