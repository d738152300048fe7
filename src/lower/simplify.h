#pragma once

#include "ir/function.h"

// The passes that make legal IR compute less. They need, and keep, shaped control flow and valid divergence.

namespace swell::lower {

/// Folds, applies the general rewrite rules and merges equal values, all in one walk.
void simplify(ir::Function& function);

/// Like `simplify`, and also forms the machine's special operations.
void combineIntegers(ir::Function& function);

/// Derives a product from an earlier one whose factor differs by a constant.
void chainProducts(ir::Function& function);

/// Gives each 64-bit division a 32-bit path. The control flow must be shaped again afterwards.
void bypassLongDivisions(ir::Function& function);

/// Turns a branch around a little arithmetic into selects.
void convertBranches(ir::Function& function);

/// Moves to a loop's preheader what is the same in every iteration.
void hoistInvariants(ir::Function& function);

/// Moves a value into the conditional code that alone uses it.
void sinkValues(ir::Function& function);

/// Whether `instruction` may run where the program would not have run it.
bool isSpeculatable(const ir::Instruction& instruction);

} // namespace swell::lower
