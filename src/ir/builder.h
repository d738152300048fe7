#pragma once

#include "ir/function.h"

#include <initializer_list>
#include <span>

namespace swell::ir {

/// A list of operands, from braces or from any contiguous container.
struct Operands : std::span<const Value> {
  using span::span;
  Operands(std::span<const Value> values) : span(values) {}
  Operands(const std::initializer_list<Value>& values) : span(values.begin(), values.size()) {}
};

/// Adds instructions at one place. It folds integer constants, identities and chains of casts, so a result may be
/// an older value; puts a constant on the right of a commutative operation; and derives divergence from operands.
class Builder {
public:
  explicit Builder(Function& function) : function(function) {}
  /// Inserts ahead of `before`.
  Builder(Function& function, Value before) : function(function) { insertBefore(before); }

  Function& function;
  uint32_t location = 0;

  /// Also takes over the source location.
  void insertBefore(Value value);
  /// Inserts after `value`, and after the phis, arguments or results that follow it.
  void insertAfter(Value value);
  /// Appends to a block, ahead of its terminator if it has one.
  void insertAtEnd(Block block);
  Block block() const { return currentBlock; }
  Type type(Value value) const { return function.type(value); }

  /// Adds an instruction like `prototype`, unless it folds. All else goes through here.
  Value emit(const Instruction& prototype, Operands operands);
  Value emit(Op op, Type type, Operands operands, Flags flags = 0, uint64_t immediate = 0) {
    return emit(Instruction(op, type, flags, immediate), operands);
  }
  /// Adds an instruction without trying to fold it.
  Value append(const Instruction& prototype, Operands operands);

  // Constants.

  /// An integer of any width, or a vector with it in each element. Beyond 64 bits it is sign-extended.
  Value constant(Type type, uint64_t value);
  Value int32(uint32_t value) { return function.constant(i32, value); }
  Value int64(uint64_t value) { return function.constant(i64, value); }
  Value boolean(bool value) { return function.constant(i1, value); }
  /// `value` rounded to the elements of a floating-point type.
  Value floatConstant(Type type, double value);
  /// A constant of any type from its bits, lowest word first. Missing words are zero.
  Value constantFromWords(Type type, std::span<const uint64_t> words);
  Value undef(Type type) { return function.undef(type); }

  // Operations whose result has the type of the first operand.

  Value unary(Op op, Value a, Flags flags = 0) { return emit(op, type(a), {a}, flags); }
  Value binary(Op op, Value a, Value b, Flags flags = 0) { return emit(op, type(a), {a, b}, flags); }
  Value ternary(Op op, Value a, Value b, Value c, Flags flags = 0) { return emit(op, type(a), {a, b, c}, flags); }
  /// With an integer constant on the right.
  Value binary(Op op, Value a, uint64_t b, Flags flags = 0) { return binary(op, a, constant(type(a), b), flags); }

  // The right operand of these is a value or a number.
  // clang-format off
  template <typename Right> Value add(Value a, Right b, Flags flags = 0) { return binary(Op::Add, a, b, flags); }
  template <typename Right> Value ptrAdd(Value a, Right b, Flags flags = 0) { return binary(Op::PtrAdd, a, b, flags); }
  template <typename Right> Value sub(Value a, Right b, Flags flags = 0) { return binary(Op::Sub, a, b, flags); }
  template <typename Right> Value mul(Value a, Right b, Flags flags = 0) { return binary(Op::Mul, a, b, flags); }
  template <typename Right> Value bitAnd(Value a, Right b) { return binary(Op::And, a, b); }
  template <typename Right> Value bitOr(Value a, Right b, Flags flags = 0) { return binary(Op::Or, a, b, flags); }
  template <typename Right> Value bitXor(Value a, Right b) { return binary(Op::Xor, a, b); }
  template <typename Right> Value shl(Value a, Right b, Flags flags = 0) { return binary(Op::Shl, a, b, flags); }
  template <typename Right> Value lshr(Value a, Right b) { return binary(Op::LShr, a, b); }
  template <typename Right> Value ashr(Value a, Right b) { return binary(Op::AShr, a, b); }
  // clang-format on
  Value bitNot(Value a) { return bitXor(a, ~uint64_t(0)); }
  Value negate(Value a) { return sub(constant(type(a), 0), a); }

  Value icmp(Predicate predicate, Value a, Value b);
  Value icmp(Predicate predicate, Value a, uint64_t b) { return icmp(predicate, a, constant(type(a), b)); }
  Value fcmp(Predicate predicate, Value a, Value b, Flags flags = 0);
  Value select(Value condition, Value ifTrue, Value ifFalse, Flags flags = 0) {
    return emit(Op::Select, type(ifTrue), {condition, ifTrue, ifFalse}, flags);
  }

  // Conversions. One to the value's own type gives the value.

  Value cast(Op op, Type to, Value value, Flags flags = 0) { return emit(op, to, {value}, flags); }
  Value bitcast(Type to, Value value) { return cast(Op::Bitcast, to, value); }
  Value trunc(Type to, Value value) { return cast(Op::Trunc, to, value); }
  Value zext(Type to, Value value) { return cast(Op::ZExt, to, value); }
  Value sext(Type to, Value value) { return cast(Op::SExt, to, value); }
  /// Truncates an integer, or widens it with `extension`: ZExt, SExt or AnyExt.
  Value resize(Type to, Value value, Op extension = Op::ZExt);
  Value addrSpaceCast(Value pointer, AddressSpace from, AddressSpace to, Flags flags = 0);

  // Vectors. A scalar counts as a vector of one element.

  Value buildVector(Operands elements);
  Value splat(unsigned lanes, Value element);
  Value extract(Value vector, unsigned index);
  /// Dword `index` of a value of whole dwords, as an i32.
  Value dword(Value value, unsigned index);
  Value low(Value value) { return dword(value, 0); }
  Value high(Value value) { return dword(value, 1); }
  /// The i64 with these halves.
  Value pair(Value low, Value high) { return bitcast(i64, buildVector({low, high})); }

  // Memory and intrinsics.

  Value load(Type type, Value address, const MemoryAccess& memory, int64_t offset = 0);
  Value store(Value address, Value value, const MemoryAccess& memory, int64_t offset = 0);
  /// Any memory operation.
  Value access(Op op, Type type, Operands operands, const MemoryAccess& memory, int64_t offset = 0);
  Value intrinsic(Intrinsic which, Type type, Operands operands = {}, Flags flags = 0) {
    return emit(Op::Intrinsic, type, operands, flags, uint64_t(which));
  }
  Value result(Type type, Value producer, unsigned index) { return emit(Op::Result, type, {producer}, 0, index); }

  // Control flow. A branch adds its edges.

  /// A phi at the top of `block`, wherever the builder stands. Operands may follow with `Function::addOperand`.
  Value phi(Block block, Type type, Operands operands = {});
  void br(Block target);
  void condBr(Value condition, Block ifTrue, Block ifFalse);
  void ret(Operands results = {}) { append({Op::Ret, voidType}, results); }
  void unreachable() { append({Op::Unreachable, voidType}, {}); }

private:
  Block currentBlock;
  Value position; ///< none for the end of the block
};

} // namespace swell::ir
