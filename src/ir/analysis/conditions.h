#pragma once

#include "ir/function.h"

// What the branches that lead to a place in a shaped function say of a condition. Only the nearest few are asked.

namespace swell::ir {

std::optional<bool> impliedIn(const Function& function, Value condition, Block block);
std::optional<bool> impliedOnEdge(const Function& function, Value condition, Block from, Block to);

} // namespace swell::ir
