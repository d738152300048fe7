#pragma once

#include "mir/function.h"

namespace swell::mir {

enum class Graph : uint8_t { Lane, Wave };

/// Fails, quoting the instruction, unless the function keeps the rules in "mir/function.h" and "mir/instruction.h".
void verify(const Function& function, Graph graph);

} // namespace swell::mir
