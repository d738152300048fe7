// As little device code as a file can have.
#include <hip/hip_runtime.h>

__global__ void saxpy(float* y, const float* x, float a, unsigned n) {
  if (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
    y[i] += a * x[i];
}
