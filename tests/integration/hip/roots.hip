#include <hip/hip_runtime.h>

__device__ float root(float value) {
  return sqrtf(value);
}
