// Holds the stand-in's types and numbers against the HIP headers that this is compiled with.

#include "runtime/abi.h"

#include <hip/hip_runtime_api.h>

#include <cstdio>

using namespace swell::runtime;

#define HIP_ERROR(name, number, text) static_assert(hipError##name == number);
#include "runtime/errors.def"

#define SAME(field) static_assert(offsetof(Ours, field) == offsetof(Theirs, field));
#define COMPARE(OurType, TheirType, ...)                                                                               \
  namespace OurType##Test {                                                                                            \
    using Ours = OurType;                                                                                              \
    using Theirs = TheirType;                                                                                          \
    static_assert(sizeof(Ours) == sizeof(Theirs));                                                                     \
    __VA_ARGS__                                                                                                        \
  }

// clang-format off
#define PROPERTIES SAME(totalGlobalMem) SAME(warpSize) SAME(maxGridSize) SAME(totalConstMem) SAME(major) SAME(arch) \
  SAME(multiProcessorCount) SAME(l2CacheSize) SAME(gcnArchName) SAME(cooperativeLaunch) SAME(memPitch) \
  SAME(managedMemory) SAME(canMapHostMemory) SAME(maxSharedMemoryPerMultiProcessor) SAME(directManagedMemAccessFromHost)
#if HIP_VERSION_MAJOR < 6
COMPARE(Properties5, hipDeviceProp_t, PROPERTIES SAME(gcnArch))
#else
COMPARE(Properties6, hipDeviceProp_t, PROPERTIES SAME(unifiedAddressing) SAME(sharedMemPerBlockOptin)
        SAME(memoryPoolsSupported) SAME(regsPerMultiprocessor) SAME(maxBlocksPerMultiProcessor))
#endif
COMPARE(PointerAttributes, hipPointerAttribute_t, SAME(devicePointer) SAME(hostPointer) SAME(isManaged))
COMPARE(AccessDescription, hipMemAccessDesc, SAME(flags))
COMPARE(FunctionAttributes, hipFuncAttributes, SAME(localSizeBytes) SAME(numRegs) SAME(sharedSizeBytes))
COMPARE(CopyParameters, hipMemcpy3DParms, SAME(srcPtr) SAME(dstPos) SAME(dstPtr) SAME(extent))
COMPARE(ResourceDescription, hipResourceDesc, SAME(resType))
COMPARE(TextureDescription, hipTextureDesc, SAME(filterMode) SAME(readMode) SAME(sRGB) SAME(normalizedCoords))
COMPARE(FillParameters, hipMemsetParams, SAME(elementSize) SAME(height) SAME(pitch) SAME(value) SAME(width))
COMPARE(KernelParameters, hipKernelNodeParams, SAME(func) SAME(gridDim) SAME(kernelParams) SAME(sharedMemBytes))
// clang-format on

int main() {
  hipDeviceProp_t all;
  int version = 0;
  if (hipGetDeviceProperties(&all, 0) != hipSuccess || hipRuntimeGetVersion(&version) != hipSuccess)
    return 1;
  std::printf("%s %d\n", all.gcnArchName, version / 10'000'000);
  const std::pair<hipDeviceAttribute_t, size_t> attributes[] = {
      {hipDeviceAttributeCooperativeLaunch, all.cooperativeLaunch},
#if HIP_VERSION_MAJOR >= 6
      {hipDeviceAttributeVirtualMemoryManagementSupported, 1},
#endif
      {hipDeviceAttributeL2CacheSize, all.l2CacheSize},
      {hipDeviceAttributeComputeCapabilityMajor, all.major},
      {hipDeviceAttributeMaxBlockDimX, all.maxThreadsDim[0]},
      {hipDeviceAttributeMaxGridDimX, all.maxGridSize[0]},
      {hipDeviceAttributeMaxThreadsPerBlock, all.maxThreadsPerBlock},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, all.maxThreadsPerMultiProcessor},
      {hipDeviceAttributeComputeCapabilityMinor, all.minor},
      {hipDeviceAttributeMultiprocessorCount, all.multiProcessorCount},
      {hipDeviceAttributeMaxRegistersPerBlock, all.regsPerBlock},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, all.sharedMemPerBlock},
      {hipDeviceAttributeTextureAlignment, all.textureAlignment},
      {hipDeviceAttributeWarpSize, all.warpSize},
      {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, all.maxSharedMemoryPerMultiProcessor},
      {hipDeviceAttributePhysicalMultiProcessorCount, all.multiProcessorCount},
  };
  for (auto [attribute, expected] : attributes) {
    int value = 0;
    if (hipDeviceGetAttribute(&value, attribute, 0) != hipSuccess || size_t(value) != expected)
      return std::printf("attribute %d is %d, not %zu\n", attribute, value, expected);
  }
}
