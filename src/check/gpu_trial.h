#pragma once

#include "check/machine.h"

namespace swell::check {

/// Runs an input on a real GPU, and compares what it leaves in the buffers with what the interpreter stored there.
Trial runOnGpu(const Machine& machine, const Input& input, const Outcome& outcome, const Expected& expected,
               const std::function<emulator::LaunchResult(const emulator::Launch&)>& gpu);

} // namespace swell::check
