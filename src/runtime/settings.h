#pragma once

#include "emulator/device.h"

namespace swell::runtime {

/// What `swell-run` tells the stand-in in the program that it starts.
struct Settings {
  std::string processor;
  emulator::Options options; ///< without its callbacks
  bool traces = false;
  bool keepsGoing = false; ///< after a report; the exit status still says that there was one

  /// Fails where `swell-run` has not started this process.
  static Settings fromEnvironment();
};

/// Replaces this process by a program that finds the stand-in, from the folder `libraries`, in place of HIP's runtime.
[[noreturn]] void startProgram(std::span<const std::string> command, const Settings& settings,
                               const std::string& libraries);

} // namespace swell::runtime
