#pragma once

#include <cstdint>
#include <string>

namespace swell::ir {

/// The type of a value: a scalar or a vector of scalars. Pointers are integers, and aggregates are flattened.
class Type {
public:
  enum class Kind : uint8_t { Void, Integer, Float, BFloat };

  static constexpr unsigned maxElementBits = 4096;
  static constexpr unsigned maxLanes = 16384;

  constexpr Type() = default;
  constexpr Type(Kind kind, unsigned elementBits, unsigned lanes = 1)
      : encoded(unsigned(kind) << 30 | lanes << 15 | elementBits) {}
  static constexpr Type integer(unsigned bits) { return {Kind::Integer, bits}; }
  /// `count` dwords: `i32`, or a vector of it.
  static constexpr Type tuple(unsigned count) { return {Kind::Integer, 32, count}; }

  constexpr Kind kind() const { return Kind(encoded >> 30); }
  constexpr unsigned elementBits() const { return encoded & 0x7fff; }
  /// 1 for a scalar: there are no vectors of one element.
  constexpr unsigned lanes() const { return encoded >> 15 & 0x7fff; }
  constexpr unsigned bits() const { return elementBits() * lanes(); }
  constexpr unsigned bytes() const { return (bits() + 7) / 8; }
  constexpr unsigned dwords() const { return (bits() + 31) / 32; }

  constexpr bool isVoid() const { return kind() == Kind::Void; }
  constexpr bool isVector() const { return lanes() > 1; }
  /// Whether the elements are integers.
  constexpr bool isInteger() const { return kind() == Kind::Integer; }
  /// Whether the elements are floating point, `bf16` included.
  constexpr bool isFloat() const { return kind() >= Kind::Float; }

  constexpr Type element() const { return withLanes(1); }
  constexpr Type withLanes(unsigned count) const { return {kind(), elementBits(), count}; }
  constexpr Type withElement(Type element) const { return element.withLanes(lanes()); }
  /// The same shape, with integer elements.
  constexpr Type asInteger() const { return {Kind::Integer, elementBits(), lanes()}; }

  /// A number that is different for each type, for hashing.
  constexpr uint32_t key() const { return encoded; }
  constexpr bool operator==(const Type&) const = default;

private:
  uint32_t encoded = 0;
};

constexpr Type voidType;
constexpr Type i1 = Type::integer(1);
constexpr Type i8 = Type::integer(8);
constexpr Type i16 = Type::integer(16);
constexpr Type i32 = Type::integer(32);
constexpr Type i64 = Type::integer(64);
constexpr Type f16{Type::Kind::Float, 16};
constexpr Type f32{Type::Kind::Float, 32};
constexpr Type f64{Type::Kind::Float, 64};
constexpr Type bf16{Type::Kind::BFloat, 16};
constexpr Type v2i16 = i16.withLanes(2);
constexpr Type v2f16 = f16.withLanes(2);
constexpr Type v2bf16 = bf16.withLanes(2);
constexpr Type v2f32 = f32.withLanes(2);
constexpr Type v2i32 = i32.withLanes(2);

/// Lets `concat` and `fail` print a type, as in `v4f32`.
void appendPart(std::string& text, Type type);

/// The low `bits` bits set, for up to 64.
constexpr uint64_t lowBitMask(unsigned bits) {
  return bits >= 64 ? ~uint64_t(0) : (uint64_t(1) << bits) - 1;
}

/// The signed number in the low `bits` bits of `value`, for 1 to 64.
constexpr int64_t signExtend(uint64_t value, unsigned bits) {
  return int64_t(value << (64 - bits)) >> (64 - bits);
}

} // namespace swell::ir
