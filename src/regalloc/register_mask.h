#pragma once

#include "mir/instruction.h"

#include <algorithm>
#include <array>
#include <bit>

namespace swell::regalloc {

/// A register's number in its bank.
using Register = uint16_t;
constexpr Register noRegister = UINT16_MAX;

using mir::bankOfRegister;

constexpr Register numberInBank(target::OperandCode code) {
  return code - firstCodeOf(bankOfRegister(code));
}

/// A set of the registers of one bank.
class RegisterMask {
public:
  /// As many VGPRs as operands can name. Nothing in the allocator depends on how many that is.
  static constexpr unsigned capacity = target::maxVgprs;
  static_assert(capacity % 64 == 0);

  /// The registers from 0 up to `limit`, as far as there are any.
  static RegisterMask below(unsigned limit) {
    RegisterMask mask;
    for (unsigned first = 0; first < std::min(limit, capacity); first += 32)
      mask.add(first, std::min(32u, limit - first));
    return mask;
  }

  /// The multiples of a power of two below 64.
  static RegisterMask multiplesOf(unsigned step) {
    RegisterMask mask;
    mask.words.fill(UINT64_MAX / ((uint64_t(1) << step) - 1));
    return mask;
  }

  /// Register `first + N` for each bit N; they must end within the capacity.
  static RegisterMask ofBits(uint32_t bits, unsigned first) {
    RegisterMask mask;
    mask.words[first / 64] = uint64_t(bits) << first % 64;
    if (first % 64 + std::bit_width(bits) > 64)
      mask.words[first / 64 + 1] = bits >> (64 - first % 64);
    return mask;
  }

  /// `count` registers, at most 32, from `first`; they must end within the capacity.
  void add(unsigned first, unsigned count = 1) {
    uint64_t bits = (uint64_t(1) << count) - 1;
    words[first / 64] |= bits << first % 64;
    if (first % 64 + count > 64)
      words[first / 64 + 1] |= bits >> (64 - first % 64);
  }
  void remove(unsigned first, unsigned count = 1) {
    uint64_t bits = (uint64_t(1) << count) - 1;
    words[first / 64] &= ~(bits << first % 64);
    if (first % 64 + count > 64)
      words[first / 64 + 1] &= ~(bits >> (64 - first % 64));
  }

  bool has(unsigned number) const { return words[number / 64] >> number % 64 & 1; }
  bool hasAny(unsigned first, unsigned count) const { return window(first, count) != 0; }
  bool hasAll(unsigned first, unsigned count) const {
    return first + count <= capacity && window(first, count) == (uint64_t(1) << count) - 1;
  }
  bool any() const { return words != decltype(words)(); }
  unsigned count() const {
    unsigned total = 0;
    for (uint64_t word : words)
      total += std::popcount(word);
    return total;
  }

  /// The lowest member that is at least `from`, or `capacity`.
  unsigned next(unsigned from) const {
    for (unsigned word = from / 64; word < words.size(); ++word) {
      uint64_t bits = word == from / 64 ? words[word] >> from % 64 << from % 64 : words[word];
      if (bits)
        return word * 64 + std::countr_zero(bits);
    }
    return capacity;
  }

  /// The lowest aligned run of `count` members that starts at or after `from`, or `noRegister`.
  Register findRun(unsigned count, unsigned alignment, unsigned from = 0) const {
    for (unsigned first = next(from); first < capacity; first = next(first + 1))
      if ((first & (alignment - 1)) == 0 && hasAll(first, count))
        return first;
    return noRegister;
  }

  /// Each member less `distance`, which is below 64.
  RegisterMask operator>>(unsigned distance) const {
    RegisterMask result;
    for (unsigned word = 0; word < words.size(); ++word) {
      uint64_t above = word + 1 < words.size() ? words[word + 1] : 0;
      result.words[word] = words[word] >> distance | above << 1 << (63 - distance);
    }
    return result;
  }
  RegisterMask operator~() const {
    return combine(*this, [](uint64_t a, uint64_t) { return ~a; });
  }
  RegisterMask operator|(const RegisterMask& other) const {
    return combine(other, [](uint64_t a, uint64_t b) { return a | b; });
  }
  RegisterMask operator&(const RegisterMask& other) const {
    return combine(other, [](uint64_t a, uint64_t b) { return a & b; });
  }
  RegisterMask operator-(const RegisterMask& other) const {
    return combine(other, [](uint64_t a, uint64_t b) { return a & ~b; });
  }

private:
  uint64_t window(unsigned first, unsigned count) const {
    uint64_t bits = words[first / 64] >> first % 64;
    if (first % 64 + count > 64)
      bits |= words[first / 64 + 1] << (64 - first % 64);
    return bits & ((uint64_t(1) << count) - 1);
  }

  template <typename Operation>
  RegisterMask combine(const RegisterMask& other, Operation operation) const {
    RegisterMask result;
    for (unsigned word = 0; word < words.size(); ++word)
      result.words[word] = operation(words[word], other.words[word]);
    return result;
  }

  std::array<uint64_t, capacity / 64> words{};
};

} // namespace swell::regalloc
