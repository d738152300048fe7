#pragma once

// Integer operations that the scalar and the vector unit share.

#include <bit>
#include <cstdint>
#include <type_traits>

namespace swell::emulator::bits {

template <typename Integer>
constexpr unsigned widthOf = 8 * sizeof(Integer);

template <typename Integer>
Integer identity(Integer a) {
  return a;
}

template <typename Integer>
Integer bitNot(Integer a) {
  return ~a;
}

template <typename Integer>
Integer bitAnd(Integer a, Integer b) {
  return a & b;
}

template <typename Integer>
Integer bitOr(Integer a, Integer b) {
  return a | b;
}

template <typename Integer>
Integer bitXor(Integer a, Integer b) {
  return a ^ b;
}

template <typename Integer>
Integer bitXnor(Integer a, Integer b) {
  return ~(a ^ b);
}

template <typename Integer>
Integer shiftLeft(Integer value, uint32_t amount) {
  return value << amount % widthOf<Integer>;
}

template <typename Integer>
Integer shiftRight(Integer value, uint32_t amount) {
  return value >> amount % widthOf<Integer>;
}

template <typename Integer>
Integer multiplyHigh(Integer a, Integer b) {
  using Wide = std::conditional_t<std::is_signed_v<Integer>, int64_t, uint64_t>;
  return Integer(Wide(a) * Wide(b) >> 32);
}

template <typename Integer>
Integer reverse(Integer value) {
  Integer reversed = 0;
  for (unsigned bit = 0; bit < widthOf<Integer>; ++bit)
    reversed = reversed << 1 | (value >> bit & 1);
  return reversed;
}

/// The searches give -1 where they find nothing.
template <typename Integer>
int32_t leadingZeros(Integer value) {
  return value ? std::countl_zero(value) : -1;
}

template <typename Integer>
int32_t trailingZeros(Integer value) {
  return value ? std::countr_zero(value) : -1;
}

template <typename Integer>
int32_t leadingSigns(Integer value) {
  return leadingZeros(std::make_unsigned_t<Integer>(value < 0 ? ~value : value));
}

template <typename Integer>
Integer fieldMask(uint32_t width, uint32_t offset) {
  return shiftLeft<Integer>(shiftLeft<Integer>(1, width) - 1, offset);
}

/// The field is extended as `Integer` is signed or not.
template <typename Integer>
Integer extractField(Integer value, uint32_t offset, uint32_t width) {
  Integer shifted = shiftRight(value, offset);
  if (width == 0 || width >= widthOf<Integer>)
    return width ? shifted : 0;
  unsigned unused = widthOf<Integer> - width;
  return Integer(std::make_unsigned_t<Integer>(shifted) << unused) >> unused;
}

} // namespace swell::emulator::bits
