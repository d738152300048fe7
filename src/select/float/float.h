#pragma once

#include "select/context.h"

namespace swell::select {

/// Floating-point arithmetic, comparisons and conversions.
void selectFloat(Context& context, ir::Value value);

// Each of these declines a value that is not of its kind, and then emits nothing.

/// The intrinsics for floating-point arithmetic and matrices.
bool selectFloatIntrinsic(Context& context, ir::Value value);
/// A `BuildVector` or `BytePermute` of two 16-bit results, where an instruction can write one straight into the high
/// half.
bool selectFloatPair(Context& context, ir::Value value);
/// A `Select` that can take the negations and absolute values of its operands as modifiers.
bool selectFloatChoice(Context& context, ir::Value value);

} // namespace swell::select
