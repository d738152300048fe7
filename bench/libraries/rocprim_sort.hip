// Instantiates rocPRIM's sorts, merges and histograms.
#include <rocprim/rocprim.hpp>

void instantiate(void* space, size_t bytes, float* keys, short* values, unsigned* counts, unsigned size) {
  (void)rocprim::radix_sort_pairs(space, bytes, keys, keys + size, values, values + size, size);
  (void)rocprim::merge_sort(space, bytes, values, values + size, size);
  (void)rocprim::merge(space, bytes, keys, keys + size, keys + 2 * size, size, size);
  (void)rocprim::histogram_even(space, bytes, keys, size, counts, 100, 0.f, 1.f);
}
