#pragma once

#include "mir/analysis/liveness.h"
#include "regalloc/register_mask.h"

namespace swell::regalloc {

/// The number of an instruction, counted through all blocks in their order.
using Position = uint32_t;

/// What the allocator knows of a value before it starts.
struct Lifetime {
  mir::Instruction* definition = nullptr;
  Position start = 0;
  Position end = 0; ///< the last position at which it is live
  mir::Value phi;   ///< the first that takes all of it
  bool crossesCall = false;
};

/// The lifetimes of one bank's values. Building it also sets `Operand::last` on their operands.
class Lifetimes {
public:
  Lifetimes(mir::Function& function, mir::Bank bank, const mir::Liveness& liveness, const mir::LoopForest& loops);

  const Lifetime& operator[](mir::Value value) const { return lifetimes[value]; }
  bool inBank(mir::Value value) const { return function.values[value].bank == bank; }
  bool inBank(const mir::Operand& operand) const { return operand.isValue() && inBank(operand.value()); }

  Position firstOf(mir::BlockId block) const { return blockStarts[block.index]; }
  Position lastOf(mir::BlockId block) const { return blockStarts[block.index + 1] - 1; }

  /// An instruction that has an operand in the bank, or is a call.
  struct Involved {
    mir::Instruction* instruction;
    Position position;
  };
  std::span<const Involved> involvedIn(mir::BlockId block) const {
    return {involved.data() + firstInvolved[block.index], involved.data() + firstInvolved[block.index + 1]};
  }

  Position positionCount() const { return blockStarts.back(); }

  /// The most dwords that are live at once.
  unsigned peakPressure() const { return peak; }
  unsigned peakPressureIn(mir::BlockId loop) const { return loopPeaks[loop]; }

  std::span<const Position> callPositions() const { return calls; }

  bool isUsedIn(mir::Value value, mir::BlockId loop) const;
  /// How far from `position`, in `block`, the value is next needed. Leaving a loop counts as very far.
  uint32_t distanceToUse(mir::Value value, Position position, mir::BlockId block) const;

  uint32_t distanceToFirstUse(mir::Value value) const {
    return firstUseFrom(value, lifetimes[value].start) - lifetimes[value].start;
  }
  /// The phi that is the next to read the value, or none.
  mir::Value nextPhi(mir::Value value, Position position) const;

private:
  void findInvolved();
  unsigned walkBackwards(mir::BlockId block, unsigned pressure);
  void findUses();
  Position firstUseFrom(mir::Value value, Position position) const;

  mir::Function& function;
  mir::Bank bank;
  const mir::Liveness& liveness;
  const mir::LoopForest& loops;
  IndexMap<mir::Value, Lifetime> lifetimes;
  IndexMap<mir::Value, mir::BlockId> liveIn; ///< during a walk: the block, once a use there has made the value live
  std::vector<Position> blockStarts;
  std::vector<Involved> involved;
  std::vector<uint32_t> firstInvolved; ///< of each block
  IndexMap<mir::BlockId, unsigned> loopPeaks;
  unsigned peak = 0;
  std::vector<Position> calls;
  Buckets<Position> uses;
};

} // namespace swell::regalloc
