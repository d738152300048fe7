// A program that uses each part of HIP and checks what it gets. With an argument, it makes that mistake instead.

#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#define EXPECT(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(3)))
#define HIP(call) EXPECT((call) == hipSuccess)

extern "C" __device__ void __ockl_grid_sync();

constexpr int count = 1024;

__device__ int total = 5;
__constant__ int factors[2];
__managed__ int shared = 7;

__device__ int self() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void add(int* values, int amount) {
  values[self()] += amount;
}

__global__ void fill(int* values) {
  values[self()] = self(); // the planted store
}

__global__ void greet(const char* name) {
  if (threadIdx.x < 2)
    printf("hello %s from %d: %5.2f %#llx %c%%\n", name, int(threadIdx.x), 1.5 * threadIdx.x, 1ull << 40, 'a');
}

__global__ void useSymbols() {
  atomicAdd(&total, factors[threadIdx.x % 2] * shared);
}

__global__ void useHeap(int* values) {
  auto* own = static_cast<volatile int*>(malloc(4 * (threadIdx.x + 1)));
  own[threadIdx.x] = self();
  values[self()] = own[threadIdx.x];
  free(const_cast<int*>(own));
}

/// Each work-group waits for the one after it.
__global__ void passBack(int* values) {
  int next = blockIdx.x + 1 == gridDim.x ? 1 : 0;
  while (!next)
    next = atomicAdd(&values[blockIdx.x + 1], 0);
  atomicExch(&values[blockIdx.x], next + 1);
}

__global__ void reverse(int* values) {
  int mine = values[self()];
  __ockl_grid_sync();
  values[count - 1 - self()] = mine;
}

__global__ void race(int* values) {
  __shared__ int staged[256];
  staged[threadIdx.x] = threadIdx.x;
  values[self()] = staged[255 - threadIdx.x];
}

__global__ void waitForever(int* flag) {
  while (!atomicAdd(flag, 0)) {
  }
}

__global__ void insist(int value) {
  assert(value == 1);
}

int* zeros(int size = count) {
  int* values = nullptr;
  HIP(hipMalloc(&values, size * sizeof(int)));
  HIP(hipMemset(values, 0, size * sizeof(int)));
  return values;
}

std::vector<int> fetch(const int* values, int size = count) {
  std::vector<int> copy(size);
  HIP(hipMemcpy(copy.data(), values, size * sizeof(int), hipMemcpyDefault));
  return copy;
}

