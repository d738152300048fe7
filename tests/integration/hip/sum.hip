#include <hip/hip_runtime.h>

extern "C" __global__ void sum(int* total) {
  __shared__ int partial[128];
  partial[threadIdx.x] = threadIdx.x;
  for (unsigned step = 64; step; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step)
      partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0)
    atomicAdd(total, partial[0]);
}
