#pragma once

#include "ir/function.h"

#include <bit>

namespace swell::ir {

/// What is known of the bits of a scalar integer of at most 64 bits. Of any other value nothing is.
struct KnownBits {
  uint64_t zeros = 0;
  uint64_t ones = 0;
  uint8_t width = 0;
  uint8_t signBits = 1; ///< how many of the top bits are equal

  uint64_t mask() const { return lowBitMask(width); }
  /// The bits that may be set, which is also the largest unsigned value.
  uint64_t maybeOnes() const { return ~zeros & mask(); }
  /// How many bits hold the value as an unsigned number, and as a signed one.
  unsigned unsignedWidth() const { return std::bit_width(maybeOnes()); }
  unsigned signedWidth() const { return width - signBits + 1; }
  unsigned trailingZeros() const { return std::countr_one(zeros); }
  bool isNonNegative() const { return zeros >> (width - 1) & 1; }
  bool isConstant() const { return (zeros | ones) == mask(); }
};

/// Works out known bits on demand, a bounded distance back, and remembers them. The function may grow meanwhile.
class KnownBitsAnalysis {
public:
  explicit KnownBitsAnalysis(const Function& function) : function(function) {}

  KnownBits operator()(Value value) { return lookUp(value, 0); }
  /// Whether an `Add`, `PtrAdd` or `Or` is the exact sum of its operands as unsigned numbers, or as signed ones.
  bool isUnsignedSum(Value sum);
  bool isSignedSum(Value sum);

  /// Call this when an instruction has lost a promise, such as not to wrap.
  void forgetAll() { ++epoch; }

private:
  struct Entry {
    KnownBits known;
    uint32_t epoch = 0;
  };

  KnownBits lookUp(Value value, unsigned depth);
  KnownBits compute(Value value, unsigned depth);
  KnownBits ofPhi(Value phi, unsigned depth);

  const Function& function;
  IndexMap<Value, Entry> cache;
  uint32_t epoch = 1;
};

} // namespace swell::ir
