#include <hip/hip_runtime.h>

extern "C" __global__ void scale(float* data, float factor, unsigned count) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count)
    data[index] = sqrtf(data[index]) * factor;
}

int main() {}
