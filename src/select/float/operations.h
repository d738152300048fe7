#pragma once

#include "select/context.h"

namespace swell::select {

// Describing an operation is apart from emitting it, so that a user can take the description of its operand, change
// it, and emit that instead.

/// The one vector instruction that computes `value` from its own operands, if there is one.
std::optional<Operation> describePlain(Context& context, ir::Value value);
/// The same, with the work of foldable operands taken in: clamps, output modifiers and three-operand forms.
std::optional<Operation> describeFused(Context& context, ir::Value value);
/// The mixed-precision instruction that computes `truncation` and the f32 arithmetic beneath it, into the low half.
std::optional<Operation> describeNarrowedMix(Context& context, ir::Value truncation);

/// The vector compare for a predicate that is neither always true nor always false.
Opcode floatCompareOpcode(ir::Predicate predicate, ir::Type type);

/// Whether `operand` may be computed again as part of the instruction being selected, which removes it.
bool isAbsorbable(const Context& context, ir::Value operand);

/// Emits `operation` for `value`, on the scalar unit if that can do it.
void emitFloat(Context& context, ir::Value value, const Operation& operation);
/// Emits `operation` so that it writes part of a register and keeps the rest of `old`. The caller says which part.
mir::Instruction& emitPartialWrite(Context& context, const Operation& operation, const Source& old);

bool selectMatrixIntrinsic(Context& context, ir::Value value);
/// Where matrix instructions accumulate.
mir::Bank matrixResultBank(const Context& context);

} // namespace swell::select
