#pragma once

#include "ir/builder.h"
#include "opt/pass.h"

namespace swell::lower {

/// Whether the floating-point operation `op` stays whole on `pair`, a vector of two elements.
bool keepsFloatPair(const ir::Function& function, ir::Op op, ir::Type pair);

/// Builds what replaces a floating-point operation, conversion or intrinsic on scalars or on a kept pair. The new
/// instructions need legalising in their turn. Gives none where selection takes the operation as it is.
ir::Value lowerFloat(ir::Builder& builder, const ir::Instruction& instruction, ir::Operands operands);

/// Turns each `FRem` into a loop. Runs before legalisation.
opt::ChangedControlFlow expandRemainders(ir::Function& function);

/// Makes the exact f32 quotients of one divisor share a reciprocal. Runs on legal IR.
void shareDivisors(ir::Function& function);

/// Fuses products into sums, and simplifies what legalisation leaves. Runs on legal IR.
void combineFloat(ir::Function& function);

/// Compares an f64 with a constant by its bits, on the processors that are slow at f64.
void compareDoublesAsIntegers(ir::Function& function);

/// Makes packed f32 instructions of pairs of single ones.
void packFloatPairs(ir::Function& function);

} // namespace swell::lower
