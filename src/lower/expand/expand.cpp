// Hands each operation that needs a loop or new accesses to its expansion, and expands what that builds in turn. It
// assumes nothing of the control flow.

#include "lower/expand/expand.h"

namespace swell::lower {

using namespace ir;

namespace {

/// Long division, a bit at a time. The quotient moves into the dividend's place as that is shifted out.
Value divideInLoop(Builder& b, Value before, Op op, Value x, Value y) {
  Type type = b.type(x);
  bool isSigned = op == Op::SDiv || op == Op::SRem;
  bool wantsRemainder = op == Op::URem || op == Op::SRem;
  Value dividend = isSigned ? b.unary(Op::Abs, x) : x;
  Value divisor = isSigned ? b.unary(Op::Abs, y) : y;
  Value zero = b.constant(type, 0);
  Value skipped = b.unary(Op::LeadingZeros, b.bitOr(dividend, 1), flag::ZeroIsPoison);
  Value aligned = b.shl(dividend, skipped);
  Value first = b.trunc(i32, skipped);

  SimpleLoop loop(b, before);
  Value position = loop.variable(first);
  Value bits = loop.variable(aligned);
  Value partial = loop.variable(zero);
  Value shifted = b.bitOr(b.shl(partial, 1), b.lshr(bits, type.bits() - 1));
  Value fits = b.icmp(Predicate::Uge, shifted, divisor);
  Value remainder = b.select(fits, b.sub(shifted, divisor), shifted);
  Value quotient = b.bitOr(b.shl(bits, 1), b.zext(type, fits));
  Value next = b.add(position, 1);
  loop.advance(position, next);
  loop.advance(bits, quotient);
  loop.advance(partial, remainder);
  loop.repeatWhile(b.icmp(Predicate::Ult, next, type.bits()));

  Value result = wantsRemainder ? remainder : quotient;
  if (!isSigned)
    return result;
  Value sign = b.ashr(wantsRemainder ? x : b.bitXor(x, y), type.bits() - 1);
  return b.sub(b.bitXor(result, sign), sign);
}

/// The exponent of a constant of more than 64 bits that is a power of two.
std::optional<unsigned> exactLogarithm(const Function& function, Value value) {
  unsigned bits = function.type(value).bits();
  while (function.op(value) == Op::Trunc || function.op(value) == Op::Bitcast)
    value = function.operand(value, 0);
  if (function.op(value) != Op::BuildVector || function.type(value).element() != i64)
    return std::nullopt;
  std::optional<unsigned> exponent;
  for (unsigned i = 0; i < function.type(value).lanes(); ++i) {
    std::optional<uint64_t> word = function.constantBits(function.operand(value, i));
    if (word == 0)
      continue;
    if (!word || exponent || !std::has_single_bit(*word))
      return std::nullopt;
    exponent = i * 64 + std::countr_zero(*word);
  }
  return exponent < bits ? exponent : std::nullopt;
}

Value divideWide(Builder& b, Value before, Op op, Value x, Value y) {
  if (auto exponent = exactLogarithm(b.function, y); exponent && (op == Op::UDiv || op == Op::URem))
    return op == Op::UDiv ? b.lshr(x, *exponent) : b.bitAnd(x, b.sub(y, 1));
  return divideInLoop(b, before, op, x, y);
}

Value expandWideDivision(Builder& b, Value division) {
  const Function& function = b.function;
  llvm::SmallVector<Value, 4> results;
  for (unsigned i = 0; i < b.type(division).lanes(); ++i) {
    Value x = b.extract(function.operand(division, 0), i);
    results.push_back(divideWide(b, division, function.op(division), x, b.extract(function.operand(division, 1), i)));
  }
  return b.buildVector(results);
}

Value expand(Builder& builder, KnownBitsAnalysis& known, Value value) {
  const Instruction& instruction = builder.function[value];
  builder.insertBefore(value);
  switch (instruction.op) {
  case Op::UDiv:
  case Op::SDiv:
  case Op::URem:
  case Op::SRem:
    return expandWideDivision(builder, value);
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet:
    return expandMemoryIntrinsic(builder, value);
  case Op::Intrinsic:
    return expandWaveReduction(builder, value);
  case Op::DynamicAlloca:
    makeAllocaSizeUniform(builder, value);
    return {};
  case Op::AtomicRmw:
  case Op::AtomicCmpXchg:
    if (Value expanded = expandAtomic(builder, value))
      return expanded;
    [[fallthrough]];
  default:
    return instruction.memory.space >= AddressSpace::BufferFatPointer ? expandBufferAccess(builder, known, value)
                                                                      : Value();
  }
}

bool mayNeedExpansion(const Instruction& instruction) {
  switch (instruction.op) {
  case Op::UDiv:
  case Op::SDiv:
  case Op::URem:
  case Op::SRem:
    return instruction.type.elementBits() > 64;
  case Op::Load:
  case Op::Store:
    return instruction.memory.space >= AddressSpace::BufferFatPointer;
  case Op::AtomicRmw:
  case Op::AtomicCmpXchg:
  case Op::MemCopy:
  case Op::MemMove:
  case Op::MemSet:
  case Op::DynamicAlloca:
    return true;
  case Op::Intrinsic:
    return isWaveReduction(instruction);
  default:
    return false;
  }
}

} // namespace

SimpleLoop::SimpleLoop(Builder& builder, Value before, Value guard) : builder(builder), before(before) {
  Block head = builder.function[before].block;
  exit = builder.function.splitBlock(before);
  body = builder.function.addBlock();
  builder.insertAtEnd(head);
  if (guard && !builder.function.isConstant(guard, 1))
    builder.condBr(guard, body, exit);
  else
    builder.br(body);
  builder.insertAtEnd(body);
}

void SimpleLoop::repeatWhile(Value condition) {
  builder.condBr(condition, body, exit);
  builder.insertBefore(before);
}

opt::ChangedControlFlow expandOperations(Function& function) {
  const uint32_t blockCount = function.blockCount();
  Builder builder(function);
  KnownBitsAnalysis known(function);
  std::vector<Value> pending;
  auto addPending = [&](Value value) {
    if (function[value].block && mayNeedExpansion(function[value]))
      pending.push_back(value);
  };
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      addPending(value);

  // Going backwards, splitting a block moves each instruction once.
  while (!pending.empty()) {
    Value value = pending.back();
    pending.pop_back();
    uint32_t firstNew = function.valueCount();
    if (Value replacement = expand(builder, known, value))
      function.replace(value, replacement);
    for (uint32_t index = firstNew; index < function.valueCount(); ++index)
      addPending(Value(index));
  }
  return function.blockCount() != blockCount;
}

} // namespace swell::lower
