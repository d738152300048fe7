// The ways to launch a kernel.

#include "runtime/stand_in/runtime.h"
#include "support/error.h"
#include "support/progress.h"

#include <llvm/Demangle/Demangle.h>

#include <cstdio>
#include <cstring>

namespace swell::runtime {

namespace {

/// What `<<<…>>>` gives, until the kernel's stub launches it.
struct Configuration {
  Size3 grid;
  Size3 block;
  size_t dynamicLds;
  Stream* stream;
};

/// `hipLaunchAttribute`
struct LaunchAttribute {
  static constexpr int cooperative = 2;

  int id;
  alignas(8) int value[16];
};

/// `hipLaunchConfig_t` and `HIP_LAUNCH_CONFIG`
template <typename Size>
struct LaunchConfiguration {
  Size3 grid;
  Size3 block;
  Size dynamicLds;
  Stream* stream;
  const LaunchAttribute* attributes;
  unsigned attributeCount;
};

thread_local std::vector<Configuration> configurations;

/// A launch, with its own copy of the arguments.
struct Launch : KernelParameters {
  emulator::Dispatch dispatch;
  std::vector<void*> pointers; ///< to each argument
};

void copyArguments(Launch& launch, const emulator::Kernel& kernel) {
  std::vector<uint8_t>& bytes = launch.dispatch.arguments;
  bytes.resize(kernel.kernargBytes);
  const void* buffer = nullptr;
  size_t size = 0;
  for (void** extra = launch.extra; extra && std::bit_cast<ExtraKey>(extra[0]) != ExtraKey::End; extra += 2) {
    if (std::bit_cast<ExtraKey>(extra[0]) == ExtraKey::BufferPointer)
      buffer = extra[1];
    else
      size = at(static_cast<const size_t*>(extra[1]));
  }
  if (buffer)
    std::copy_n(static_cast<const uint8_t*>(buffer), std::min(size, bytes.size()), bytes.begin());
  for (const emulator::KernelArgument& argument : kernel.arguments) {
    if (argument.isHidden())
      continue;
    require(buffer || (launch.kernelParams && launch.kernelParams[launch.pointers.size()]));
    if (!buffer)
      std::memcpy(bytes.data() + argument.offset, launch.kernelParams[launch.pointers.size()], argument.size);
    launch.pointers.push_back(bytes.data() + argument.offset);
  }
  launch.kernelParams = launch.pointers.data();
  launch.extra = nullptr;
}

void run(Runtime& runtime, const Launch& launch) {
  Member& function = findFunction(runtime, launch.func);
  ProgressLine progress(function.name.substr(0, 60));
  emulator::Options options = runtime.settings.options;
  options.print = [](std::string_view text, bool isError) {
    std::fwrite(text.data(), 1, text.size(), isError ? stderr : stdout);
  };
  if (runtime.settings.traces)
    options.trace = [](std::string_view line) { std::fputs(concat(line, '\n').c_str(), stderr); };
  else
    options.progress = progress.updater();
  if (function.hasWarned)
    options.unwrittenReads = emulator::UnwrittenReads::Ignore;
  emulator::Outcome outcome = runtime.device.run(function.module->loaded, *function.kernel, launch.dispatch, options);
  function.hasWarned |= !outcome.warning.empty();
  if (!outcome.warning.empty())
    showWarning(concat(llvm::demangle(function.name), ": ", outcome.warning));
  if (!outcome.completed())
    showReport(runtime, concat(llvm::demangle(function.name), ": ", outcome.report));
}

/// Most calls count the grid in work-groups.
struct Shape {
  bool countsWorkItems = false;
  bool isCooperative = false;
};

Operation launchOf(Runtime& runtime, const KernelParameters& parameters, Shape shape) {
  const Member& function = findFunction(runtime, parameters.func);
  auto launch = std::make_shared<Launch>(Launch{parameters});
  emulator::Dispatch& dispatch = launch->dispatch;
  dispatch.block = std::bit_cast<std::array<uint32_t, 3>>(parameters.blockDim);
  dispatch.grid = std::bit_cast<std::array<uint32_t, 3>>(parameters.gridDim);
  dispatch.dynamicLdsBytes = parameters.sharedMemBytes;
  dispatch.isCooperative = shape.isCooperative;
  double groups = 1;
  double items = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    uint64_t size = uint64_t(dispatch.grid[axis]) * (shape.countsWorkItems ? 1 : dispatch.block[axis]);
    require(size && size <= UINT32_MAX && dispatch.block[axis], Result::InvalidConfiguration);
    groups *= dispatch.grid[axis];
    items *= dispatch.block[axis];
    dispatch.grid[axis] = uint32_t(size);
  }
  const emulator::Kernel& kernel = *function.kernel;
  if (items > kernel.maxWorkGroupSize) {
    showWarning(concat(llvm::demangle(function.name), " allows ", kernel.maxWorkGroupSize, " work-items in a block"));
    throw Result::InvalidConfiguration;
  }
  require(!shape.isCooperative || groups <= Runtime::multiprocessors *
                                                occupancyOf(runtime, kernel, uint64_t(items), dispatch.dynamicLdsBytes),
          Result::CooperativeLaunchTooLarge);
  copyArguments(*launch, kernel);
  return {Operation::Kind::Kernel, [&runtime, launch] { run(runtime, *launch); }, launch};
}

Result launch(const void* function, Configuration configuration, void** arguments, void** extra, Shape shape = {},
              Event* start = nullptr, Event* stop = nullptr) {
  return call([&](Runtime& runtime) {
    require(configuration.dynamicLds <= runtime.processor.ldsBytes);
    Operation operation = launchOf(
        runtime,
        {configuration.block, extra, function, configuration.grid, arguments, unsigned(configuration.dynamicLds)},
        shape);
    if (start)
      submit(runtime, configuration.stream, recordOf(runtime, start));
    submit(runtime, configuration.stream, std::move(operation));
    if (stop)
      submit(runtime, configuration.stream, recordOf(runtime, stop));
  });
}

template <typename Size>
Result launch(const void* function, const LaunchConfiguration<Size>* given, void** arguments, void** extra) {
  if (!given)
    return lastError() = Result::InvalidValue;
  bool isCooperative = std::ranges::any_of(std::span(given->attributes, given->attributeCount), [](auto& attribute) {
    return attribute.id == LaunchAttribute::cooperative && attribute.value[0];
  });
  return launch(function, {given->grid, given->block, given->dynamicLds, given->stream}, arguments, extra,
                {.isCooperative = isCooperative});
}

} // namespace

