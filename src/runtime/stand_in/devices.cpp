// The one device: its properties, its limits and how many work-groups fit on it.

#include "runtime/stand_in/runtime.h"
#include "support/text.h"

#include <llvm/Support/MathExtras.h>

#include <cstdio>

namespace swell::runtime {

using emulator::Generation;
using emulator::Trait;

namespace {

constexpr int largestBlock = 1024;
constexpr int simdsPerMultiprocessor = 4;
constexpr int mostGroupsPerMultiprocessor = 32;
constexpr int kilohertz = 1'000'000; ///< the clock counts instructions

int wavesPerSimd(const emulator::Processor& processor) {
  return processor.generation >= Generation::Gfx10 ? 16 : processor.has(Trait::UnifiedRegisterFile) ? 8 : 10;
}

/// Counted in single lanes' dwords. Some RDNA 3 and 4 processors have half as many again.
int vgprsPerSimd(const emulator::Processor& processor) {
  return processor.generation >= Generation::Gfx10 || processor.has(Trait::UnifiedRegisterFile) ? 32768 : 16384;
}

Result onDevice(int device, llvm::function_ref<void(Runtime&)> body) {
  return call([&](Runtime& runtime) {
    require(device == 0, Result::InvalidDevice);
    body(runtime);
  });
}

/// The fields that all versions have.
template <typename Properties>
Properties commonProperties(const emulator::Processor& processor) {
  constexpr unsigned atomicsDoublesAndVotes = 0x97ff;
  std::string name(processor.name);
  Properties properties{};
  std::snprintf(properties.name, sizeof properties.name, "swell emulator for %s", name.c_str());
  std::snprintf(properties.gcnArchName, sizeof properties.gcnArchName, "%s", name.c_str());
  properties.major = int(processor.generation);
  properties.minor = name[name.size() - 2] - '0';
  properties.totalGlobalMem = Runtime::memoryBytes;
  properties.totalConstMem = properties.memPitch = INT32_MAX;
  properties.sharedMemPerBlock = properties.maxSharedMemoryPerMultiProcessor = processor.ldsBytes;
  properties.regsPerBlock = simdsPerMultiprocessor * vgprsPerSimd(processor);
  properties.warpSize = processor.has(Trait::Wave32) ? 32 : 64;
  properties.maxThreadsPerBlock = largestBlock;
  properties.maxThreadsDim = {largestBlock, largestBlock, largestBlock};
  properties.maxGridSize = {INT32_MAX, 65536, 65536};
  properties.maxThreadsPerMultiProcessor = simdsPerMultiprocessor * wavesPerSimd(processor) * properties.warpSize;
  properties.multiProcessorCount = Runtime::multiprocessors;
  properties.clockRate = properties.clockInstructionRate = properties.memoryClockRate = kilohertz;
  properties.memoryBusWidth = 256;
  properties.l2CacheSize = 4 << 20;
  properties.textureAlignment = properties.texturePitchAlignment = 256;
  properties.arch = atomicsDoublesAndVotes;
  properties.canMapHostMemory = properties.cooperativeLaunch = true;
  properties.managedMemory = properties.directManagedMemAccessFromHost = true;
  return properties;
}

Properties6 propertiesOf(const emulator::Processor& processor) {
  auto properties = commonProperties<Properties6>(processor);
  properties.sharedMemPerMultiprocessor = properties.sharedMemPerBlockOptin = processor.ldsBytes;
  properties.regsPerMultiprocessor = properties.regsPerBlock;
  properties.maxBlocksPerMultiProcessor = mostGroupsPerMultiprocessor;
  properties.unifiedAddressing = properties.streamPrioritiesSupported = properties.memoryPoolsSupported = true;
  properties.hostRegisterSupported = properties.canUseHostPointerForRegisteredMem = true;
  return properties;
}

/// By `hipDeviceAttribute_t`. All others are features that the device lacks, and are zero.
int attributeOf(const Properties6& all, int attribute) {
  const std::pair<int, size_t> values[] = {
      {3, all.canMapHostMemory},
      {4, all.canUseHostPointerForRegisteredMem},
      {5, all.clockRate},
      {10, all.cooperativeLaunch},
      {13, all.directManagedMemAccessFromHost},
      {19, all.l2CacheSize},
      {23, all.major},
      {24, all.managedMemory},
      {25, all.maxBlocksPerMultiProcessor},
      {26, all.maxThreadsDim[0]},
      {27, all.maxThreadsDim[1]},
      {28, all.maxThreadsDim[2]},
      {29, all.maxGridSize[0]},
      {30, all.maxGridSize[1]},
      {31, all.maxGridSize[2]},
      {56, all.maxThreadsPerBlock},
      {57, all.maxThreadsPerMultiProcessor},
      {58, all.memPitch},
      {59, all.memoryBusWidth},
      {60, all.memoryClockRate},
      {61, all.minor},
      {63, all.multiProcessorCount},
      {71, all.regsPerBlock},
      {72, all.regsPerMultiprocessor},
      {74, all.sharedMemPerBlock},
      {75, all.sharedMemPerBlockOptin},
      {76, all.sharedMemPerMultiprocessor},
      {78, all.streamPrioritiesSupported},
      {81, all.textureAlignment},
      {82, all.texturePitchAlignment},
      {83, all.totalConstMem},
      {84, all.totalGlobalMem},
      {85, all.unifiedAddressing},
      {87, all.warpSize},
      {88, all.memoryPoolsSupported},
      {89, true}, // virtual memory management
      {90, all.hostRegisterSupported},
      {10000, all.clockInstructionRate},
      {10002, all.maxSharedMemoryPerMultiProcessor},
      {10015, all.multiProcessorCount},
      {10017, all.clockRate}, // of the wall clock
      {10018, 1},             // dies
  };
  auto found = std::ranges::find(values, attribute, &std::pair<int, size_t>::first);
  return found == std::end(values) ? 0 : int(std::min<size_t>(found->second, INT32_MAX));
}

/// Only the stack's has an effect.
size_t limits[] = {0, 1 << 20, 8 << 20};

} // namespace

int occupancyOf(const Runtime& runtime, const emulator::Kernel& kernel, uint64_t blockSize, size_t dynamicLds) {
  constexpr unsigned vgprGranule = 8;
  const emulator::Processor& processor = runtime.processor;
  if (!blockSize || blockSize > kernel.maxWorkGroupSize || dynamicLds > processor.ldsBytes)
    return 0;
  uint64_t vgprs = llvm::alignTo(std::max(kernel.vgprCount, 1u), vgprGranule) * kernel.waveSize();
  uint64_t waves =
      simdsPerMultiprocessor * std::min<uint64_t>(wavesPerSimd(processor), vgprsPerSimd(processor) / vgprs);
  uint64_t byLds = processor.ldsBytes / std::max<uint64_t>(kernel.descriptor.ldsBytes + dynamicLds, 1);
  return int(
      std::min<uint64_t>({waves / llvm::divideCeil(blockSize, kernel.waveSize()), byLds, mostGroupsPerMultiprocessor}));
}

SWELL_HIP Result hipOccupancyMaxActiveBlocksPerMultiprocessor(int* count, const void* function, int blockSize,
                                                              size_t dynamicLds) {
  return call([&](Runtime& runtime) {
    require(blockSize > 0);
    at(count) = occupancyOf(runtime, *findFunction(runtime, function).kernel, blockSize, dynamicLds);
  });
}
SWELL_HIP_ALIAS(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, hipOccupancyMaxActiveBlocksPerMultiprocessor);
SWELL_HIP_ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, hipOccupancyMaxActiveBlocksPerMultiprocessor);
SWELL_HIP_ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                hipOccupancyMaxActiveBlocksPerMultiprocessor);

