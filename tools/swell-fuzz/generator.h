#pragma once

#include "driver/driver.h"
#include "emulator/launch.h"

namespace swell::fuzz {

/// A well-defined program, how to compile it, and a launch of its kernel. A shader has no launch: the checker finds
/// inputs.
struct TestCase {
  std::string module;
  driver::Options options;
  std::optional<emulator::Launch> launch;
  bool usesGpu = false;
  bool usesLlc = false; ///< in place of swell
};

/// The same seed and processors give the same case. One for the optimiser is written as a front end would.
TestCase generate(uint64_t seed, const std::vector<std::string>& processors, bool optimizes);
TestCase generatePixelShader(uint64_t seed, const std::vector<std::string>& processors);

} // namespace swell::fuzz
