#pragma once

#include "select/context.h"

namespace swell::select {

// The patterns for integers. Each defines the value that it is given.

/// Sums, products, minima, shifts, bit fields and bit counts.
void selectArithmetic(Context& context, ir::Value value);
/// `And`, `Or` and `Xor`, of anything but conditions.
void selectLogic(Context& context, ir::Value value);
/// `And`, `Or` and `Xor` of conditions.
void selectConditionLogic(Context& context, ir::Value value);
void selectCompare(Context& context, ir::Value value);
/// A `Select` of any type.
void selectChoice(Context& context, ir::Value value);
/// `Trunc` and the extensions.
void selectResize(Context& context, ir::Value value);
void selectBuildVector(Context& context, ir::Value value);
void selectExtract(Context& context, ir::Value value);

/// Defines `value`, taken as `op`, by one instruction that also does the work of an operand, if there is one.
bool fuseWithOperand(Context& context, ir::Value value, ir::Op op);
/// The same for the operations on 64 bits.
void selectWideArithmetic(Context& context, ir::Value value);

// What patterns share. Each works on the scalar unit if its sources allow.

/// A sum of one dword or of two.
Source emitAdd(Context& context, const Source& a, const Source& b);
/// `And`, `Or` or `Xor` of one dword.
Source emitBitwise(Context& context, ir::Op op, Source a, Source b);
/// The amount of a shift of 32 or 64 bits, without a mask that the hardware applies anyway.
Source shiftAmount(Context& context, ir::Value shift);
/// `Shl`, `LShr` or `AShr` of one dword, by a constant.
Source emitShift(Context& context, ir::Op op, const Source& value, unsigned amount);
/// `width` bits of one dword, from bit `offset`, extended.
Source emitBitField(Context& context, const Source& value, unsigned offset, unsigned width, bool isSigned);
/// One of two sources, as the `i1` value `condition` says.
Source emitChoice(Context& context, ir::Value condition, Source ifTrue, Source ifFalse);
/// The lane mask of an integer comparison, clear in inactive lanes.
mir::Operand emitVectorCompare(Context& context, ir::Predicate predicate, unsigned bits, const Source& a,
                               const Source& b);

/// Whether the high 16 bits of a dword are sure to be zero.
bool hasZeroHighHalf(const Context& context, const Source& source);
/// A 16-bit value as the half of a register that it came from, which saves shifting it down.
Source halfSource(const Context& context, ir::Value value);
/// A pair of 16-bit values as a packed source, through any shuffle of one register's halves.
Source packedSource(const Context& context, ir::Value value);

/// The operand of `value`, if that is a bitwise negation.
ir::Value negatedOperand(const ir::Function& function, ir::Value value);
/// Whether `value` adds its operands: an `Add`, a `PtrAdd`, or an `Or` of disjoint bits.
bool isSum(const ir::Function& function, ir::Value value);

} // namespace swell::select