Operation launchOf(Runtime& runtime, const KernelParameters& parameters) {
  return launchOf(runtime, parameters, {});
}

// NOLINTBEGIN(bugprone-reserved-identifier)

SWELL_HIP Result __hipPushCallConfiguration(Size3 grid, Size3 block, size_t dynamicLds, Stream* stream) {
  configurations.push_back({grid, block, dynamicLds, stream});
  return Result::Success;
}

SWELL_HIP Result __hipPopCallConfiguration(Size3* grid, Size3* block, size_t* dynamicLds, Stream** stream) {
  return call([&](Runtime&) {
    require(!configurations.empty(), Result::MissingConfiguration);
    const Configuration& latest = configurations.back();
    std::tie(at(grid), at(block), at(dynamicLds), at(stream)) =
        std::tie(latest.grid, latest.block, latest.dynamicLds, latest.stream);
    configurations.pop_back();
  });
}

// NOLINTEND(bugprone-reserved-identifier)

SWELL_HIP Result hipLaunchKernel(const void* function, Size3 grid, Size3 block, void** arguments, size_t dynamicLds,
                                 Stream* stream) {
  return launch(function, {grid, block, dynamicLds, stream}, arguments, nullptr);
}

SWELL_HIP Result hipLaunchCooperativeKernel(const void* function, Size3 grid, Size3 block, void** arguments,
                                            unsigned dynamicLds, Stream* stream) {
  return launch(function, {grid, block, dynamicLds, stream}, arguments, nullptr, {.isCooperative = true});
}

SWELL_HIP Result hipExtLaunchKernel(const void* function, Size3 grid, Size3 block, void** arguments, size_t dynamicLds,
                                    Stream* stream, Event* start, Event* stop) {
  return launch(function, {grid, block, dynamicLds, stream}, arguments, nullptr, {}, start, stop);
}

SWELL_HIP Result hipLaunchKernelExC(const LaunchConfiguration<size_t>* configuration, const void* function,
                                    void** arguments) {
  return launch(function, configuration, arguments, nullptr);
}

SWELL_HIP Result hipDrvLaunchKernelEx(const LaunchConfiguration<unsigned>* configuration, const void* function,
                                      void** arguments, void** extra) {
  return launch(function, configuration, arguments, extra);
}

SWELL_HIP Result hipModuleLaunchKernel(const void* function, unsigned x, unsigned y, unsigned z, unsigned blockX,
                                       unsigned blockY, unsigned blockZ, unsigned dynamicLds, Stream* stream,
                                       void** arguments, void** extra) {
  return launch(function, {{x, y, z}, {blockX, blockY, blockZ}, dynamicLds, stream}, arguments, extra);
}

SWELL_HIP Result hipModuleLaunchCooperativeKernel(const void* function, unsigned x, unsigned y, unsigned z,
                                                  unsigned blockX, unsigned blockY, unsigned blockZ,
                                                  unsigned dynamicLds, Stream* stream, void** arguments) {
  return launch(function, {{x, y, z}, {blockX, blockY, blockZ}, dynamicLds, stream}, arguments, nullptr,
                {.isCooperative = true});
}

SWELL_HIP Result hipExtModuleLaunchKernel(const void* function, unsigned x, unsigned y, unsigned z, unsigned blockX,
                                          unsigned blockY, unsigned blockZ, size_t dynamicLds, Stream* stream,
                                          void** arguments, void** extra, Event* start, Event* stop) {
  return launch(function, {{x, y, z}, {blockX, blockY, blockZ}, dynamicLds, stream}, arguments, extra,
                {.countsWorkItems = true}, start, stop);
}
SWELL_HIP_ALIAS(hipHccModuleLaunchKernel, hipExtModuleLaunchKernel);
// Before version 6 these two were C++ functions.
// NOLINTBEGIN(bugprone-reserved-identifier)
SWELL_HIP_ALIAS(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
                hipExtModuleLaunchKernel);
SWELL_HIP_ALIAS(_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_,
                hipExtModuleLaunchKernel);
// NOLINTEND(bugprone-reserved-identifier)

SWELL_HIP_ALIAS(hipLaunchKernel_spt, hipLaunchKernel);
SWELL_HIP_ALIAS(hipLaunchCooperativeKernel_spt, hipLaunchCooperativeKernel);

} // namespace swell::runtime
