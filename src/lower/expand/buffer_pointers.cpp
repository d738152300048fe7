// Turns accesses through buffer fat pointers into buffer intrinsics. It runs before legalisation, and cuts an access
// into pieces so that the hardware's range check drops no element that is in range.

#include "ir/intrinsics.h"
#include "lower/expand/expand.h"
#include "lower/legalize/legalize.h"
#include "support/error.h"
#include "target/encoding/instruction.h"

namespace swell::lower {

using namespace ir;

namespace {

Intrinsic bufferAtomic(AtomicOp op) {
  using enum Intrinsic;
  static constexpr std::pair<AtomicOp, Intrinsic> atomics[] = {
      {AtomicOp::Exchange, raw_ptr_buffer_atomic_swap}, {AtomicOp::Add, raw_ptr_buffer_atomic_add},
      {AtomicOp::Sub, raw_ptr_buffer_atomic_sub},       {AtomicOp::And, raw_ptr_buffer_atomic_and},
      {AtomicOp::Or, raw_ptr_buffer_atomic_or},         {AtomicOp::Xor, raw_ptr_buffer_atomic_xor},
      {AtomicOp::SMax, raw_ptr_buffer_atomic_smax},     {AtomicOp::SMin, raw_ptr_buffer_atomic_smin},
      {AtomicOp::UMax, raw_ptr_buffer_atomic_umax},     {AtomicOp::UMin, raw_ptr_buffer_atomic_umin},
      {AtomicOp::FAdd, raw_ptr_buffer_atomic_fadd},     {AtomicOp::FMax, raw_ptr_buffer_atomic_fmax},
      {AtomicOp::FMin, raw_ptr_buffer_atomic_fmin},     {AtomicOp::IncWrap, raw_ptr_buffer_atomic_inc},
      {AtomicOp::DecWrap, raw_ptr_buffer_atomic_dec},
  };
  for (auto [known, intrinsic] : atomics)
    if (known == op)
      return intrinsic;
  internalError("a buffer atomic without an instruction was not expanded");
}

/// A bound on the offset of a fat pointer, which starts at 0 where the pointer is made from a resource.
uint64_t largestOffset(const Function& function, KnownBitsAnalysis& known, Value offset, unsigned depth = 8) {
  auto largest = [&](Value part) { return largestOffset(function, known, part, depth - 1); };
  if (depth && function.op(offset) == Op::Add)
    return largest(function.operand(offset, 0)) + largest(function.operand(offset, 1));
  if (depth && function.op(offset) == Op::Extract && function[offset].immediate == 0) {
    Value pointer = function.operand(offset, 0);
    const Instruction& maker = function[pointer];
    if (maker.op == Op::AddrSpaceCast && maker.memory.sourceSpace == AddressSpace::BufferResource)
      return 0;
    if (maker.op == Op::InsertDynamic && function.isConstant(function.operand(pointer, 2), 0))
      return largest(function.operand(pointer, 1));
  }
  return known(offset).maybeOnes();
}

class BufferAccess {
public:
  BufferAccess(Builder& builder, KnownBitsAnalysis& known, Value value)
      : b(builder), instruction(b.function[value]), memory(instruction.memory), operands(b.function.operands(value)) {
    Value pointer = operands[0];
    offset = b.add(b.extract(pointer, 0), uint64_t(instruction.offset()));
    llvm::SmallVector<Value, 4> words;
    for (unsigned i = 1; i <= 4; ++i)
      words.push_back(b.extract(pointer, i));
    resource = b.buildVector(words);
    widestPiece = findWidestPiece(known);
  }

  Value run() {
    if (memory.ordering >= Ordering::Release)
      fence(Ordering::Release);
    Value result = access();
    if (instruction.op != Op::Store && memory.ordering >= Ordering::Acquire && memory.ordering != Ordering::Release)
      fence(Ordering::Acquire);
    return result;
  }

private:
  /// The hardware drops a whole access that starts below offset 0, and a whole dword that reaches past the end. So that
  /// neither takes along an element that is in range, a piece is no wider than its alignment, or else one element.
  unsigned findWidestPiece(KnownBitsAnalysis& known) const {
    constexpr unsigned widest = 16;
    Type type = instruction.op == Op::Store ? b.type(operands[1]) : instruction.type;
    if (memory.isAtomic() || b.function.attribute("relaxed-buffer-oob-mode"))
      return widest;
    unsigned unit = std::max<uint64_t>(memory.alignment(), std::bit_ceil(type.element().bytes()));
    return unit >= 4 && largestOffset(b.function, known, offset) <= INT32_MAX ? widest : std::min(unit, widest);
  }

