#pragma once

#include "check/reference/interpreter.h"
#include "emulator/launch.h"

namespace swell::check {

/// The machine code of an entry point of a code object for PAL.
struct PalEntry {
  emulator::Kernel kernel;
  /// If not empty, what had to be assumed about its launch, so that a difference proves nothing.
  std::string assumption;
};

/// PAL's metadata describes one function for each stage. If `isAlone`, it is this one. Nothing if the code lacks it.
std::optional<PalEntry> findPalEntry(const emulator::CodeObject& object, const Function& function, bool isAlone);

/// Which registers hold a shader's arguments and results [AMDGPUUsage: Calling Conventions].
class ShaderConvention {
public:
  ShaderConvention(const Function& function, const emulator::Kernel& kernel);

  /// If not empty, why the arguments or the result do not lie in registers.
  std::string obstacle;

  /// Gives a launch the registers of an input. Returns where the LDS of each argument lies.
  std::vector<uint64_t> fill(const Input& input, emulator::Launch& launch) const;

  /// Describes the first export or result that the IR does not permit. Adds the values that it compares to `compared`.
  std::optional<std::string> findDifference(const Outcome& outcome, const emulator::ShaderOutput& output,
                                            uint64_t& compared) const;

private:
  /// Where an element lies.
  struct Slot {
    bool isScalar;
    unsigned firstBit; ///< counted through the registers of its kind
  };
  using Slots = std::vector<Slot>;

  void place(const Type& type, bool isScalar, std::array<unsigned, 2>& used, Slots& slots);
  void placeArguments();
  std::optional<std::string> findWrongResult(const Outcome& outcome, const emulator::ShaderOutput& output,
                                             uint64_t& compared) const;

  const Function& function;
  const Entry& entry;
  const emulator::Kernel& kernel;
  std::vector<Slots> arguments; ///< a field that the hardware does not fill has slots at `nowhere`
  Slots results;
  std::array<unsigned, 2> argumentRegisters{}; ///< VGPRs and SGPRs
  std::array<unsigned, 2> resultRegisters{};
};

} // namespace swell::check
