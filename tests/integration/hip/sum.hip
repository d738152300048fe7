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

// Without optimisation, the device libraries bring these along with branches for other processors.
extern "C" __global__ void vote(int* answers, void** memory) {
  answers[threadIdx.x] = __syncthreads_or(threadIdx.x == 70) != 0;
  if (memory)
    *memory = malloc(threadIdx.x);
}
