// Instantiates rocRAND's generators, each with several distributions.
#include <rocrand/rocrand_kernel.h>

template <typename State>
__global__ void draw(double* out, unsigned long long seed, double mean) {
  State state;
  rocrand_init(seed, threadIdx.x, 0, &state);
  out[threadIdx.x] = rocrand_uniform(&state) + rocrand_normal_double(&state) + rocrand_log_normal(&state, 0.f, 1.f) +
                     rocrand_poisson(&state, mean);
}

template __global__ void draw<rocrand_state_philox4x32_10>(double*, unsigned long long, double);
template __global__ void draw<rocrand_state_mrg32k3a>(double*, unsigned long long, double);
template __global__ void draw<rocrand_state_xorwow>(double*, unsigned long long, double);