  Value access() {
    switch (instruction.op) {
    case Op::Load:
      return load();
    case Op::Store:
      return store();
    case Op::AtomicRmw:
      return call(bufferAtomic(memory.atomicOp), instruction.type, {operands[1]}, 0, memory.bytes);
    default:
      return call(Intrinsic::raw_ptr_buffer_atomic_cmpswap, instruction.type, {operands[2], operands[1]}, 0,
                  memory.bytes);
    }
  }

  void fence(Ordering ordering) {
    b.access(Op::Fence, voidType, {},
             {.flags = uint16_t(memory.flags & access::OneAddressSpace), .ordering = ordering, .scope = memory.scope});
  }

  /// The cache policy that makes a read-modify-write atomic within its scope.
  uint32_t scopeBits() const {
    const target::Subtarget& subtarget = b.function.subtarget;
    if (subtarget.generation >= target::Generation::Gfx12 && memory.scope > Scope::Wavefront)
      return (unsigned(memory.scope) - unsigned(Scope::Wavefront)) << target::cache::scopeShift;
    return subtarget.has(target::Feature::CacheScopeBits) && memory.scope == Scope::System ? target::cache::sc1 : 0;
  }

  Value call(Intrinsic intrinsic, Type type, Operands data, unsigned position, unsigned bytes) {
    bool isGfx12 = b.function.subtarget.generation >= target::Generation::Gfx12;
    // An atomic load or store must not be served by a cache that other waves do not see, as a volatile one is not.
    bool bypassesCaches = memory.has(access::Volatile) || (memory.isAtomic() && instruction.op <= Op::Store);
    uint32_t policy = bypassesCaches ? uint32_t(1) << 31 : 0;
    if (memory.has(access::NonTemporal))
      policy |= isGfx12 && instruction.op <= Op::Store ? 1 : target::cache::slc;
    if (instruction.op > Op::Store)
      policy |= scopeBits();
    llvm::SmallVector<Value, 6> arguments(data.begin(), data.end());
    arguments.append({resource, b.add(offset, position), b.int32(0), b.int32(policy)});
    Instruction prototype(Op::Intrinsic, type, 0, uint64_t(intrinsic));
    prototype.memory =
        MemoryAccess::plain(AddressSpace::BufferResource, bytes, 1, bypassesCaches ? access::Volatile : 0);
    return b.append(prototype, arguments);
  }

  /// The largest unit, up to a dword, that the size and the alignment allow.
  Type granule() const {
    unsigned bytes = std::min({1u << std::countr_zero(memory.bytes), widestPiece, 4u});
    while (!isLegalAccess(b.function, memory.slice(0, bytes)))
      bytes /= 2;
    return Type::integer(bytes * 8);
  }

  /// Calls `visit(first, count)` for the granules of each instruction.
  template <typename Visit>
  void forEachPiece(Visit visit) const {
    unsigned total = memory.bytes / granule().bytes();
    unsigned most = granule() == i32 ? widestPiece / 4 : 1;
    for (unsigned first = 0; first < total; first += most)
      visit(first, std::min(most, total - first));
  }

  Value load() {
    Type unit = granule();
    llvm::SmallVector<Value, 16> units;
    forEachPiece([&](unsigned first, unsigned count) {
      Value piece =
          call(Intrinsic::raw_ptr_buffer_load, unit.withLanes(count), {}, first * unit.bytes(), count * unit.bytes());
      for (unsigned i = 0; i < count; ++i)
        units.push_back(b.extract(piece, i));
    });
    Value whole = b.buildVector(units);
    if (unsigned bits = instruction.type.bits(); bits % 8 != 0)
      whole = b.trunc(Type::integer(bits), b.bitcast(Type::integer(memory.bytes * 8), whole));
    return b.bitcast(instruction.type, whole);
  }

  Value store() {
    Type unit = granule();
    Value whole = operands[1];
    if (unsigned bits = b.type(whole).bits(); bits % 8 != 0)
      whole = b.zext(Type::integer(memory.bytes * 8), b.bitcast(Type::integer(bits), whole));
    whole = b.bitcast(unit.withLanes(memory.bytes / unit.bytes()), whole);
    forEachPiece([&](unsigned first, unsigned count) {
      llvm::SmallVector<Value, 4> units;
      for (unsigned i = 0; i < count; ++i)
        units.push_back(b.extract(whole, first + i));
      call(Intrinsic::raw_ptr_buffer_store, voidType, {b.buildVector(units)}, first * unit.bytes(),
           count * unit.bytes());
    });
    return b.undef(voidType);
  }

  Builder& b;
  const Instruction& instruction;
  const MemoryAccess& memory;
  Operands operands;
  Value offset;
  Value resource;
  unsigned widestPiece; ///< in bytes
};

} // namespace

Value expandBufferAccess(Builder& builder, KnownBitsAnalysis& known, Value access) {
  if (builder.function[access].memory.space != AddressSpace::BufferFatPointer)
    fail("an access through a strided buffer pointer is not supported");
  return BufferAccess(builder, known, access).run();
}

} // namespace swell::lower
