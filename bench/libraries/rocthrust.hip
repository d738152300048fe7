// Instantiates some of rocThrust's algorithms.
#include <thrust/binary_search.h>
#include <thrust/complex.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/transform.h>

using Complex = thrust::complex<double>;

void instantiate(int* keys, Complex* values, size_t size) {
  thrust::transform(thrust::device, values, values + size, values, [] __device__(Complex z) { return exp(z) / z; });
  thrust::reduce_by_key(thrust::device, keys, keys + size, values, keys + size, values + size);
  thrust::lower_bound(thrust::device, keys, keys + size, keys + size, keys + 2 * size, keys + 2 * size);
  thrust::remove(thrust::device, keys, keys + size, *thrust::max_element(thrust::device, keys, keys + size));
}
