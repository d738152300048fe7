#pragma once

// The host's vector instructions. A function marked SWELL_SIMD is compiled for them, with what it inlines, and may be
// called only if `hostHasSimd()`.

#ifdef __x86_64__
#define SWELL_SIMD [[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]]
#else
#define SWELL_SIMD [[gnu::flatten]]
#endif

/// For a part of a SWELL_SIMD function. Clang flattens only one level of calls.
#define SWELL_INLINE [[gnu::always_inline]] inline

namespace swell::emulator {

/// Vectorised loops take this many lanes at a time: all of a wave32, or half of a wave64.
constexpr unsigned rowLanes = 32;

inline bool hostHasSimd() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return true; // they belong to the base architecture
#endif
}

} // namespace swell::emulator
