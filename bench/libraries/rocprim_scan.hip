// Instantiates rocPRIM's reductions, scans and selections. Like its neighbours, it is compiled and never run.
#include <rocprim/rocprim.hpp>

template <typename T>
void instantiate(void* space, size_t bytes, T* in, T* out, int* keys, unsigned* count, size_t size) {
  (void)rocprim::reduce(space, bytes, in, out, size);
  (void)rocprim::inclusive_scan(space, bytes, in, out, size);
  (void)rocprim::inclusive_scan_by_key(space, bytes, keys, in, out, size);
  (void)rocprim::unique(space, bytes, in, out, count, size);
  (void)rocprim::segmented_reduce(space, bytes, in, out, size, keys, keys + 1);
}

template void instantiate(void*, size_t, float*, float*, int*, unsigned*, size_t);
template void instantiate(void*, size_t, long*, long*, int*, unsigned*, size_t);
