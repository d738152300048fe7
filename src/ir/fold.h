#pragma once

#include "ir/builder.h"

namespace swell::ir {

/// A simpler value that equals `instruction` on these operands, or none. It looks no deeper than the operands'
/// own operands, and never turns a legal operation into one that is not.
Value fold(Builder& builder, const Instruction& instruction, std::span<const Value> operands);

/// Compares two integers of `bits` bits, given zero-extended.
bool evaluateComparison(Predicate predicate, uint64_t a, uint64_t b, unsigned bits);

} // namespace swell::ir