SWELL_HIP Result hipOccupancyMaxPotentialBlockSize(int* grid, int* block, const void* function, size_t dynamicLds,
                                                   int limit) {
  return call([&](Runtime& runtime) {
    const emulator::Kernel& kernel = *findFunction(runtime, function).kernel;
    int largest = std::min(limit > 0 ? limit : largestBlock, int(kernel.maxWorkGroupSize));
    at(grid) = at(block) = 0;
    for (int size = largest; size > 0; size = (size - 1) / int(kernel.waveSize()) * int(kernel.waveSize())) {
      int groups = Runtime::multiprocessors * occupancyOf(runtime, kernel, size, dynamicLds);
      if (groups * size > *grid * *block)
        std::tie(*grid, *block) = std::pair(groups, size);
    }
  });
}
SWELL_HIP_ALIAS(hipModuleOccupancyMaxPotentialBlockSize, hipOccupancyMaxPotentialBlockSize);
SWELL_HIP_ALIAS(hipModuleOccupancyMaxPotentialBlockSizeWithFlags, hipOccupancyMaxPotentialBlockSize);

/// These have nothing to do: no work is ever outstanding, and the settings are hints.
SWELL_HIP Result hipInit() {
  return call([](Runtime&) {});
}
SWELL_HIP_ALIAS(hipDeviceSynchronize, hipInit);
SWELL_HIP_ALIAS(hipSetDeviceFlags, hipInit);
SWELL_HIP_ALIAS(hipDeviceSetCacheConfig, hipInit);
SWELL_HIP_ALIAS(hipDeviceSetSharedMemConfig, hipInit);
SWELL_HIP_ALIAS(hipCtxDestroy, hipInit);
SWELL_HIP_ALIAS(hipCtxSetCurrent, hipInit);
SWELL_HIP_ALIAS(hipCtxPushCurrent, hipInit);
SWELL_HIP_ALIAS(hipDevicePrimaryCtxRelease, hipInit);