void streams() {
  hipStream_t first, second;
  hipEvent_t start, filled;
  HIP(hipStreamCreate(&first));
  HIP(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
  HIP(hipEventCreate(&start));
  HIP(hipEventCreate(&filled));
  int* values = zeros();
  int* pinned = nullptr;
  HIP(hipHostMalloc(&pinned, count * sizeof(int)));
  HIP(hipEventRecord(start, first));
  fill<<<4, 256, 0, first>>>(values);
  HIP(hipEventRecord(filled, first));
  HIP(hipStreamWaitEvent(second, filled, 0));
  HIP(hipMemcpyAsync(pinned, values, count * sizeof(int), hipMemcpyDeviceToHost, second));
  add<<<16, 64, 0, second>>>(pinned, 3);
  HIP(hipStreamSynchronize(second));
  EXPECT(pinned[0] == 3 && pinned[count - 1] == count + 2);
  float milliseconds = -1;
  HIP(hipEventElapsedTime(&milliseconds, start, filled));
  EXPECT(milliseconds > 0);
  HIP(hipStreamDestroy(first));
  EXPECT(hipStreamSynchronize(first) == hipErrorInvalidHandle);
  EXPECT(hipGetLastError() == hipErrorInvalidHandle && hipGetLastError() == hipSuccess);
}

void memory() {
  std::vector<int> host(count, 1);
  HIP(hipHostRegister(host.data(), count * sizeof(int), 0));
  add<<<4, 256>>>(host.data(), 1);
  HIP(hipHostUnregister(host.data()));
  EXPECT(host.back() == 2);

  int* managed = nullptr;
  HIP(hipMallocManaged(&managed, count * sizeof(int)));
  fill<<<4, 256>>>(managed);
  HIP(hipDeviceSynchronize());
  hipPointerAttribute_t attributes;
  HIP(hipPointerGetAttributes(&attributes, managed + 1));
  EXPECT(managed[9] == 9 && attributes.isManaged);
  HIP(hipPointerGetAttributes(&attributes, zeros()));
  EXPECT(attributes.memoryType == hipMemoryTypeDevice);

  void* rows = nullptr;
  size_t pitch = 0;
  HIP(hipMallocPitch(&rows, &pitch, 12, 2));
  HIP(hipMemcpy2D(rows, pitch, managed, 40, 12, 2, hipMemcpyDefault));
  EXPECT(fetch(static_cast<int*>(rows) + pitch / sizeof(int), 3) == (std::vector{10, 11, 12}));
  EXPECT(hipMemset(rows, 0, 2 * pitch + 1) == hipErrorInvalidValue);
  HIP(hipFree(rows));
  EXPECT(hipFree(rows) == hipErrorInvalidValue);

  const int chosen[] = {1, 10};
  int result = 0;
  HIP(hipMemcpyToSymbol(HIP_SYMBOL(factors), chosen, sizeof chosen));
  ++shared;
  useSymbols<<<1, 4>>>();
  HIP(hipMemcpyFromSymbol(&result, HIP_SYMBOL(total), sizeof result));
  EXPECT(result == 5 + 22 * 8);
}

/// Two pages side by side, both on the same memory.
int* twice(hipMemAccessFlags access) {
  constexpr size_t page = count * sizeof(int);
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  hipMemGenericAllocationHandle_t memory;
  size_t granularity = 0;
  void* start = nullptr;
  HIP(hipMemGetAllocationGranularity(&granularity, &properties, hipMemAllocationGranularityMinimum));
  EXPECT(page % granularity == 0);
  HIP(hipMemAddressReserve(&start, 4 * page, 0, nullptr, 0));
  HIP(hipMemCreate(&memory, page, &properties, 0));
  HIP(hipMemMap(start, page, 0, memory, 0));
  EXPECT(hipMemMap(start, page, 0, memory, 0) == hipErrorInvalidValue);
  HIP(hipMemMap(static_cast<char*>(start) + page, page, 0, memory, 0));
  HIP(hipMemRelease(memory));
  hipMemAccessDesc description{properties.location, access};
  HIP(hipMemSetAccess(start, 2 * page, &description, 1));
  return static_cast<int*>(start);
}

void virtualMemory() {
  int* values = twice(hipMemAccessFlagsProtReadWrite);
  EXPECT(twice(hipMemAccessFlagsProtNone) != values);
  HIP(hipMemsetD32(values + count / 2, 1000, count));
  add<<<4, 256>>>(values + count - 8, 1);
  EXPECT(fetch(values, 2 * count) == std::vector(2 * count, 1001));
  EXPECT(hipMemAddressFree(values, 4 * count * sizeof(int)) == hipErrorInvalidValue);
  HIP(hipMemUnmap(values, 2 * count * sizeof(int)));
  HIP(hipMemAddressFree(values, 4 * count * sizeof(int)));
}

void graphs() {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t executable;
  int* values = zeros();
  HIP(hipStreamCreate(&stream));
  HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  add<<<4, 256, 0, stream>>>(values, 1);
  add<<<4, 256, 0, stream>>>(values, 10);
  HIP(hipStreamEndCapture(stream, &graph));
  EXPECT(fetch(values)[0] == 0);
  HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  HIP(hipGraphLaunch(executable, stream));

  hipGraphNode_t nodes[2], clear;
  size_t found = 2;
  HIP(hipGraphGetNodes(graph, nodes, &found));
  hipKernelNodeParams parameters;
  HIP(hipGraphKernelNodeGetParams(nodes[1], &parameters));
  int amount = 100;
  void* arguments[] = {parameters.kernelParams[0], &amount};
  parameters.kernelParams = arguments;
  HIP(hipGraphExecKernelNodeSetParams(executable, nodes[1], &parameters));
  HIP(hipGraphLaunch(executable, stream));
  EXPECT(fetch(values).back() == 112);

  hipMemsetParams zeroing{.dst = values, .elementSize = 4, .height = 1, .value = 1000, .width = count};
  HIP(hipGraphAddMemsetNode(&clear, graph, nullptr, 0, &zeroing));
  HIP(hipGraphAddDependencies(graph, &clear, nodes, 1));
  HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  HIP(hipGraphDestroy(graph));
  HIP(hipGraphLaunch(executable, stream));
  EXPECT(fetch(values).back() == 1011);
}

void services() {
  char* name = nullptr;
  HIP(hipHostMalloc(&name, 80));
  std::snprintf(name, 80, "%070d", 1);
  greet<<<1, 64>>>(name);

  int* values = zeros();
  useHeap<<<2, 64>>>(values);
  EXPECT(fetch(values)[127] == 127);

  values = zeros();
  passBack<<<20, 1>>>(values);
  EXPECT(fetch(values)[0] == 21);

  fill<<<4, 256>>>(values);
  void* arguments[] = {&values};
  HIP(hipLaunchCooperativeKernel(reinterpret_cast<void*>(reverse), 8, count / 8, arguments, 0, nullptr));
  EXPECT(fetch(values)[0] == count - 1 && fetch(values).back() == 0);
}

void device() {
  hipDeviceProp_t properties;
  HIP(hipGetDeviceProperties(&properties, 0));
  std::printf("%s, waves of %d\n", properties.gcnArchName, properties.warpSize);
  int alone = 0, withLds = 0;
  HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor(&alone, add, 256, 0));
  HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor(&withLds, add, 256, 30000));
  EXPECT(alone == properties.maxThreadsPerMultiProcessor / 256 && withLds == 2);
  add<<<1, 2048>>>(nullptr, 0);
  EXPECT(hipGetLastError() == hipErrorInvalidConfiguration);
  for (int round = 0; round < 2; ++round)
    EXPECT(hipIpcCloseMemHandle(nullptr) == hipErrorNotSupported);
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> mistakes = {
      {"bounds", [] { fill<<<4, 256>>>(zeros(1000)); }},
      {"freed",
       [] {
         int* values = zeros();
         HIP(hipFree(values));
         fill<<<1, 1>>>(values);
       }},
      {"unwritten",
       [] {
         int* values = nullptr;
         HIP(hipMalloc(&values, count * sizeof(int)));
         fill<<<3, 256>>>(values);
         add<<<4, 256>>>(values, 1);
       }},
      {"read-only", [] { fill<<<1, 1>>>(twice(hipMemAccessFlagsProtRead)); }},
      {"race", [] { race<<<1, 256>>>(zeros()); }},
      {"deadlock", [] { waitForever<<<3, 64>>>(zeros()); }},
      {"assert", [] { insist<<<1, 1>>>(2); }},
  };
  if (argc > 1) {
    mistakes.at(argv[1])();
  } else {
    device();
    streams();
    memory();
    virtualMemory();
    graphs();
    services();
  }
  std::puts("done");
}
