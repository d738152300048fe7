// Decides which atomic operations have an instruction that is right for their memory. The others become an equal
// operation that has one, or a branch on the address space, and only in the last resort a loop of compare-and-swap.

#include "lower/abi/abi.h"
#include "lower/expand/expand.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::lower {

using namespace ir;
using target::Feature;
using target::Opcode;

namespace {

/// The instructions for an operation that only some processors have.
struct OptionalAtomic {
  AtomicOp op;
  Type type;
  Opcode local;
  Opcode flat;
  Opcode global;
};

using enum Opcode;
// clang-format off
constexpr OptionalAtomic optionalAtomics[] = {
    {AtomicOp::FAdd,    f32,    ds_add_f32,       flat_atomic_add_f32,      buffer_atomic_add_f32},
    {AtomicOp::FAdd,    f64,    ds_add_f64,       flat_atomic_add_f64,      buffer_atomic_add_f64},
    {AtomicOp::FAdd,    v2f16,  ds_pk_add_f16,    flat_atomic_pk_add_f16,   buffer_atomic_pk_add_f16},
    {AtomicOp::FAdd,    v2bf16, ds_pk_add_bf16,   flat_atomic_pk_add_bf16,  global_atomic_pk_add_bf16},
    {AtomicOp::FMin,    f32,    ds_min_f32,       flat_atomic_min_f32,      buffer_atomic_min_f32},
    {AtomicOp::FMax,    f32,    ds_max_f32,       flat_atomic_max_f32,      buffer_atomic_max_f32},
    {AtomicOp::FMin,    f64,    ds_min_f64,       flat_atomic_min_f64,      buffer_atomic_min_f64},
    {AtomicOp::FMax,    f64,    ds_max_f64,       flat_atomic_max_f64,      buffer_atomic_max_f64},
    {AtomicOp::SubCond, i32,    ds_cond_sub_u32,  flat_atomic_cond_sub_u32, invalid},
    {AtomicOp::SubSat,  i32,    ds_sub_clamp_u32, flat_atomic_csub_u32,     invalid},
};
// clang-format on

bool isFloat(AtomicOp op) {
  return op >= AtomicOp::FAdd && op <= AtomicOp::FMinimum;
}

bool isOptional(AtomicOp op) {
  return isFloat(op) || op == AtomicOp::Nand || op == AtomicOp::SubCond || op == AtomicOp::SubSat;
}

bool hasInstruction(const target::Subtarget& subtarget, const MemoryAccess& memory, Type type) {
  if (!isOptional(memory.atomicOp))
    return true;
  for (const OptionalAtomic& row : optionalAtomics) {
    if (row.op != memory.atomicOp || row.type != type)
      continue;
    if (memory.space == AddressSpace::BufferFatPointer && (type == v2bf16 || type == i32))
      return type == v2bf16 && hasOpcode(subtarget, buffer_atomic_pk_add_bf16);
    Opcode opcode = isSegment(memory.space) ? row.local : row.global;
    return hasOpcode(subtarget, memory.space == AddressSpace::Flat || opcode == Opcode::invalid ? row.flat : opcode);
  }
  return false;
}

/// Over PCIe only exchange, add and compare-and-swap are atomic, and fine-grained memory may drop floating-point
/// atomics. Metadata on the instruction rules such memory out.
bool worksOnItsMemory(const target::Subtarget& subtarget, const MemoryAccess& memory) {
  if (isSegment(memory.space) || memory.atomicOp == AtomicOp::Exchange || memory.atomicOp == AtomicOp::Add)
    return true;
  if (memory.has(access::NoRemoteMemory) && !isFloat(memory.atomicOp))
    return true;
  if (subtarget.has(Feature::FineGrainedRemoteAtomics) &&
      (memory.scope != Scope::System || memory.has(access::NoRemoteMemory)))
    return true;
  return memory.has(access::NoFineGrainedMemory);
}

bool isNative(const Function& function, const MemoryAccess& memory, Type type) {
  const target::Subtarget& subtarget = function.subtarget;
  if (!hasInstruction(subtarget, memory, type) || !worksOnItsMemory(subtarget, memory))
    return false;
  if (memory.atomicOp != AtomicOp::FAdd || isSegment(memory.space))
    return true;
  bool mayFlush = memory.has(access::IgnoreDenormalMode) || function.floatMode.f32.flushes();
  if (type == f32 && !mayFlush && !subtarget.has(Feature::AtomicFaddDenormals))
    return false;
  return subtarget.has(Feature::AtomicFaddReturns) || memory.has(access::UnusedResult);
}

Value apply(Builder& b, AtomicOp op, Value old, Value operand) {
  static constexpr std::pair<AtomicOp, Op> binary[] = {
      {AtomicOp::Add, Op::Add},       {AtomicOp::Sub, Op::Sub},          {AtomicOp::And, Op::And},
      {AtomicOp::Or, Op::Or},         {AtomicOp::Xor, Op::Xor},          {AtomicOp::SMax, Op::SMax},
      {AtomicOp::SMin, Op::SMin},     {AtomicOp::UMax, Op::UMax},        {AtomicOp::UMin, Op::UMin},
      {AtomicOp::FAdd, Op::FAdd},     {AtomicOp::FSub, Op::FSub},        {AtomicOp::FMax, Op::MaxNum},
      {AtomicOp::FMin, Op::MinNum},   {AtomicOp::FMaximum, Op::Maximum}, {AtomicOp::FMinimum, Op::Minimum},
      {AtomicOp::SubSat, Op::USubSat}};
  for (auto [known, operation] : binary)
    if (known == op)
      return b.binary(operation, old, operand);
  switch (op) {
  case AtomicOp::Nand:
    return b.bitNot(b.bitAnd(old, operand));
  case AtomicOp::IncWrap: {
    Value wraps = b.icmp(Predicate::Uge, old, operand);
    return b.select(wraps, b.constant(b.type(old), 0), b.add(old, 1));
  }
  case AtomicOp::DecWrap: {
    // Zero becomes the largest number, so one minimum covers both ways to wrap.
    return b.binary(Op::UMin, b.sub(old, 1), operand);
  }
  case AtomicOp::SubCond: {
    Value fits = b.icmp(Predicate::Uge, old, operand);
    return b.select(fits, b.sub(old, operand), old);
  }
  default:
    return operand;
  }
}

class AtomicExpander {
public:
  AtomicExpander(Builder& builder, Value atomic)
      : b(builder), function(builder.function), atomic(atomic), instruction(function[atomic]),
        memory(instruction.memory), operands(function.operands(atomic)), type(instruction.type) {}

