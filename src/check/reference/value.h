#pragma once

#include <llvm/ADT/APInt.h>

#include <algorithm>
#include <cstdint>

namespace swell::check {

/// Why the IR does not fix a value. Where two reasons meet, the later one holds.
enum class Doubt : uint8_t {
  None,
  Open, ///< the compiler or the hardware may choose
  Undef,
  Poison,
};

enum class Format : uint8_t { None, Half, BFloat, Single, Double };

/// The NaNs that a value may be.
enum class Nan : uint8_t { No, Quiet, Any };

enum class Space : uint8_t { Flat, Global, Region, Local, Constant, Private, Constant32, BufferPointer, Resource };

/// What the code takes a value for, so that an input can give it one that makes sense. Where two meet, the later holds.
enum class Role : uint8_t {
  None,
  Texels,
  Primitives, ///< M0, for interpolation
  RawBuffer,
  StructuredBuffer,
  Sampler,
  Offset,    ///< into a buffer
  Image = 8, ///< these three are followed by one for each further dimension
  AtomicImage = 16,
  WideAtomicImage = 24,
};

constexpr uint64_t lowMask(unsigned bits) {
  return bits >= 64 ? ~uint64_t(0) : (uint64_t(1) << bits) - 1;
}

/// Up to 64 bits of one lane's value: one result that the IR permits, and how far the others may lie from it.
struct Scalar {
  uint64_t bits = 0;
  uint64_t unknown = 0; ///< the bits in which permitted results may differ
  double low = 0;       ///< with `format`: the permitted numbers
  double high = 0;
  float scale = 0;     ///< see Real
  uint16_t object = 0; ///< for an address inside something that the compiler places: which. `bits` is a stand-in.
  uint8_t terms = 0;   ///< see Real
  Doubt doubt : 2 = Doubt::None;
  Format format : 3 = Format::None;
  Nan nan : 2 = Nan::No;

  static Scalar doubtful(Doubt doubt, unsigned width, uint64_t bits = 0) {
    return {.bits = bits, .unknown = lowMask(width), .doubt = doubt};
  }
  /// Whether the machine must hold exactly `bits`.
  bool isFixed() const { return !unknown && !object; }
  /// Whether it says more than its bytes do.
  bool isAnnotated() const { return object || format != Format::None; }
};

/// The shape of a value: `count` elements, each in as many scalars as its bits need. Aggregates are flattened.
struct Type {
  enum Kind : uint8_t { Void, Integer, Float, Pointer, Aggregate };
  Kind kind = Void;
  Format format = Format::None;
  Space space = Space::Flat;
  Role role = Role::None;
  uint32_t bits = 0;
  uint32_t count = 0;

  static Type integer(unsigned bits, unsigned count = 1) { return {.kind = Integer, .bits = bits, .count = count}; }
  unsigned limbs() const { return (bits + 63) / 64; }
  unsigned scalars() const { return count * limbs(); }
  /// The width of the scalar at `index`.
  unsigned widthAt(unsigned index) const { return bits <= 64 ? bits : std::min(64u, bits - index % limbs() * 64); }
  unsigned bytes() const { return (bits * count + 7) / 8; }
};

/// An integer of any width, gathered from its scalars.
struct Integer {
  llvm::APInt value = llvm::APInt();
  llvm::APInt unknown = llvm::APInt();
  Doubt doubt = Doubt::None;
};

/// The bits of `scalar` as plain data, in which an address that the compiler chooses is unknown.
Scalar asData(const Scalar& scalar, unsigned width);

Integer readInteger(const Scalar* limbs, unsigned bits);
void writeInteger(Scalar* limbs, const Integer& integer);

/// A scalar that covers both `chosen` and `other`, for when `doubt` hides which of them is meant.
Scalar either(const Scalar& chosen, const Scalar& other, const Type& type, Doubt doubt);

/// Regroups the bits of a value into another type. Bits that `from` lacks are undefined.
void reinterpret(const Scalar* source, const Type& from, Scalar* result, const Type& to);

/// Whether the IR permits the machine to hold `actual` for `expected`.
bool permits(const Scalar& expected, uint64_t actual);

} // namespace swell::check
