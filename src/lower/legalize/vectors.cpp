// Takes operations on vectors apart into elements, packed pairs or dwords.

#include "lower/float/float.h"
#include "lower/legalize/legality.h"
#include "lower/legalize/legalizer.h"

namespace swell::lower {

using namespace ir;

namespace {

bool keepsPair(const Function& function, Op op, Type pair) {
  if (op >= Op::FAdd)
    return keepsFloatPair(function, op, pair);
  // The absolute value is the larger of a pair and its negation.
  return op < Op::ICmp && isLegalIntegerOperation(function.subtarget, op == Op::Abs ? Op::SMax : op, pair);
}

/// For operations that treat all bits alike. The condition of a select is passed on whole.
Value splitIntoPieces(Builder& builder, const Instruction& instruction, Operands operands, Type piece) {
  Instruction part = instruction;
  part.type = piece;
  if (!piece.isFloat())
    part.flags &= ~flag::FastMath;
  Values results;
  for (unsigned offset = 0; offset < instruction.type.bits(); offset += piece.bits()) {
    Values pieces;
    for (Value operand : operands)
      pieces.push_back(builder.type(operand).isVector() ? readBits(builder, piece, operand, offset) : operand);
    Value result = builder.emit(part, pieces);
    results.push_back(piece.isVector() ? builder.bitcast(i32, result) : result);
  }
  return builder.bitcast(instruction.type, builder.buildVector(results));
}

Value readLanes(Builder& builder, Value vector, unsigned first, unsigned count) {
  Type type = builder.type(vector);
  if (!type.isVector())
    return vector;
  if (count == 1)
    return builder.extract(vector, first);
  if (type.elementBits() == 16)
    return readBits(builder, type.withLanes(2), vector, first * 16);
  return builder.buildVector({builder.extract(vector, first), builder.extract(vector, first + 1)});
}

/// Whether a variable index is best applied by shifting the whole vector.
bool isIndexedByShifting(Type vector) {
  return (vector.bits() == 32 || vector.bits() == 64) && vector.elementBits() < 32 && vector.elementBits() >= 8;
}

Value bitOffsetOf(Builder& builder, Type vector, Value index) {
  Value offset = builder.shl(index, std::countr_zero(vector.elementBits()));
  return builder.zext(Type::integer(vector.bits()), offset);
}

/// For elements so small that choosing among dwords is much less work than among them.
Value insertIntoDwords(Builder& builder, Value vector, Value element, Value index) {
  Type type = builder.type(vector);
  Value position = builder.shl(index, std::countr_zero(type.elementBits()));
  Value offset = builder.bitAnd(position, 31);
  Value mask = builder.shl(builder.int32(lowBitMask(type.elementBits())), offset);
  Value bits = builder.shl(builder.zext(i32, element), offset);
  Values dwords;
  for (unsigned i = 0; i < type.dwords(); ++i) {
    Value old = readField(builder, vector, i * 32, 32);
    Value changed = builder.bitOr(builder.bitAnd(old, builder.bitNot(mask)), bits, flag::Disjoint);
    dwords.push_back(builder.select(builder.icmp(Predicate::Eq, builder.lshr(position, 5), i), changed, old));
  }
  return builder.bitcast(type, builder.buildVector(dwords));
}

Value expandConstantInserts(Builder& builder, Value insert) {
  const Function& function = builder.function;
  Values elements(builder.type(insert).lanes());
  Value vector = insert;
  for (; function.op(vector) == Op::InsertDynamic; vector = function.operand(vector, 0))
    if (uint64_t index = function[function.operand(vector, 2)].immediate; index < elements.size() && !elements[index])
      elements[index] = function.operand(vector, 1);
  for (unsigned i = 0; i < elements.size(); ++i)
    if (!elements[i])
      elements[i] = builder.extract(vector, i);
  return builder.buildVector(elements);
}

} // namespace

Type movedPiece(const target::Subtarget& subtarget, Type vector) {
  if (vector.bits() % 32 != 0)
    return vector.element();
  if (vector.elementBits() == 16 && subtarget.has(target::Feature::PackedInstructions))
    return vector.withLanes(2);
  return vector.elementBits() == 8 ? i32 : vector.element();
}

Value splitVectorOperation(Builder& builder, const Instruction& instruction, Operands operands) {
  const Function& function = builder.function;
  Type type = instruction.type;
  if (isBitwise(instruction.op) || (instruction.op == Op::Select && !builder.type(operands[0]).isVector())) {
    Type piece = movedPiece(function.subtarget, type);
    if (piece == type)
      return {};
    if (piece != type.element())
      return splitIntoPieces(builder, instruction, operands, piece);
  }
  bool inPairs = keepsPair(function, instruction.op, type.withLanes(2));
  if (inPairs && type.lanes() == 2)
    return {};

  Instruction part = instruction;
  Values elements;
  while (elements.size() < type.lanes()) {
    unsigned first = unsigned(elements.size());
    unsigned count = inPairs && first + 1 < type.lanes() ? 2 : 1;
    Values pieces;
    for (Value operand : operands)
      pieces.push_back(readLanes(builder, operand, first, count));
    part.type = type.withLanes(count);
    Value result = builder.emit(part, pieces);
    for (unsigned i = 0; i < count; ++i)
      elements.push_back(builder.extract(result, i));
  }
  return builder.buildVector(elements);
}

Value legalizeExtract(Builder& builder, Value vector, unsigned index) {
  const Function& function = builder.function;
  if (function.op(vector) == Op::BuildVector || !function[vector].block)
    return builder.extract(vector, index);
  Type type = builder.type(vector);
  Value source = function.op(vector) == Op::Bitcast ? function.operand(vector, 0) : vector;
  bool isApart = function.op(source) == Op::BuildVector && builder.type(source).elementBits() <= type.bits() / 2;
  if (!isApart && hasLegalElements(function.subtarget, type) && isInRegisters(function, vector))
    return {};
  return readBits(builder, type.element(), vector, index * type.elementBits());
}

Value expandDynamicExtract(Builder& builder, Value vector, Value index) {
  Type type = builder.type(vector);
  if (builder.function.op(index) == Op::Undef)
    return builder.undef(type.element());
  if (builder.function.isConstant(index))
    return builder.emit(Op::ExtractDynamic, type.element(), {vector, index});
  if (isIndexedByShifting(type)) {
    Value shifted =
        builder.lshr(builder.bitcast(Type::integer(type.bits()), vector), bitOffsetOf(builder, type, index));
    return builder.bitcast(type.element(), builder.trunc(type.element().asInteger(), shifted));
  }
  Values candidates;
  for (unsigned i = 0; i < type.lanes(); ++i)
    candidates.push_back(builder.extract(vector, i));
  if (candidates.size() <= 4) {
    Value chosen = candidates[0];
    for (unsigned i = 1; i < candidates.size(); ++i)
      chosen = builder.select(builder.icmp(Predicate::Eq, index, i), candidates[i], chosen);
    return chosen;
  }
  // Each bit of the index halves the candidates.
  for (unsigned bit = 1; candidates.size() > 1; bit *= 2) {
    Value isOdd = builder.icmp(Predicate::Ne, builder.bitAnd(index, bit), 0);
    size_t count = candidates.size();
    for (size_t i = 0; i < count; i += 2)
      candidates[i / 2] = i + 1 < count ? builder.select(isOdd, candidates[i + 1], candidates[i]) : candidates[i];
    candidates.resize((count + 1) / 2);
  }
  return candidates[0];
}

Value expandInsert(Builder& builder, Value insert) {
  const Function& function = builder.function;
  Value vector = function.operand(insert, 0);
  Value element = function.operand(insert, 1);
  Value index = function.operand(insert, 2);
  if (function.isConstant(index))
    return expandConstantInserts(builder, insert);

  Type type = builder.type(vector);
  if (isIndexedByShifting(type)) {
    Type whole = Type::integer(type.bits());
    Value offset = bitOffsetOf(builder, type, index);
    Value mask = builder.shl(builder.constant(whole, lowBitMask(type.elementBits())), offset);
    Value bits = builder.shl(builder.zext(whole, builder.bitcast(type.element().asInteger(), element)), offset);
    Value kept = builder.bitAnd(builder.bitcast(whole, vector), builder.bitNot(mask));
    return builder.bitcast(type, builder.bitOr(kept, bits, flag::Disjoint));
  }
  if (type.bits() % 32 == 0 && (type.elementBits() == 1 || type.elementBits() == 8))
    return insertIntoDwords(builder, vector, element, index);
  Values elements;
  for (unsigned i = 0; i < type.lanes(); ++i)
    elements.push_back(builder.select(builder.icmp(Predicate::Eq, index, i), element, builder.extract(vector, i)));
  return builder.buildVector(elements);
}

} // namespace swell::lower
