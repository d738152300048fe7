#include "ir/builder.h"

#include "ir/fold.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APInt.h>

namespace swell::ir {

void Builder::insertBefore(Value value) {
  currentBlock = function[value].block;
  position = value;
  location = function[value].location;
}

void Builder::insertAfter(Value value) {
  insertBefore(value);
  do
    position = function.next(position);
  while (position && traitsOf(function.op(position)) & trait::Pinned);
}

void Builder::insertAtEnd(Block block) {
  Value last = function[block].last;
  currentBlock = block;
  position = last && function[last].isTerminator() ? last : Value();
}

Value Builder::emit(const Instruction& prototype, Operands operands) {
  if (operands.size() > 3)
    if (Value folded = fold(*this, prototype, operands))
      return folded;
  if (operands.empty() || operands.size() > 3)
    return append(prototype, operands);

  std::array<Value, 3> storage;
  std::span<Value> current(storage.data(), operands.size());
  for (size_t i = 0; i < current.size(); ++i)
    current[i] = function.resolve(operands[i]);
  if (current.size() == 2 && function.isConstant(current[0]) && !function.isConstant(current[1])) {
    if (traitsOf(prototype.op) & trait::Commutative) {
      std::swap(current[0], current[1]);
    } else if (prototype.op == Op::ICmp || prototype.op == Op::FCmp) {
      Instruction mirrored = prototype;
      mirrored.immediate = uint64_t(swapped(prototype.predicate()));
      return emit(mirrored, {current[1], current[0]});
    }
  }
  if (Value folded = fold(*this, prototype, current))
    return folded;
  return append(prototype, current);
}

Value Builder::append(const Instruction& prototype, Operands operands) {
  Value value = function.create(prototype, operands);
  Instruction& instruction = function[value];
  Traits traits = instruction.traits();
  bool divergent = traits & trait::Divergent;
  for (Value operand : function.operands(value))
    divergent |= function[operand].divergent;
  instruction.divergent = divergent && !(traits & trait::Uniform);
  instruction.location = location;
  // The instruction that marked the place may have been replaced since.
  while (position && !function[position].block)
    position = function.next(position);
  function.insert(value, currentBlock, position);
  return value;
}

Value Builder::constant(Type type, uint64_t value) {
  if (type.isVector())
    return splat(type.lanes(), constant(type.element(), value));
  if (type.bits() <= 64)
    return function.constant(type, value);
  llvm::SmallVector<uint64_t, 4> words((type.bits() + 63) / 64, uint64_t(int64_t(value) >> 63));
  words[0] = value;
  return constantFromWords(type, words);
}

Value Builder::floatConstant(Type type, double value) {
  llvm::APFloat number(value);
  bool inexact = false;
  number.convert(semanticsOf(type.element()), llvm::APFloat::rmNearestTiesToEven, &inexact);
  return constant(type, number.bitcastToAPInt().getZExtValue());
}

Value Builder::constantFromWords(Type type, std::span<const uint64_t> words) {
  auto word = [&](unsigned index) { return index < words.size() ? words[index] : 0; };
  if (type.bits() <= 64)
    return function.constant(type, word(0));
  llvm::SmallVector<Value, 16> parts;
  if (type.isVector() && 64 % type.elementBits() == 0) {
    for (unsigned bit = 0; bit < type.bits(); bit += type.elementBits())
      parts.push_back(function.constant(type.element(), word(bit / 64) >> bit % 64));
    return buildVector(parts);
  }
  if (type.isVector()) {
    llvm::APInt all(type.bits(), 0);
    if (!words.empty())
      all = llvm::APInt(type.bits(), llvm::ArrayRef(words.data(), words.size()));
    for (unsigned bit = 0; bit < type.bits(); bit += type.elementBits()) {
      llvm::APInt element = all.extractBits(type.elementBits(), bit);
      parts.push_back(constantFromWords(type.element(), {element.getRawData(), element.getNumWords()}));
    }
    return buildVector(parts);
  }
  unsigned count = (type.bits() + 63) / 64;
  for (unsigned i = 0; i < count; ++i)
    parts.push_back(int64(word(i)));
  return trunc(type, bitcast(Type::integer(count * 64), buildVector(parts)));
}

Value Builder::icmp(Predicate predicate, Value a, Value b) {
  return emit(Op::ICmp, type(a).withElement(i1), {a, b}, 0, uint64_t(predicate));
}

Value Builder::fcmp(Predicate predicate, Value a, Value b, Flags flags) {
  return emit(Op::FCmp, type(a).withElement(i1), {a, b}, flags, uint64_t(predicate));
}

Value Builder::resize(Type to, Value value, Op extension) {
  return cast(to.elementBits() < type(value).elementBits() ? Op::Trunc : extension, to, value);
}

Value Builder::addrSpaceCast(Value pointer, AddressSpace from, AddressSpace to, Flags flags) {
  if (from == to)
    return pointer;
  Instruction cast(Op::AddrSpaceCast, pointerType(to), flags);
  cast.memory.sourceSpace = from;
  cast.memory.space = to;
  return append(cast, {pointer});
}

Value Builder::buildVector(Operands elements) {
  return emit(Op::BuildVector, type(elements[0]).withLanes(unsigned(elements.size())), elements);
}

Value Builder::splat(unsigned lanes, Value element) {
  return buildVector(llvm::SmallVector<Value, 16>(lanes, element));
}

Value Builder::extract(Value vector, unsigned index) {
  return emit(Op::Extract, type(vector).element(), {vector}, 0, index);
}

Value Builder::dword(Value value, unsigned index) {
  // Looking through casts first saves making a Bitcast that the extraction would fold away.
  value = function.resolve(value);
  Type tuple = Type::tuple(type(value).dwords());
  Op op = function.op(value);
  bool isWidenedDword = (op == Op::ZExt || op == Op::SExt) && type(function.operand(value, 0)) == i32;
  if (isWidenedDword && index == 0)
    return function.operand(value, 0);
  if (isWidenedDword && op == Op::ZExt)
    return int32(0);
  return extract(bitcast(tuple, value), index);
}

Value Builder::load(Type type, Value address, const MemoryAccess& memory, int64_t offset) {
  return access(Op::Load, type, {address}, memory, offset);
}

Value Builder::store(Value address, Value value, const MemoryAccess& memory, int64_t offset) {
  return access(Op::Store, voidType, {address, value}, memory, offset);
}

Value Builder::access(Op op, Type type, Operands operands, const MemoryAccess& memory, int64_t offset) {
  Instruction instruction(op, type, 0, uint64_t(offset));
  instruction.memory = memory;
  return append(instruction, operands);
}

Value Builder::phi(Block block, Type type, Operands operands) {
  Value value = function.create(Instruction(Op::Phi, type), operands);
  for (Value operand : function.operands(value))
    function[value].divergent |= function[operand].divergent;
  function.insert(value, block, function[block].first);
  return value;
}

void Builder::br(Block target) {
  append({Op::Br, voidType}, {});
  function.addEdge(currentBlock, target);
}

void Builder::condBr(Value condition, Block ifTrue, Block ifFalse) {
  append({Op::CondBr, voidType}, {condition});
  function.addEdge(currentBlock, ifTrue);
  function.addEdge(currentBlock, ifFalse);
}

} // namespace swell::ir
