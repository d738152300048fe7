// Decides which atomic operations have an instruction that is right for their memory, and builds the others from
// compare-and-swap.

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

bool isOptional(AtomicOp op) {
  return op == AtomicOp::Nand || (op >= AtomicOp::FAdd && op != AtomicOp::IncWrap && op != AtomicOp::DecWrap);
}

bool hasInstruction(const target::Subtarget& subtarget, const MemoryAccess& memory, Type type) {
  if (!isOptional(memory.atomicOp))
    return true;
  for (const OptionalAtomic& row : optionalAtomics) {
    if (row.op != memory.atomicOp || row.type != type)
      continue;
    if (memory.space == AddressSpace::BufferFatPointer && (type == v2bf16 || type == i32))
      return false;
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
  if (subtarget.has(Feature::FineGrainedRemoteAtomics) &&
      (memory.scope != Scope::System || memory.has(access::NoRemoteMemory)))
    return true;
  return memory.has(access::NoFineGrainedMemory);
}

bool isNative(const Function& function, Value atomic) {
  const target::Subtarget& subtarget = function.subtarget;
  const MemoryAccess& memory = function[atomic].memory;
  Type type = function.type(atomic);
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
    if (memory.bytes == 8 && memory.space == AddressSpace::Flat && !memory.has(access::NotPrivate))
      return avoidingScratch();
    if (memory.bytes >= 4 && (instruction.op == Op::AtomicCmpXchg || isNative(function, atomic)))
      return {};
    return inLoop();
  }

private:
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

  /// A 64-bit flat atomic does nothing when its address is in scratch.
  Value avoidingScratch() {
    Block head = instruction.block;
    Value isPrivate = b.icmp(Predicate::Eq, b.high(operands[0]), apertureBase(b, AddressSpace::Private));
    Block join = function.splitBlock(atomic);
    Block inScratch = function.addBlock();
    Block elsewhere = function.addBlock();
    b.insertAtEnd(head);
    b.condBr(isPrivate, inScratch, elsewhere);
    b.insertAtEnd(inScratch);
    Value plain = withoutAtomicity(b.low(operands[0]), memory);
    b.br(join);
    b.insertAtEnd(elsewhere);
    Instruction shared = instruction;
    shared.memory.flags |= access::NotPrivate;
    Value old = b.append(shared, operands);
    b.br(join);
    return b.phi(join, type, {plain, old});
  }

  /// Rounds the address down to its dword, and gives the position of the value in that, in bits.
  Value alignAddress(Value& address) {
    bool isBuffer = b.type(address).isVector();
    Value exact = b.add(isBuffer ? b.extract(address, 0) : address, uint64_t(instruction.offset()));
    Value aligned = b.bitAnd(exact, ~uint64_t(3));
    address = isBuffer ? b.emit(Op::InsertDynamic, b.type(address), {address, aligned, b.int32(0)}) : aligned;
    return b.shl(b.bitAnd(b.trunc(i32, exact), 3), 3);
  }

  Value inLoop() {
    Type bits = Type::integer(type.bits());
    Type word = memory.bytes == 8 ? i64 : i32;
    Value address = operands[0];
    int64_t offset = instruction.offset();
    Value shift = b.constant(word, 0);
    if (memory.alignment() < 4) {
      shift = alignAddress(address);
      offset = 0;
    }
    Value others = b.bitNot(b.shl(b.constant(word, lowBitMask(type.bits())), shift));
    MemoryAccess swap = memory;
    swap.bytes = word.bytes();
    swap.alignmentLog2 = uint8_t(std::countr_zero(swap.bytes));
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
