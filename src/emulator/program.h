#pragma once

#include "emulator/code_object.h"
#include "emulator/step.h"

#include <deque>

namespace swell::emulator {

/// A code object whose instructions are decoded when they first run.
class Program {
public:
  explicit Program(CodeObject object) : object(std::move(object)) {}

  const CodeObject object;

  /// The instruction at an offset, for the wave size of `chip`. Reports one that cannot run.
  const Step& stepAt(uint64_t offset, const Chip& chip);
  /// An offset as people read it: `function+0x1c`.
  std::string describe(uint64_t offset) const;

private:
  const Step& decode(const Segment& segment, uint64_t offset, const Chip& chip);
  Step& addStep(const target::Instruction& instruction, const Chip& chip);

  std::deque<Step> steps;
  /// For wave32 and wave64: the step at each dword of each segment.
  std::array<std::vector<std::vector<const Step*>>, 2> index;
};

} // namespace swell::emulator
