// Splits loads and stores into accesses that the hardware can make, and expands casts between address spaces.

#include "lower/abi/abi.h"
#include "lower/legalize/legality.h"
#include "lower/legalize/legalize.h"
#include "lower/legalize/legalizer.h"
#include "support/error.h"

#include <llvm/ADT/StringRef.h>

namespace swell::lower {

using namespace ir;

namespace {

struct Piece {
  unsigned offset;
  MemoryAccess memory;
};

/// Covers an access with the largest legal pieces.
llvm::SmallVector<Piece, 4> piecesOf(const Function& function, const MemoryAccess& memory) {
  if (memory.isAtomic() && (memory.bytes > 8 || memory.alignment() < memory.bytes))
    fail("an atomic access of ", memory.bytes, " bytes with alignment ", memory.alignment(), " is not supported");
  if (memory.isAtomic() && memory.space != AddressSpace::Private)
    return {{0, memory}};
  llvm::SmallVector<Piece, 4> pieces;
  for (unsigned offset = 0; offset < memory.bytes; offset += pieces.back().memory.bytes) {
    for (unsigned size : {64, 32, 16, 12, 8, 4, 2, 1}) {
      if (size <= memory.bytes - offset && isLegalAccess(function, memory.slice(offset, size))) {
        pieces.push_back({offset, memory.slice(offset, size)});
        break;
      }
    }
  }
  return pieces;
}

Value widenConstantAddress(Builder& builder, Value address) {
  uint32_t high = 0;
  if (llvm::StringRef(builder.function.attribute("amdgpu-32bit-address-high-bits").value_or("0")).getAsInteger(0, high))
    fail("the attribute amdgpu-32bit-address-high-bits needs a number");
  return high == 0 ? builder.zext(i64, address) : builder.pair(address, builder.int32(high));
}

/// Whether a legal access can move a value of `type` as it is.
bool fitsRegisters(Type type, unsigned bytes) {
  return type != i1 && isLegalType(type) &&
         (type.bytes() == bytes || (bytes < 4 && !type.isVector() && type.dwords() == 1));
}

/// The bytes of a load as a vector, or a scalar, whose elements are as large as its smallest piece.
Value loadPieces(Builder& builder, const Instruction& load, Value address, std::span<const Piece> pieces) {
  unsigned granule = load.type.elementBits() == 64 ? 8 : 4;
  for (const Piece& piece : pieces)
    granule = std::min(granule, 1u << std::countr_zero(piece.memory.bytes));
  Type element = granule * 8 == load.type.elementBits() ? load.type.element() : Type::integer(granule * 8);
  Values elements;
  for (Piece piece : pieces) {
    piece.memory.flags &= ~access::SignExtend;
    Type type = element.withLanes(piece.memory.bytes / granule);
    Value loaded = builder.load(type, address, piece.memory, load.offset() + piece.offset);
    for (unsigned i = 0; i < type.lanes(); ++i)
      elements.push_back(builder.extract(loaded, i));
  }
  return builder.buildVector(elements);
}

} // namespace

Value legalizeLoad(Builder& builder, const Instruction& load, Value address, Op extension) {
  Type type = load.type;
  MemoryAccess memory = load.memory;
  if (memory.space == AddressSpace::Constant32) {
    memory.space = AddressSpace::Constant;
    return builder.load(type, widenConstantAddress(builder, builder.ptrAdd(address, uint64_t(load.offset()))), memory);
  }
  auto pieces = piecesOf(builder.function, memory);
  if (pieces.size() > 1) {
    Value bytes = loadPieces(builder, load, address, pieces);
    if (type.bits() == memory.bytes * 8)
      return builder.bitcast(type, bytes);
    Op widening = memory.has(access::SignExtend) ? Op::SExt : Op::ZExt;
    return builder.bitcast(type, builder.resize(Type::integer(type.bits()),
                                                builder.bitcast(Type::integer(memory.bytes * 8), bytes), widening));
  }

  bool isExtendedHalf = type == i16 && memory.bytes == 2 && extension != Op::AnyExt;
  if (fitsRegisters(type, memory.bytes) && !isExtendedHalf)
    return {};
  bool fillsBytes = type.isInteger() && !type.isVector() && type.bits() == memory.bytes * 8;
  if (fillsBytes && memory.bytes < 4 && extension == Op::SExt)
    memory.flags |= access::SignExtend;
  Value loaded = builder.load(Type::tuple((memory.bytes + 3) / 4), address, memory, load.offset());
  Flags known = memory.has(access::SignExtend) ? flag::NoSignedWrap : flag::NoUnsignedWrap;
  if (memory.bytes < 4 && fillsBytes)
    return builder.cast(Op::Trunc, type, loaded, known);
  return readBits(builder, type, loaded);
}

Value legalizeStore(Builder& builder, const Instruction& store, Value address, Value value) {
  Type type = builder.type(value);
  MemoryAccess memory = store.memory;
  memory.flags &= ~(access::Invariant | access::Unclobbered);
  if (memory.space == AddressSpace::Constant32)
    fail("a store to the 32-bit constant address space is not supported");
  if (builder.function.op(value) == Op::Undef && memory.isSimple())
    return builder.undef(voidType);
  if (type.bits() % 8 != 0) {
    Value bits = builder.bitcast(Type::integer(type.bits()), value);
    return builder.store(address, builder.zext(Type::integer(type.bytes() * 8), bits), memory, store.offset());
  }
  auto pieces = piecesOf(builder.function, memory);
  if (pieces.size() == 1 && fitsRegisters(type, memory.bytes) && isInRegisters(builder.function, value))
    return {};
  Value last;
  for (const Piece& piece : pieces) {
    unsigned bytes = piece.memory.bytes;
    unsigned offset = piece.offset * 8;
    Value data = bytes >= 4                               ? readDwords(builder, Type::tuple(bytes / 4), value, offset)
                 : bytes == 2 && type.elementBits() == 16 ? readBits(builder, type.element(), value, offset)
                                                          : readField(builder, value, offset, bytes * 8);
    last = builder.store(address, data, piece.memory, store.offset() + piece.offset);
  }
  return last;
}

Value expandAddrSpaceCast(Builder& builder, const Instruction& cast, Value pointer) {
  AddressSpace from = cast.memory.sourceSpace;
  AddressSpace to = cast.memory.space;
  auto hasAperture = [](AddressSpace space) { return space == AddressSpace::Local || space == AddressSpace::Private; };
  auto keepingNull = [&](Value converted, uint64_t sourceNull, uint64_t null) {
    if (cast.has(flag::NonNull) || builder.function.op(pointer) == Op::StackAddress)
      return converted;
    return builder.select(builder.icmp(Predicate::Ne, pointer, sourceNull), converted,
                          builder.constant(cast.type, null));
  };

  if (from == AddressSpace::Flat && hasAperture(to))
    return keepingNull(builder.low(pointer), 0, UINT32_MAX);
  if (hasAperture(from) && to == AddressSpace::Flat)
    return keepingNull(builder.pair(pointer, apertureBase(builder, from)), UINT32_MAX, 0);
  if (from == AddressSpace::Constant32 && cast.type == i64)
    return widenConstantAddress(builder, pointer);
  if (builder.type(pointer) == i64 && (cast.type == i64 || to == AddressSpace::Constant32))
    return builder.trunc(cast.type, pointer);
  if (from == AddressSpace::BufferResource && to == AddressSpace::BufferFatPointer)
    return builder.buildVector({builder.int32(0), builder.extract(pointer, 0), builder.extract(pointer, 1),
                                builder.extract(pointer, 2), builder.extract(pointer, 3)});
  if (cast.type.isVector() || builder.type(pointer).isVector())
    fail("'addrspacecast' from address space ", unsigned(from), " to ", unsigned(to), " is not supported");
  // The two spaces share no address but null.
  if (builder.function.isConstant(pointer, isSegment(from) ? UINT32_MAX : 0))
    return builder.constant(cast.type, isSegment(to) ? UINT32_MAX : 0);
  return builder.undef(cast.type);
}

} // namespace swell::lower
