#include "runtime/gpu.h"

#include "runtime/abi.h"
#include "support/error.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <dlfcn.h>

namespace swell::runtime {

using namespace emulator;

namespace {

constexpr const char* libraryNames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                        "/opt/rocm/lib/libamdhip64.so"};
/// Before version 6 it was a C++ function.
constexpr const char* extendedLaunch =
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j";
constexpr void* none = nullptr;

void requireExpressible(const Launch& launch) {
  if (!launch.memory.empty() ||
      std::ranges::any_of(launch.arguments, [](auto& each) { return each.address.has_value(); }))
    fail("a GPU cannot put memory at a given address");
  if (std::ranges::count(launch.arguments, LaunchArgument::Kind::Local, &LaunchArgument::kind))
    fail("HIP has no arguments that point to LDS");
  if (launch.dispatch.globalOffset != std::array<uint64_t, 3>{})
    fail("HIP has no global offset");
}

} // namespace

// HIP's handles and enumerations have other names here, so the types agree only as far as the C ABI goes.
template <typename... Arguments>
__attribute__((no_sanitize("function"))) bool Gpu::tryCall(const char* name, Arguments... arguments) const {
  auto function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name));
  if (!function)
    return false;
  if (Result result = function(arguments...); result != Result::Success) {
    auto nameOf = reinterpret_cast<const char* (*)(Result)>(dlsym(library, "hipGetErrorName"));
    fail(name, " fails with ", nameOf ? nameOf(result) : "an error", " (", int(result), ')');
  }
  return true;
}

template <typename... Arguments>
void Gpu::call(const char* name, Arguments... arguments) const {
  if (!tryCall(name, arguments...))
    fail("the HIP runtime lacks ", name);
}

Gpu::Gpu() {
  for (const char* name : libraryNames)
    library = library ? library : dlopen(name, RTLD_NOW);
  if (!library)
    fail("--device needs HIP's runtime, and libamdhip64.so is not installed");
  int version = 0;
  auto describe = [&](const auto& properties) {
    std::string_view id = properties.gcnArchName;
    processor = id.substr(0, id.find(':'));
    description = concat(properties.name, " (", id, "), HIP runtime ", version);
  };
  try {
    call("hipInit", 0u);
    call("hipRuntimeGetVersion", &version);
    if (Properties6 current{}; tryCall("hipGetDevicePropertiesR0600", &current, 0)) {
      describe(current);
    } else {
      Properties5 older{};
      call("hipGetDeviceProperties", &older, 0);
      describe(older);
    }
  } catch (const Error& error) {
    fail("--device finds no GPU: ", error.what());
  }
}

void Gpu::launchKernel(void* function, Dispatch dispatch) const {
  size_t size = dispatch.arguments.size();
  auto key = [](ExtraKey value) { return std::bit_cast<void*>(value); };
  void* extra[] = {key(ExtraKey::BufferPointer), dispatch.arguments.data(), key(ExtraKey::BufferSize), &size,
                   key(ExtraKey::End)};
  auto launchBy = [&](const char* name) {
    return tryCall(name, function, dispatch.grid[0], dispatch.grid[1], dispatch.grid[2], dispatch.block[0],
                   dispatch.block[1], dispatch.block[2], size_t(dispatch.dynamicLdsBytes), none, none, +extra, none,
                   none, 0u);
  };
  if (!launchBy("hipExtModuleLaunchKernel") && !launchBy(extendedLaunch))
    fail("the HIP runtime lacks hipExtModuleLaunchKernel");
  call("hipDeviceSynchronize");
}

LaunchResult Gpu::run(const CodeObject& object, std::string_view file, const Launch& launch) const {
  const Kernel& kernel = kernelOf(object, launch);
  requireExpressible(launch);
  if (!std::ranges::count(object.processor->implementations(), processor, &Processor::name))
    fail("the code is for ", object.processor->name, ", but the GPU is a ", processor);

  void* module = nullptr;
  std::vector<void*> allocations;
  llvm::scope_exit cleanUp([&] {
    // After a fault these fail too, and the first error is the one to tell.
    try {
      for (void* allocation : allocations)
        call("hipFree", allocation);
      if (module)
        call("hipModuleUnload", module);
    } catch (const Error&) { // NOLINT(bugprone-empty-catch)
    }
  });
  void* function = nullptr;
  call("hipModuleLoadData", &module, file.data());
  call("hipModuleGetFunction", &function, module, kernel.name.c_str());
  if (kernel.usesDynamicStack())
    tryCall("hipDeviceSetLimit", Limit::StackSize, size_t(Options().dynamicStackBytes));
  for (const Variable& variable : launch.variables) {
    void* address = nullptr;
    size_t size = 0;
    call("hipModuleGetGlobal", &address, &size, module, variable.name.c_str());
    if (variable.bytes.size() > size)
      fail("variables: ", variable.bytes.size(), " bytes, but '", variable.name, "' has ", size);
    call("hipMemcpy", address, variable.bytes.data(), variable.bytes.size(), CopyKind::HostToDevice);
  }
  BoundLaunch bound = bindArguments(launch, kernel, [&](const LaunchArgument& argument, size_t) {
    void*& address = allocations.emplace_back();
    call("hipMalloc", &address, std::max<size_t>(argument.bytes.size(), 1));
    call("hipMemcpy", address, argument.bytes.data(), argument.bytes.size(), CopyKind::HostToDevice);
    return std::bit_cast<uint64_t>(address);
  });
  launchKernel(function, bound.dispatch);

  LaunchResult result{.buffers = std::vector<std::vector<uint8_t>>(launch.arguments.size())};
  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    if (launch.arguments[index].kind != LaunchArgument::Kind::Buffer)
      continue;
    std::vector<uint8_t>& buffer = result.buffers[index];
    buffer.resize(launch.arguments[index].bytes.size());
    call("hipMemcpy", buffer.data(), std::bit_cast<void*>(bound.addresses[index]), buffer.size(),
         CopyKind::DeviceToHost);
  }
  return result;
}

} // namespace swell::runtime
