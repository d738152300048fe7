#pragma once

#include "ir/function.h"

namespace swell::lower {

/// The widest value that registers hold in one piece.
constexpr unsigned maxTupleDwords = 32;

/// Whether registers can hold a value of this type.
bool isLegalType(ir::Type type);

/// Whether `BuildVector` and `Extract` are legal on this vector type.
bool hasLegalElements(const target::Subtarget& subtarget, ir::Type type);

/// Whether selection takes an integer operation on operands of `type`.
bool isLegalIntegerOperation(const target::Subtarget& subtarget, ir::Op op, ir::Type type);

/// The next of i32, i64 and the multiples of 64 bits.
constexpr ir::Type widenedType(unsigned bits) {
  return ir::Type::integer(bits <= 32 ? 32 : (bits + 63) / 64 * 64);
}

/// Whether `type` is a scalar integer of several whole 64-bit words.
constexpr bool isMultiword(ir::Type type) {
  return !type.isVector() && type.bits() > 64 && type.bits() % 64 == 0;
}

/// Whether `type` is a scalar integer that is held in the low bits of its widened type.
constexpr bool isOddInteger(ir::Type type) {
  return type.isInteger() && !type.isVector() && type != ir::i1 && type != ir::i16 && type != widenedType(type.bits());
}

} // namespace swell::lower
