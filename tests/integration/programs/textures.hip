// Filters, fetches and writes textures, and compares with the host's values.

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) ((call) == hipSuccess ? void() : (std::printf("failed: %s\n", #call), std::exit(1)))

constexpr int width = 16;
constexpr int height = 8;
constexpr int count = width * height;

/// In texels, with fractions that the filter's eight bits hold exactly. Some lie outside the texture.
__host__ __device__ float xOf(int index) {
  return index % width * 1.25f - 2;
}

__host__ __device__ float yOf(int index) {
  return index / width * 1.375f - 1;
}

__global__ void filter(hipTextureObject_t texture, float scaleX, float scaleY, float* out) {
  int index = threadIdx.x;
  out[index] = tex2D<float>(texture, xOf(index) * scaleX, yOf(index) * scaleY);
}

__global__ void transpose(hipTextureObject_t linear, hipSurfaceObject_t surface) {
  int index = threadIdx.x;
  surf2Dwrite(tex1Dfetch<float>(linear, index), surface, index / height * int(sizeof(float)), index % height);
}

float bilinear(const std::vector<float>& texels, int index, bool repeats) {
  auto inside = [&](int place, int size) { return repeats ? (place + size) % size : std::clamp(place, 0, size - 1); };
  auto at = [&](int x, int y) { return texels[inside(y, height) * width + inside(x, width)]; };
  float x = xOf(index) - 0.5f;
  float y = yOf(index) - 0.5f;
  int left = int(std::floor(x));
  int top = int(std::floor(y));
  auto row = [&](int which) { return at(left, which) + (x - left) * (at(left + 1, which) - at(left, which)); };
  return row(top) + (y - top) * (row(top + 1) - row(top));
}

int main() {
  std::vector<float> texels(count);
  std::vector<float> results(count);
  for (int index = 0; index < count; ++index)
    texels[index] = float(index * index % 97);
  constexpr size_t pitch = width * sizeof(float);
  hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  hipResourceDesc resource{hipResourceTypeArray};
  hipArray_t& array = resource.res.array.array;
  float* memory = nullptr;
  CHECK(hipMalloc(&memory, pitch * height));
  CHECK(hipMallocArray(&array, &format, width, height, hipArraySurfaceLoadStore));
  CHECK(hipMemcpy2DToArray(array, 0, 0, texels.data(), pitch, pitch, height, hipMemcpyHostToDevice));

  hipTextureObject_t texture = nullptr;
  for (bool repeats : {false, true}) {
    hipTextureDesc reading{};
    reading.addressMode[0] = reading.addressMode[1] = repeats ? hipAddressModeWrap : hipAddressModeClamp;
    reading.filterMode = hipFilterModeLinear;
    reading.normalizedCoords = repeats;
    CHECK(hipCreateTextureObject(&texture, &resource, &reading, nullptr));
    filter<<<1, count>>>(texture, repeats ? 1.0f / width : 1, repeats ? 1.0f / height : 1, memory);
    CHECK(hipMemcpy(results.data(), memory, pitch * height, hipMemcpyDeviceToHost));
    CHECK(hipDestroyTextureObject(texture));
    int right = 0;
    for (int index = 0; index < count; ++index)
      right += results[index] == bilinear(texels, index, repeats);
    std::printf("%s: %d of %d\n", repeats ? "repeated" : "clamped", right, count);
  }

  hipResourceDesc linear{hipResourceTypeLinear};
  linear.res.linear = {memory, format, pitch * height};
  hipTextureDesc plain{};
  hipSurfaceObject_t surface = nullptr;
  CHECK(hipMemcpy(memory, texels.data(), pitch * height, hipMemcpyHostToDevice));
  CHECK(hipCreateTextureObject(&texture, &linear, &plain, nullptr));
  CHECK(hipCreateSurfaceObject(&surface, &resource));
  transpose<<<1, count>>>(texture, surface);
  CHECK(hipMemcpy2DFromArray(results.data(), pitch, array, 0, 0, pitch, height, hipMemcpyDeviceToHost));
  int right = 0;
  for (int index = 0; index < count; ++index)
    right += results[index % height * width + index / height] == texels[index];
  std::printf("written: %d of %d\n", right, count);
  CHECK(hipDestroySurfaceObject(surface));
  CHECK(hipDestroyTextureObject(texture));
  CHECK(hipFreeArray(array));
}
