#pragma once

#include "opt/rules/rewriter.h"

// The rewrite rules that suit this machine, and legal IR alone.

namespace swell::lower {

using opt::Rewriter;
using opt::Rule;

/// Rules that do 64-bit work in 32 bits.
std::span<const Rule> narrowingRules();
/// Rules that bypass operations whose effect is on bits that nobody reads.
std::span<const Rule> demandedBitsRules();
/// Rules that form the machine's special operations, which hide their meaning from the other rules.
std::span<const Rule> machineRules();

/// Makes one wide product of a low and a high one with the same factors. It runs after the rules, which would part
/// them.
void pairProducts(ir::Function& function);

} // namespace swell::lower
