// ggml gives vectors of bf16 to builtins that take vectors of short. clang 22 casts them by itself; clang 23 does not.
#pragma once

#if __clang_major__ >= 23
#define SWELL_SHORTS(x) __builtin_bit_cast(short __attribute__((ext_vector_type(sizeof(x) / 2))), x)
#define __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, ...)                                                           \
  __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(SWELL_SHORTS(a), SWELL_SHORTS(b), __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x8bf16(a, b, ...)                                                               \
  __builtin_amdgcn_mfma_f32_16x16x8bf16(SWELL_SHORTS(a), SWELL_SHORTS(b), __VA_ARGS__)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, c)                                                           \
  __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(SWELL_SHORTS(a), SWELL_SHORTS(b), c)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, c)                                                     \
  __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(SWELL_SHORTS(a), SWELL_SHORTS(b), c)
#endif
