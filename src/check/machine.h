#pragma once

#include "check/comparison.h"
#include "check/shader_convention.h"
#include "emulator/launch.h"

namespace swell::check {

/// How the machine code did on one input.
struct Trial {
  enum class Result : uint8_t { Matches, Differs, CannotRun };

  Result result = Result::Matches;
  std::string report;
  uint64_t instructions = 0;
  uint64_t compared = 0; ///< values
};

/// A kernel's machine code, on the emulator.
class Machine {
public:
  Machine(std::shared_ptr<emulator::Program> code, const emulator::Kernel& kernel, const Program& program,
          const ShaderConvention* convention)
      : code(std::move(code)), kernel(kernel), program(program), convention(convention) {}

  Hardware hardware() const;
  /// Runs an input that has the given outcome in the interpreter, and compares what the two store.
  Trial run(const Input& input, const Outcome& outcome, const Expected& expected, emulator::Options options) const;
  /// A launch that holds the input, with all the memory that the interpreter touched.
  emulator::Launch record(const Input& input, const Outcome& outcome) const;

  const std::shared_ptr<emulator::Program> code;
  const emulator::Kernel& kernel;
  const Program& program;
  const ShaderConvention* convention; ///< null for a kernel

private:
  emulator::Launch launchOf(const Input& input, const Outcome& outcome,
                            std::vector<uint64_t>* ldsAddresses = nullptr) const;
};

/// The input that an entry of a launch file describes.
Input inputOf(const emulator::Launch& launch, const Program& program, const Function& kernel, const Hardware& hardware);

} // namespace swell::check
