#pragma once

// The types of HIP's runtime interface, for versions 5 to 7. tests/integration holds them against HIP's own headers.

#include <array>
#include <cstddef>
#include <cstdint>

namespace swell::runtime {

/// `hipError_t`
enum class Result : int {
  Success = 0,
#define HIP_ERROR(name, number, text) name = number,
#include "runtime/errors.def"
};

/// `dim3`
struct Size3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;
};

/// `hipMemcpyKind`
enum class CopyKind : int { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default };

/// The keys in the `extra` list of a launch.
enum class ExtraKey : uintptr_t { BufferPointer = 1, BufferSize = 2, End = 3 };

/// `hipLimit_t`
enum class Limit : int { StackSize, PrintfFifoSize, MallocHeapSize };

/// `hipDeviceProp_t` before version 6, which later versions call `hipDeviceProp_tR0000`.
struct Properties5 {
  char name[256];
  size_t totalGlobalMem;
  size_t sharedMemPerBlock;
  int regsPerBlock;
  int warpSize;
  int maxThreadsPerBlock;
  std::array<int, 3> maxThreadsDim;
  std::array<int, 3> maxGridSize;
  int clockRate;
  int memoryClockRate;
  int memoryBusWidth;
  size_t totalConstMem;
  int major;
  int minor;
  int multiProcessorCount;
  int l2CacheSize;
  int maxThreadsPerMultiProcessor;
  int computeMode;
  int clockInstructionRate;
  unsigned arch;
  int concurrentKernels;
  int pciAddress[3];
  size_t maxSharedMemoryPerMultiProcessor;
  int isMultiGpuBoard;
  int canMapHostMemory;
  int gcnArch;
  char gcnArchName[256];
  int integrated;
  int cooperativeLaunch;
  int cooperativeMultiDeviceLaunch;
  int textureLimits[7];
  void* flushRegisters[2];
  size_t memPitch;
  size_t textureAlignment;
  size_t texturePitchAlignment;
  int absentFeatures[9];
  int managedMemory;
  int directManagedMemAccessFromHost;
  int concurrentManagedAccess;
  int pageableMemoryAccess[2];
};

/// `hipDeviceProp_tR0600`
struct Properties6 {
  char name[256];
  char uuid[16];
  char luid[12];
  size_t totalGlobalMem;
  size_t sharedMemPerBlock;
  int regsPerBlock;
  int warpSize;
  size_t memPitch;
  int maxThreadsPerBlock;
  std::array<int, 3> maxThreadsDim;
  std::array<int, 3> maxGridSize;
  int clockRate;
  size_t totalConstMem;
  int major;
  int minor;
  size_t textureAlignment;
  size_t texturePitchAlignment;
  int deviceOverlap;
  int multiProcessorCount;
  int kernelExecTimeoutEnabled;
  int integrated;
  int canMapHostMemory;
  int computeMode;
  int textureLimits[40];
  size_t surfaceAlignment;
  int concurrentKernels;
  int ECCEnabled;
  int pciAddress[3];
  int tccDriver;
  int asyncEngineCount;
  int unifiedAddressing;
  int memoryClockRate;
  int memoryBusWidth;
  int l2CacheSize;
  int persistingL2CacheMaxSize;
  int maxThreadsPerMultiProcessor;
  int streamPrioritiesSupported;
  int l1CacheSupported[2];
  size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor;
  int managedMemory;
  int multiGpuBoard[2];
  int hostNativeAtomicSupported;
  int singleToDoublePrecisionPerfRatio;
  int pageableMemoryAccess;
  int concurrentManagedAccess;
  int computePreemptionSupported;
  int canUseHostPointerForRegisteredMem;
  int cooperativeLaunch;
  int cooperativeMultiDeviceLaunch;
  size_t sharedMemPerBlockOptin;
  int pageableMemoryAccessUsesHostPageTables;
  int directManagedMemAccessFromHost;
  int maxBlocksPerMultiProcessor;
  int accessPolicyMaxWindowSize;
  size_t reservedSharedMemPerBlock;
  int hostRegisterSupported;
  int absentFeatures[3];
  int memoryPoolsSupported;
  int reserved[103];
  char gcnArchName[256];
  size_t maxSharedMemoryPerMultiProcessor;
  int clockInstructionRate;
  unsigned arch;
  void* flushRegisters[2];
  int otherAbsentFeatures[6];
};

/// `hipPointerAttribute_t`
struct PointerAttributes {
  int type;
  int device;
  void* devicePointer;
  void* hostPointer;
  int isManaged;
  unsigned allocationFlags;
};

/// `hipMemAccessFlags`
enum class Access : int { None, Read, ReadWrite = 3 };

/// `hipMemAccessDesc`
struct AccessDescription {
  std::array<int, 2> location; ///< its kind, and the number of the device
  Access flags;
};

/// `hipFuncAttributes`
struct FunctionAttributes {
  int binaryVersion;
  int cacheModeCA;
  size_t constSizeBytes;
  size_t localSizeBytes;
  int maxDynamicSharedSizeBytes;
  int maxThreadsPerBlock;
  int numRegs;
  int preferredShmemCarveout;
  int ptxVersion;
  size_t sharedSizeBytes;
};

/// `hipExtent` and `hipPos`. The first is in bytes.
struct Extent {
  size_t x;
  size_t y;
  size_t z;
};

/// `hipPitchedPtr`
struct PitchedPointer {
  void* ptr;
  size_t pitch;
  size_t xsize;
  size_t ysize;
};

/// `hipMemcpy3DParms`
struct CopyParameters {
  void* srcArray;
  Extent srcPos;
  PitchedPointer srcPtr;
  void* dstArray;
  Extent dstPos;
  PitchedPointer dstPtr;
  Extent extent;
  CopyKind kind;
};

/// `hipChannelFormatDesc`
struct ChannelFormat {
  enum class Kind : int { Signed, Unsigned, Float };

  std::array<int, 4> bits;
  Kind kind;
};

/// `hipResourceDesc`. Linear memory has its size in bytes as its width.
struct ResourceDescription {
  enum class Kind : int { Array, MipmappedArray, Linear, Pitched };

  Kind resType;
  void* pointer;
  ChannelFormat desc;
  size_t width;
  size_t height;
  size_t pitchInBytes;
};

/// `hipTextureDesc`
struct TextureDescription {
  std::array<unsigned, 3> addressMode;
  int filterMode;
  int readMode;
  int sRGB;
  std::array<float, 4> borderColor;
  int normalizedCoords;
  unsigned maxAnisotropy;
  int mipmapFilterMode;
  float mipmapLevelBias;
  float minMipmapLevelClamp;
  float maxMipmapLevelClamp;
};

/// `hipMemsetParams`
struct FillParameters {
  void* dst;
  unsigned elementSize;
  size_t height;
  size_t pitch;
  unsigned value;
  size_t width;
};

/// `hipKernelNodeParams`
struct KernelParameters {
  Size3 blockDim;
  void** extra;
  const void* func;
  Size3 gridDim;
  void** kernelParams;
  unsigned sharedMemBytes;
};

/// `hipHostNodeParams`
struct HostParameters {
  void (*fn)(void*);
  void* userData;
};

} // namespace swell::runtime
