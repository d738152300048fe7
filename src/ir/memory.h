#pragma once

#include "ir/type.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace swell::ir {

/// Numbered as in LLVM.
enum class AddressSpace : uint8_t {
  Flat,
  Global,
  Region,
  Local,
  Constant,
  Private,
  Constant32,
  BufferFatPointer,
  BufferResource,
  BufferStridedPointer,
};

/// Whether pointers into `space` are 32 bits wide, with all bits set for null.
constexpr bool isSegment(AddressSpace space) {
  return space == AddressSpace::Local || space == AddressSpace::Private || space == AddressSpace::Region;
}

constexpr bool isConstantSpace(AddressSpace space) {
  return space == AddressSpace::Constant || space == AddressSpace::Constant32;
}

/// The type of a pointer. That of a fat pointer is the offset, followed by the four dwords of the resource.
constexpr Type pointerType(AddressSpace space) {
  if (space >= AddressSpace::BufferFatPointer)
    return Type::tuple(space == AddressSpace::BufferResource ? 4 : space == AddressSpace::BufferFatPointer ? 5 : 6);
  return isSegment(space) || space == AddressSpace::Constant32 ? i32 : i64;
}

enum class Ordering : uint8_t { NotAtomic, Unordered, Monotonic, Acquire, Release, AcquireRelease, Sequential };

/// The threads that an atomic operation synchronises with.
enum class Scope : uint8_t { SingleThread, Wavefront, Workgroup, Agent, System };

enum class AtomicOp : uint8_t {
  // clang-format off
  Exchange, Add, Sub, And, Nand, Or, Xor, SMax, SMin, UMax, UMin,
  FAdd, FSub, FMax, FMin, FMaximum, FMinimum, IncWrap, DecWrap, SubCond, SubSat,
  // clang-format on
};

/// Bits of `MemoryAccess::flags`.
namespace access {
constexpr uint16_t Volatile = 1 << 0;
constexpr uint16_t NonTemporal = 1 << 1;
constexpr uint16_t Invariant = 1 << 2;       ///< the memory never changes
constexpr uint16_t Unclobbered = 1 << 3;     ///< nothing in the kernel writes the memory before this load
constexpr uint16_t SignExtend = 1 << 4;      ///< a load narrower than its type; otherwise it extends with zeros
constexpr uint16_t OneAddressSpace = 1 << 5; ///< orders only its own address space: a `-one-as` scope
constexpr uint16_t NoFineGrainedMemory = 1 << 6;
constexpr uint16_t NoRemoteMemory = 1 << 7;
constexpr uint16_t IgnoreDenormalMode = 1 << 8;
constexpr uint16_t NotPrivate = 1 << 9; ///< a flat address that is not in scratch
constexpr uint16_t LastUse = 1 << 10;
constexpr uint16_t FenceSkipsLocal = 1 << 11; ///< from `amdgpu-synchronize-as`
constexpr uint16_t FenceSkipsGlobal = 1 << 12;
constexpr uint16_t UnusedResult = 1 << 13; ///< the input does not use the old value of this atomic
} // namespace access

/// LLVM's scoped alias metadata, with a bit for each scope of one function. They hold across the rounds of any loop.
struct AliasScopes {
  static constexpr unsigned capacity = 8;

  uint8_t member = 0;   ///< `!alias.scope`
  uint8_t excluded = 0; ///< `!noalias`

  constexpr bool excludes(AliasScopes other) const { return (member & other.excluded) || (excluded & other.member); }
  /// What holds for an access that stands for both.
  constexpr AliasScopes commonWith(AliasScopes other) const {
    return {uint8_t(member & other.member), uint8_t(excluded & other.excluded)};
  }
  constexpr bool operator==(const AliasScopes&) const = default;
};

/// How an instruction touches memory. Buffer intrinsics have `bytes` too.
struct MemoryAccess {
  uint32_t bytes = 0;
  uint16_t flags = 0;
  AddressSpace space = AddressSpace::Flat;
  uint8_t alignmentLog2 = 0;               ///< of the address with its offset added
  Ordering ordering = Ordering::NotAtomic; ///< of a compare-and-swap: success and failure merged
  Scope scope = Scope::System;
  AtomicOp atomicOp = AtomicOp::Exchange;
  AddressSpace sourceSpace = AddressSpace::Flat; ///< of a copy or a cast
  uint8_t sourceAlignmentLog2 = 0;
  uint8_t object = 0; ///< accesses with different numbers never overlap, unless one is 0
  AliasScopes scopes;

  /// A plain access. `alignment` is a power of two.
  static constexpr MemoryAccess plain(AddressSpace space, unsigned bytes, uint64_t alignment, uint16_t flags = 0) {
    return {.bytes = bytes, .flags = flags, .space = space, .alignmentLog2 = uint8_t(std::countr_zero(alignment))};
  }

  /// The same kind of access to `size` bytes that start `offset` bytes further on.
  constexpr MemoryAccess slice(uint64_t offset, unsigned size) const {
    MemoryAccess part = *this;
    part.bytes = size;
    part.alignmentLog2 = uint8_t(std::min<int>(alignmentLog2, std::countr_zero(offset)));
    return part;
  }

  /// How a copy writes, and how it reads.
  constexpr MemoryAccess ofDestination() const {
    MemoryAccess writing = *this;
    writing.sourceSpace = {};
    writing.sourceAlignmentLog2 = 0;
    return writing;
  }
  constexpr MemoryAccess ofSource() const {
    MemoryAccess reading = ofDestination();
    reading.space = sourceSpace;
    reading.alignmentLog2 = sourceAlignmentLog2;
    reading.flags |= sourceSpace == AddressSpace::Constant ? access::Invariant : 0;
    return reading;
  }

  constexpr uint64_t alignment() const { return uint64_t(1) << alignmentLog2; }
  constexpr bool has(uint16_t anyOf) const { return flags & anyOf; }
  constexpr bool isAtomic() const { return ordering != Ordering::NotAtomic; }
  /// Whether the memory never changes.
  constexpr bool isInvariant() const { return has(access::Invariant) || isConstantSpace(space); }
  /// Whether the access may be merged, moved or dropped.
  constexpr bool isSimple() const { return !isAtomic() && !has(access::Volatile); }
  constexpr bool operator==(const MemoryAccess&) const = default;
};

} // namespace swell::ir