  Value run() {
    if (memory.space == AddressSpace::Private)
      return withoutAtomicity(operands[0], memory);
    if (memory.bytes > 8 || memory.alignment() < memory.bytes)
      fail("an atomic operation on ", memory.bytes, " bytes with alignment ", memory.alignment(), " is not supported");
    if (memory.bytes == 8 && mayBePrivate())
      return splitOff(AddressSpace::Private);
    if (instruction.op == Op::AtomicCmpXchg)
      return memory.bytes >= 4 ? Value() : inLoop();
    if (memory.bytes < 4)
      return isBitwise() && !type.isVector() && isNative(function, memory, i32) ? onWholeDword() : inLoop();
    if (isNative(function, memory, type))
      return {};
    if (Value sum = asSum())
      return sum;
    if (memory.space == AddressSpace::Flat && function.subtarget.has(Feature::ApertureRegisters) &&
        needsNoLoopIn(AddressSpace::Local) && needsNoLoopIn(AddressSpace::Global))
      return splitOff(mayBePrivate() ? AddressSpace::Private : AddressSpace::Local);
    return inLoop();
  }

private:
  bool mayBePrivate() const { return memory.space == AddressSpace::Flat && !memory.has(access::NotPrivate); }
  bool isBitwise() const {
    return memory.atomicOp == AtomicOp::And || memory.atomicOp == AtomicOp::Or || memory.atomicOp == AtomicOp::Xor;
  }

  MemoryAccess in(AddressSpace space) const {
    MemoryAccess moved = memory;
    moved.space = space;
    return moved;
  }

  bool needsNoLoopIn(AddressSpace space) const {
    MemoryAccess moved = in(space);
    moved.atomicOp = moved.atomicOp == AtomicOp::FSub ? AtomicOp::FAdd : moved.atomicOp;
    return isNative(function, moved, type);
  }

  /// The same atomic with another description, address and operand.
  Value repeat(const MemoryAccess& access, Value address, Value operand) {
    llvm::SmallVector<Value, 3> changed(operands.begin(), operands.end());
    changed[0] = address;
    changed[1] = operand;
    return b.access(instruction.op, type, changed, access, instruction.offset());
  }

  /// Addition has an instruction, and works on remote memory, where subtraction and the logical operations may not.
  /// LLVM makes `or 0` of every atomic that changes nothing.
  Value asSum() {
    const AtomicOp op = memory.atomicOp;
    MemoryAccess sum = memory;
    sum.atomicOp = isFloat(op) ? AtomicOp::FAdd : AtomicOp::Add;
    if (!isNative(function, sum, type))
      return {};
    if (op == AtomicOp::Sub)
      return repeat(sum, operands[0], b.sub(b.constant(type, 0), operands[1]));
    if (op == AtomicOp::FSub)
      return repeat(sum, operands[0], b.emit(Op::FNeg, type, {operands[1]}));
    bool changesNothing = (op == AtomicOp::Or || op == AtomicOp::Xor) && function.isConstant(operands[1], 0);
    return changesNothing ? repeat(sum, operands[0], operands[1]) : Value();
  }

