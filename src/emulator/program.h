#pragma once

#include "emulator/code_object.h"
#include "emulator/step.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <map>
#include <mutex>

namespace swell::emulator {

/// Instructions that run one after another. Only the last may have `Flag::EndsBlock`.
struct Block {
  static constexpr size_t longest = 256;

  /// When a step can meet a register whose load has not arrived.
  enum class Awaits : uint8_t {
    Nothing,
    EarlierLoad, ///< it is the first in the block to use some register
    OwnLoad,     ///< it may be the first to use a register that a load in this block writes
  };

  struct Entry {
    const Step* step;
    Handler executeFast;
    Awaits awaits;
  };

  std::vector<const Step*> steps;
  std::vector<Entry> entries; ///< the steps that change any state
  RegisterSet awaited;
  uint32_t bytes = 0;
  uint32_t instructions = 0; ///< without those that only wait
  RegisterCounts needs;
};

/// A code object whose instructions are decoded when they first run, by any thread.
class Program {
public:
  explicit Program(CodeObject object) : object(std::move(object)) {}

  const CodeObject object;

  /// The block that starts at an offset, for the wave size of `chip`. Reports one whose first instruction cannot run.
  const Block& blockAt(uint64_t offset, const Chip& chip);
  /// An offset as people read it: `function+0x1c`.
  std::string describe(uint64_t offset) const;

private:
  const Step& stepAt(uint64_t offset, const Chip& chip);
  const Step& decode(const Segment& segment, uint64_t offset, const Chip& chip);
  void addHalves(Step& step, const target::Instruction& first, const target::Instruction& second, const Chip& chip);
  Step& addStep(const target::Instruction& instruction, const Chip& chip);

  std::mutex mutex;
  std::deque<Step> steps;
  std::deque<Block> blocks;
  std::map<uint32_t, Lanes> constantLanes;
  /// For wave64 and wave32, by offset.
  std::array<llvm::DenseMap<uint64_t, const Step*>, 2> stepIndex;
  std::array<llvm::DenseMap<uint64_t, const Block*>, 2> blockIndex;
};

} // namespace swell::emulator
