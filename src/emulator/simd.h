#pragma once

// The host's vector instructions. A function marked SWELL_SIMD is compiled for them, with what it inlines, and may be
// called only if `hostHasSimd()`.

#include <array>
#include <cstdint>

#ifdef __x86_64__
#define SWELL_SIMD [[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]]
#else
#define SWELL_SIMD [[gnu::flatten]]
#endif

/// For a part of a SWELL_SIMD function. Clang flattens only one level of calls.
#define SWELL_INLINE [[gnu::always_inline]] inline

/// Before a loop over one row. It becomes straight vector code, which it would not if it were unrolled first.
#ifdef __clang__
#define SWELL_ROW_LOOP _Pragma("clang loop unroll(disable) interleave_count(4)")
#pragma clang diagnostic ignored "-Wpass-failed" // some lane functions cannot be vectorised
#else
#define SWELL_ROW_LOOP _Pragma("GCC unroll 1")
#endif

namespace swell::emulator {

/// Vectorised loops take this many lanes at a time: all of a wave32, or half of a wave64.
constexpr unsigned rowLanes = 32;

/// Each lane's bit in the mask of a row.
alignas(64) inline constexpr std::array<uint32_t, rowLanes> laneBits = [] {
  std::array<uint32_t, rowLanes> bits{};
  for (unsigned lane = 0; lane < rowLanes; ++lane)
    bits[lane] = 1u << lane;
  return bits;
}();

inline bool hostHasSimd() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return true; // they belong to the base architecture
#endif
}

} // namespace swell::emulator
