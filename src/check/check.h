#pragma once

#include "check/reader/source.h"
#include "emulator/launch.h"

#include <functional>

namespace swell::check {

enum class Verdict : uint8_t { Agree, Differ, Undecided };

std::string_view nameOf(Verdict verdict);

/// How to check.
struct Options {
  uint64_t seed = 1;
  /// How much the search for inputs may do for each function, in units of a million interpreter steps.
  double effort = 8;
  unsigned mostAttempts = 400;
  /// Inputs are run on the machine until this many have matched, even if they reach nothing new.
  unsigned fewestInputs = 9;
  /// A kernel that has launches here runs on those alone.
  std::vector<emulator::Launch> launches;
  /// Whether the code was compiled from `Source::textOf` the subject.
  bool isAlone = false;
  bool checksRules = true; ///< waits, hazards and LDS races
  /// Gets a line for each attempt.
  std::function<void(std::string_view)> log;
  /// Gets a line for each instruction that the machine code runs.
  std::function<void(std::string_view)> trace;
  /// Runs a launch on a real GPU. If it is set, only what the GPU stores counts as a match.
  std::function<emulator::LaunchResult(const emulator::Launch&)> gpu;
};

/// What came of checking one function.
struct Result {
  std::string name;
  Verdict verdict = Verdict::Undecided;
  std::string report;  ///< the difference, or why nothing was decided; its first line sums it up
  unsigned inputs = 0; ///< on which the code matched
  /// Those of them on which the IR left a choice, so that only a match could count.
  unsigned tentativeInputs = 0;
  bool lacksSymbol = false; ///< some input reached a function or a variable that the module only declares
  uint64_t values = 0;      ///< compared
  uint64_t instructions = 0;
  unsigned blocksReached = 0;
  unsigned blocks = 0;
  std::optional<emulator::Launch> counterexample;
};

/// Reads a loadable code object, or fails.
std::shared_ptr<emulator::Program> loadCode(std::string_view codeObject);

/// Runs a function's IR and its machine code on the same inputs.
Result check(const Source& source, const Subject& subject, const std::shared_ptr<emulator::Program>& code,
             const Options& options);

} // namespace swell::check
