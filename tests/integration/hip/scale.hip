#include <hip/hip_runtime.h>

#ifdef ROOT_IS_ELSEWHERE
__device__ float root(float value);
#else
#include "roots.hip"
#endif

struct Identity {
  __device__ virtual float operator()(float value) const { return value; }
};

struct Root : Identity {
  __device__ float operator()(float value) const override { return root(value); }
};

extern "C" __global__ void scale(float* data, float factor, unsigned count) {
  const Identity identity;
  const Root squareRoot;
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  const Identity& function = index < count ? squareRoot : identity;
  data[index] = function(data[index]) * factor;
}

int main() {}