/// These all answer zero.
SWELL_HIP Result hipGetDevice(int* value) {
  return call([&](Runtime&) { at(value) = 0; });
}
SWELL_HIP_ALIAS(hipChooseDevice, hipGetDevice);
SWELL_HIP_ALIAS(hipChooseDeviceR0000, hipGetDevice);
SWELL_HIP_ALIAS(hipChooseDeviceR0600, hipGetDevice);
SWELL_HIP_ALIAS(hipGetDeviceFlags, hipGetDevice);
SWELL_HIP_ALIAS(hipDeviceGetCacheConfig, hipGetDevice);
SWELL_HIP_ALIAS(hipDeviceCanAccessPeer, hipGetDevice);
SWELL_HIP_ALIAS(hipCtxGetDevice, hipGetDevice);

SWELL_HIP Result hipCtxGetCurrent(void** context) {
  return call([&](Runtime& runtime) { at(context) = &runtime; });
}
SWELL_HIP_ALIAS(hipCtxCreate, hipCtxGetCurrent);
SWELL_HIP_ALIAS(hipDevicePrimaryCtxRetain, hipCtxGetCurrent);

SWELL_HIP Result hipCtxPopCurrent(void** context) {
  return context ? hipCtxGetCurrent(context) : Result::Success;
}

SWELL_HIP Result hipGetDeviceCount(int* count) {
  return call([&](Runtime&) { at(count) = 1; });
}

SWELL_HIP Result hipSetDevice(int device) {
  return onDevice(device, [](Runtime&) {});
}

SWELL_HIP Result hipDeviceGet(int* handle, int device) {
  return onDevice(device, [&](Runtime&) { at(handle) = device; });
}

/// Frees the device's memory. Modules stay loaded.
SWELL_HIP Result hipDeviceReset() {
  return call([](Runtime& runtime) {
    std::erase_if(runtime.allocations, [&](const auto& entry) {
      if (entry.second.kind != Allocation::Kind::Device)
        return false;
      runtime.device.memory.free(entry.first);
      runtime.allocatedBytes -= entry.second.size;
      return true;
    });
  });
}

SWELL_HIP Result hipRuntimeGetVersion(int* version) {
  constexpr int perMajor = 10'000'000;
  constexpr int minor = 200'000;
  return call([&](Runtime&) { at(version) = majorVersion() * perMajor + minor; });
}
SWELL_HIP_ALIAS(hipDriverGetVersion, hipRuntimeGetVersion);

SWELL_HIP Result hipGetDeviceProperties(Properties5* properties, int device) {
  return onDevice(device, [&](Runtime& runtime) {
    at(properties) = commonProperties<Properties5>(runtime.processor);
    properties->gcnArch = 100 * properties->major + 10 * properties->minor +
                          std::stoi(std::string(1, runtime.processor.name.back()), nullptr, 16);
  });
}
SWELL_HIP_ALIAS(hipGetDevicePropertiesR0000, hipGetDeviceProperties);

SWELL_HIP Result hipGetDevicePropertiesR0600(Properties6* properties, int device) {
  return onDevice(device, [&](Runtime& runtime) { at(properties) = propertiesOf(runtime.processor); });
}

SWELL_HIP Result hipDeviceGetAttribute(int* value, int attribute, int device) {
  return onDevice(device,
                  [&](Runtime& runtime) { at(value) = attributeOf(propertiesOf(runtime.processor), attribute); });
}

SWELL_HIP Result hipDeviceGetName(char* name, int size, int device) {
  return onDevice(device, [&](Runtime& runtime) {
    require(name && size > 0);
    std::snprintf(name, size, "%s", propertiesOf(runtime.processor).name);
  });
}

SWELL_HIP Result hipDeviceGetPCIBusId(char* id, int size, int device) {
  return onDevice(device, [&](Runtime&) {
    require(id && size > 0);
    std::snprintf(id, size, "0000:00:00.0");
  });
}

SWELL_HIP Result hipDeviceGetUuid(std::array<char, 16>* uuid, int device) {
  return onDevice(device, [&](Runtime&) { at(uuid) = {}; });
}

SWELL_HIP Result hipDeviceTotalMem(size_t* bytes, int device) {
  return onDevice(device, [&](Runtime&) { at(bytes) = Runtime::memoryBytes; });
}

SWELL_HIP Result hipDeviceComputeCapability(int* major, int* minor, int device) {
  return onDevice(device, [&](Runtime& runtime) {
    at(major) = propertiesOf(runtime.processor).major;
    at(minor) = propertiesOf(runtime.processor).minor;
  });
}

SWELL_HIP Result hipDeviceGetLimit(size_t* value, Limit limit) {
  return call([&](Runtime& runtime) {
    require(size_t(limit) < std::size(limits), Result::UnsupportedLimit);
    at(value) = limit == Limit::StackSize ? runtime.settings.options.dynamicStackBytes : limits[size_t(limit)];
  });
}

SWELL_HIP Result hipDeviceSetLimit(Limit limit, size_t value) {
  constexpr size_t largestStack = 128 << 10;
  return call([&](Runtime& runtime) {
    require(size_t(limit) < std::size(limits), Result::UnsupportedLimit);
    require(limit != Limit::StackSize || value <= largestStack);
    limits[size_t(limit)] = value;
    if (limit == Limit::StackSize)
      runtime.settings.options.dynamicStackBytes = uint32_t(value);
  });
}

} // namespace swell::runtime
