// Reduces through rocPRIM's iterator over a texture, on the processors that have textures.
#include <rocprim/rocprim.hpp>

#ifndef __HIP_NO_IMAGE_SUPPORT
template <typename T>
void instantiate(void* space, size_t bytes, rocprim::texture_cache_iterator<T> in, T* out, size_t size) {
  (void)rocprim::reduce(space, bytes, in, out, size);
}

template void instantiate(void*, size_t, rocprim::texture_cache_iterator<float>, float*, size_t);
template void instantiate(void*, size_t, rocprim::texture_cache_iterator<double>, double*, size_t);
#endif