  Value updated(Value old) {
    if (instruction.op == Op::AtomicRmw)
      return apply(b, memory.atomicOp, old, operands[1]);
    return b.select(b.icmp(Predicate::Eq, old, operands[1]), operands[2], old);
  }

  /// No other lane can see private memory.
  Value withoutAtomicity(Value address, const MemoryAccess& original) {
    MemoryAccess plain = MemoryAccess::plain(AddressSpace::Private, original.bytes, original.alignment(),
                                             original.flags & access::Volatile);
    Value old = b.load(type, address, plain, instruction.offset());
    b.store(address, updated(old), plain, instruction.offset());
    return old;
  }

  /// Gives a flat atomic a branch of its own for addresses in `segment`. In scratch a 64-bit one does nothing, and
  /// some processors have an instruction for LDS and one for global memory, but none for both.
  Value splitOff(AddressSpace segment) {
    const bool isPrivate = segment == AddressSpace::Private;
    Block head = instruction.block;
    Value isInside = b.icmp(Predicate::Eq, b.high(operands[0]), apertureBase(b, segment));
    Block join = function.splitBlock(atomic);
    Block inside = function.addBlock();
    Block outside = function.addBlock();
    b.insertAtEnd(head);
    b.condBr(isInside, inside, outside);
    b.insertAtEnd(inside);
    Value offset = b.low(operands[0]);
    Value first = isPrivate ? withoutAtomicity(offset, memory) : repeat(in(segment), offset, operands[1]);
    b.br(join);
    b.insertAtEnd(outside);
    MemoryAccess rest = in(isPrivate ? AddressSpace::Flat : AddressSpace::Global);
    rest.flags |= access::NotPrivate;
    Value second = repeat(rest, operands[0], operands[1]);
    b.br(join);
    return b.phi(join, type, {first, second});
  }

  /// Rounds the address down to its dword, and gives the position of the value in that, in bits.
  Value alignAddress(Value& address) {
    bool isBuffer = b.type(address).isVector();
    Value exact = b.add(isBuffer ? b.extract(address, 0) : address, uint64_t(instruction.offset()));
    Value aligned = b.bitAnd(exact, ~uint64_t(3));
    address = isBuffer ? b.emit(Op::InsertDynamic, b.type(address), {address, aligned, b.int32(0)}) : aligned;
    return b.shl(b.bitAnd(b.trunc(i32, exact), 3), 3);
  }

  /// The word or the pair of words that holds the value.
  struct Container {
    Type type;
    Value address;
    int64_t offset;
    Value shift;  ///< where the value lies in it
    Value others; ///< the mask of its other bits
    MemoryAccess memory;
  };

  Container container() {
    Type word = memory.bytes == 8 ? i64 : i32;
    Container result{word, operands[0], instruction.offset(), b.constant(word, 0), {}, memory};
    if (memory.alignment() < 4) {
      result.shift = alignAddress(result.address);
      result.offset = 0;
    }
    result.others = b.bitNot(b.shl(b.constant(word, lowBitMask(type.bits())), result.shift));
    result.memory.bytes = word.bytes();
    result.memory.alignmentLog2 = uint8_t(std::countr_zero(word.bytes()));
    return result;
  }

  /// A logical operation on a byte or a half is one on its dword that leaves the other bits alone.
  Value onWholeDword() {
    auto [word, address, offset, shift, others, whole] = container();
    Value field = b.shl(b.zext(word, operands[1]), shift);
    if (memory.atomicOp == AtomicOp::And)
      field = b.bitOr(field, others, flag::Disjoint);
    return b.trunc(type, b.lshr(b.access(Op::AtomicRmw, word, {address, field}, whole, offset), shift));
  }

  Value inLoop() {
    Type bits = Type::integer(type.bits());
    auto [word, address, offset, shift, others, swap] = container();
    swap.atomicOp = {};
    Value first = b.load(word, address, MemoryAccess::plain(memory.space, swap.bytes, swap.bytes), offset);

    SimpleLoop loop(b, atomic);
    Value expected = loop.variable(first);
    Value old = b.bitcast(type, b.trunc(bits, b.lshr(expected, shift)));
    Value field = b.shl(b.zext(word, b.bitcast(bits, updated(old))), shift);
    Value desired = b.bitOr(b.bitAnd(expected, others), field, flag::Disjoint);
    Value seen = b.access(Op::AtomicCmpXchg, word, {address, expected, desired}, swap, offset);
    loop.advance(expected, seen);
    loop.repeatWhile(b.icmp(Predicate::Ne, seen, expected));
    return b.bitcast(type, b.trunc(bits, b.lshr(seen, shift)));
  }

  Builder& b;
  Function& function;
  Value atomic;
  const Instruction& instruction;
  const MemoryAccess& memory;
  Operands operands;
  Type type;
};

} // namespace

Value expandAtomic(Builder& builder, Value atomic) {
  return AtomicExpander(builder, atomic).run();
}

} // namespace swell::lower
