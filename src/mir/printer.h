#pragma once

#include "mir/function.h"

namespace swell::mir {

/// The function as text, for people: `%7:v2` is a pair of VGPRs, and `%7.1` its second dword.
std::string toString(const Function& function);
std::string toString(const Function& function, const Instruction& instruction);

} // namespace swell::mir
