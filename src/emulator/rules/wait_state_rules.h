#pragma once

#include "emulator/step.h"

namespace swell::emulator {

/// Two instructions that need wait states between them.
struct WaitStateRule {
  const char* description;
  const char* source;
  unsigned window; ///< the most that it ever needs
  bool (*endsAt)(const Processor& processor, const Step& second);
  unsigned (*needs)(const Processor& processor, const Step& first, const Step& second);
};

/// The window of every rule that starts at a matrix instruction, and of no other.
constexpr unsigned matrixWindow = 20;
constexpr unsigned longestOtherWindow = 5;

std::span<const WaitStateRule> waitStateRules();

} // namespace swell::emulator
