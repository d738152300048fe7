// Nothing but matrix instructions, each of which adds to the sums of the one before.
#define VECTOR(TYPE, COUNT) TYPE __attribute__((ext_vector_type(COUNT)))
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#if defined(__GFX9__)
typedef VECTOR(half, 4) Factors;
typedef VECTOR(float, 4) Sums;
#define MULTIPLY(A, B, C) __builtin_amdgcn_mfma_f32_16x16x16f16(A, B, C, 0, 0, 0)
#elif defined(__GFX11__)
typedef VECTOR(half, 16) Factors;
typedef VECTOR(float, 8) Sums;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#else
typedef VECTOR(half, 8) Factors;
typedef VECTOR(float, 8) Sums;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#endif

kernel void products(global Sums* out, int count) {
  int lane = get_local_id(0);
  Factors a = (half)(lane % 16), b = (half)(lane % 4 * 0.25f);
  Sums sums = 0;
  for (int i = 0; i < count; ++i)
    sums = MULTIPLY(a, b, sums);
  out[get_group_id(0) * get_local_size(0) + lane] = sums;
}
