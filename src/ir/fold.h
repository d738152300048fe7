#pragma once

#include "ir/builder.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::ir {

/// A simpler value that equals `instruction` on these operands, or none. It looks no deeper than the operands'
/// own operands, and never turns a legal operation into one that is not.
Value fold(Builder& builder, const Instruction& instruction, std::span<const Value> operands);

/// The bits of a pure operation on scalar integers, given those of the operands that matter. Wrap flags do not count.
std::optional<uint64_t> evaluate(const Function& function, Value value,
                                 llvm::function_ref<std::optional<uint64_t>(Value operand)> bitsOf);

/// Compares two integers of `bits` bits, given zero-extended.
bool evaluateComparison(Predicate predicate, uint64_t a, uint64_t b, unsigned bits);

const llvm::fltSemantics& semanticsOf(Type element);

/// The number in a scalar floating-point constant, if `value` is one.
std::optional<llvm::APFloat> floatValue(const Function& function, Value value);

} // namespace swell::ir
