// Turns memcpy, memmove and memset into loads and stores, in a loop where they are many.

#include "lower/expand/expand.h"
#include "support/error.h"

namespace swell::lower {

using namespace ir;

namespace {

constexpr unsigned chunkBytes = 16;
constexpr uint64_t maxUnrolledBytes = 1024;
/// A move holds all its bytes in registers at once.
constexpr uint64_t maxUnrolledMoveBytes = 256;

class Expander {
public:
  Expander(Builder& builder, Value value)
      : b(builder), value(value), op(b.function.op(value)), destination(b.function.operand(value, 0)),
        source(b.function.operand(value, 1)), size(b.function.operand(value, 2)),
        writing(b.function[value].memory.ofDestination()), reading(b.function[value].memory.ofSource()) {}

  void run() {
    if (op == Op::MemSet)
      pattern = b.mul(b.zext(i32, source), 0x01010101);
    bool mayOverlap = op == Op::MemMove && sharesAddresses();
    auto bytes = b.function.constantBits(size);
    if (bytes && *bytes <= (mayOverlap ? maxUnrolledMoveBytes : maxUnrolledBytes))
      return transferUnrolled(0, *bytes, mayOverlap);

    // No 32-bit address space holds more than an i32 can count.
    bool isShort = pointerType(writing.space) != i64 || (op != Op::MemSet && pointerType(reading.space) != i64) ||
                   (bytes && *bytes <= INT32_MAX);
    size = b.resize(isShort ? i32 : i64, size);
    Value bulk = b.bitAnd(size, ~uint64_t(chunkBytes - 1));
    Value backwards = mayOverlap ? destinationIsHigher() : b.boolean(false);
    transferInLoop(bulk, size, 1, backwards, b.boolean(true));
    transferInLoop(b.constant(b.type(size), 0), bulk, chunkBytes, b.boolean(true), backwards);
    if (bytes && !mayOverlap)
      transferUnrolled(*bytes / chunkBytes * chunkBytes, *bytes, false);
    else
      transferInLoop(bulk, size, 1, b.bitNot(backwards), b.boolean(false));
  }

  void unroll() { transferUnrolled(0, b.function[size].immediate, false); }

private:
  bool sharesAddresses() const {
    if (writing.space == reading.space || writing.space == AddressSpace::Flat || reading.space == AddressSpace::Flat)
      return true;
    return !isSegment(writing.space) && !isSegment(reading.space);
  }

  Value destinationIsHigher() {
    if (b.type(destination).isVector() || b.type(source).isVector())
      fail("'memmove' through a buffer pointer is only supported up to ", maxUnrolledMoveBytes, " constant bytes");
    AddressSpace common = writing.space == reading.space ? writing.space : AddressSpace::Flat;
    Value to = b.addrSpaceCast(destination, writing.space, common);
    return b.icmp(Predicate::Ugt, to, b.addrSpaceCast(source, reading.space, common));
  }

  static Type typeOfChunk(unsigned bytes) { return bytes < 4 ? Type::integer(bytes * 8) : Type::tuple(bytes / 4); }

  Value read(Value address, uint64_t offset, const MemoryAccess& memory) {
    Type type = typeOfChunk(memory.bytes);
    if (op != Op::MemSet)
      return b.load(type, address, memory, int64_t(offset));
    return memory.bytes < 4 ? b.trunc(type, pattern) : b.splat(type.lanes(), pattern);
  }

  void transferUnrolled(uint64_t begin, uint64_t end, bool readsFirst) {
    llvm::SmallVector<std::pair<uint64_t, Value>, 16> chunks;
    auto writeChunks = [&] {
      for (auto [offset, data] : chunks)
        b.store(destination, data, writing.slice(offset, b.type(data).bytes()), int64_t(offset));
      chunks.clear();
    };
    constexpr size_t loadsInFlight = 4;
    for (uint64_t offset = begin; offset < end;) {
      unsigned rest = unsigned(std::min<uint64_t>(end - offset, chunkBytes));
      unsigned bytes = rest >= 4 ? rest / 4 * 4 : std::bit_floor(rest);
      chunks.emplace_back(offset, read(source, offset, reading.slice(offset, bytes)));
      offset += bytes;
      if (!readsFirst && chunks.size() == loadsInFlight)
        writeChunks();
    }
    writeChunks();
  }

  Value advance(Value pointer, Value offset) {
    if (!b.type(pointer).isVector())
      return b.ptrAdd(pointer, b.resize(b.type(pointer), offset), flag::NoUnsignedWrap | flag::InBounds);
    Value moved = b.add(b.extract(pointer, 0), offset);
    return b.emit(Op::InsertDynamic, b.type(pointer), {pointer, moved, b.int32(0)});
  }

  /// Transfers the bytes from `begin` to `end` if `enabled` holds, from the top down if `backwards` does.
  void transferInLoop(Value begin, Value end, unsigned step, Value enabled, Value backwards) {
    Value guard = b.bitAnd(b.icmp(Predicate::Ne, begin, end), enabled);
    if (b.function.isConstant(guard, 0))
      return;
    Value mirror = b.sub(b.add(begin, end), step);
    SimpleLoop loop(b, value, guard);
    Value position = loop.variable(begin);
    Value offset = b.select(backwards, b.sub(mirror, position), position);
    Value data = read(op == Op::MemSet ? source : advance(source, offset), 0, reading.slice(step, step));
    b.store(advance(destination, offset), data, writing.slice(step, step));
    Value next = b.add(position, step, flag::NoUnsignedWrap);
    loop.advance(position, next);
    loop.repeatWhile(b.icmp(Predicate::Ne, next, end));
  }

  Builder& b;
  Value value;
  Op op;
  Value destination;
  Value source; ///< for a memset, the byte
  Value size;
  Value pattern;
  MemoryAccess writing;
  MemoryAccess reading;
};

} // namespace

Value expandMemoryIntrinsic(Builder& builder, Value intrinsic) {
  Expander(builder, intrinsic).run();
  return builder.undef(voidType);
}

Value unrollCopy(Builder& builder, Value copy) {
  Expander(builder, copy).unroll();
  return builder.undef(voidType);
}

} // namespace swell::lower
