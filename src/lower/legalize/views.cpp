// Reads ranges of bits through the views that stand for values of illegal types.

#include "lower/legalize/legality.h"
#include "lower/legalize/legalizer.h"

namespace swell::lower {

using namespace ir;

namespace {

/// Follows bitcasts and views of odd integers, which leave every bit in its place.
Value underlying(const Function& function, Value value) {
  value = function.resolve(value);
  while (function.op(value) == Op::Bitcast || (function.op(value) == Op::Trunc && isOddInteger(function.type(value))))
    value = function.operand(value, 0);
  return value;
}

Value readFromElements(Builder& builder, Value vector, unsigned offset, unsigned width) {
  const Function& function = builder.function;
  unsigned size = builder.type(vector).elementBits();
  Operands elements = function.operands(vector);
  if (size == 16 && offset % 16 == 0 && width == 32 && function.subtarget.has(target::Feature::PackedInstructions))
    return builder.bitcast(i32, builder.buildVector(elements.subspan(offset / 16, 2)));

  Value field = builder.undef(i32);
  for (unsigned filled = 0, count = 0; filled < width; filled += count) {
    unsigned position = (offset + filled) % size;
    count = std::min(width - filled, size - position);
    Value piece = readField(builder, elements[(offset + filled) / size], position, count);
    if (function.op(piece) == Op::Undef)
      continue;
    if (filled + count < width)
      piece = builder.bitAnd(piece, lowBitMask(count));
    piece = builder.shl(piece, filled);
    field = function.op(field) == Op::Undef ? piece : builder.bitOr(field, piece, flag::Disjoint);
  }
  return field;
}

/// A part of `value` that holds exactly the wanted bits, if there is one.
Value findWhole(const Function& function, Value value, unsigned offset, unsigned width) {
  while (true) {
    value = underlying(function, value);
    Type type = function.type(value);
    if (offset == 0 && width == type.bits())
      return value;
    bool isInOneElement = offset + width <= type.bits() && offset % type.elementBits() + width <= type.elementBits();
    if (function.op(value) != Op::BuildVector || !isInOneElement)
      return {};
    value = function.operand(value, offset / type.elementBits());
    offset %= type.elementBits();
  }
}

/// The dword that holds a 16-bit value, where there is one already.
Value findPair(Builder& builder, Value value, unsigned offset) {
  const Function& function = builder.function;
  Value source = underlying(function, value);
  Type type = function.type(source);
  bool isApart = function.op(source) == Op::BuildVector && type.elementBits() % 32 != 0;
  if (isApart || offset % 16 != 0 || builder.type(value).bits() < offset / 32 * 32 + 32 ||
      !function.subtarget.has(target::Feature::PackedInstructions))
    return {};
  return readField(builder, source, offset / 32 * 32, 32);
}

} // namespace

bool isInRegisters(const Function& function, Value value) {
  Type type = function.type(value);
  if (!isLegalType(type))
    return false;
  if (function.op(value) == Op::BuildVector)
    return hasLegalElements(function.subtarget, type);
  return function.op(value) != Op::Bitcast || !type.isVector() || isInRegisters(function, function.operand(value, 0));
}

Value readField(Builder& builder, Value value, unsigned offset, unsigned width) {
  const Function& function = builder.function;
  value = function.resolve(value);
  if (offset >= builder.type(value).bits())
    return builder.undef(i32);
  if (builder.type(value) == i32 && function.op(value) != Op::Undef)
    return builder.lshr(value, offset);
  width = std::min(width, builder.type(value).bits() - offset);
  value = underlying(function, value);
  Type type = builder.type(value);
  switch (function.op(value)) {
  case Op::Undef:
    return builder.undef(i32);
  case Op::Constant:
    return builder.int32(uint32_t(function[value].immediate >> offset));
  case Op::BuildVector:
    return readFromElements(builder, value, offset, width);
  default:
    break;
  }
  if (type.bits() < 32)
    return builder.lshr(builder.cast(Op::AnyExt, i32, builder.bitcast(type.asInteger(), value)), offset);
  bool hasDwordElements = type.isVector() && type.elementBits() == 32;
  auto dword = [&](unsigned index) {
    return hasDwordElements ? builder.bitcast(i32, builder.extract(value, index)) : builder.dword(value, index);
  };
  Value low = dword(offset / 32);
  if (offset % 32 + width <= 32)
    return builder.lshr(low, offset % 32);
  return builder.ternary(Op::FunnelShr, dword(offset / 32 + 1), low, builder.int32(offset % 32));
}

Value readDwords(Builder& builder, Type type, Value value, unsigned offset) {
  if (Value whole = findWhole(builder.function, value, offset, type.bits()))
    if (isInRegisters(builder.function, whole))
      return builder.bitcast(type, whole);
  Values dwords;
  for (unsigned i = 0; i < type.dwords(); ++i)
    dwords.push_back(readField(builder, value, offset + i * 32, 32));
  return builder.bitcast(type, builder.buildVector(dwords));
}

Value readBits(Builder& builder, Type type, Value value, unsigned offset) {
  if (type.bits() % 32 == 0 && !isOddInteger(type))
    return readDwords(builder, type, value, offset);
  if (type.isVector()) {
    Values elements;
    for (unsigned i = 0; i < type.lanes(); ++i)
      elements.push_back(readBits(builder, type.element(), value, offset + i * type.elementBits()));
    return builder.buildVector(elements);
  }
  if (Value whole = findWhole(builder.function, value, offset, type.bits()); whole && !builder.type(whole).isVector())
    return builder.bitcast(type, whole);
  if (type.bits() > 32)
    return builder.trunc(type, readDwords(builder, widenedType(type.bits()), value, offset));
  if (type.bits() == 16)
    if (Value pair = findPair(builder, value, offset))
      return builder.extract(builder.bitcast(type.withLanes(2), pair), offset / 16 % 2);
  return builder.bitcast(type, builder.trunc(type.asInteger(), readField(builder, value, offset, type.bits())));
}

} // namespace swell::lower
