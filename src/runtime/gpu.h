#pragma once

#include "emulator/launch.h"

namespace swell::runtime {

/// The first GPU of the installed HIP runtime, which is loaded at run time. A process that has one must not fork.
class Gpu {
public:
  /// Fails where there is no runtime, or no GPU.
  Gpu();

  std::string processor;   ///< such as `gfx1100`
  std::string description; ///< its name, its target id and the runtime's version

  /// As `emulator::runLaunch`, with no checks and no count of instructions. Fails on a launch that HIP cannot express.
  /// If the kernel faults, the runtime may end the process.
  emulator::LaunchResult run(const emulator::CodeObject& object, std::string_view file,
                             const emulator::Launch& launch) const;

private:
  /// Gives false where the runtime lacks the function. Fails on an error.
  template <typename... Arguments>
  bool tryCall(const char* name, Arguments... arguments) const;
  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const;
  void launchKernel(void* function, emulator::Dispatch dispatch) const;

  void* library = nullptr;
};

} // namespace swell::runtime
