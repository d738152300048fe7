#pragma once

#include "regalloc/code/code_writer.h"

namespace swell::regalloc {

/// Gives spill slots a home: scalars in the lanes of spare VGPRs, vectors in idle accumulation registers, and what is
/// left of either in the frame.
class SpillArea {
public:
  SpillArea(CodeWriter& writer, const Allocation& allocation);

  /// Expands the `Transfer` that comes first, with those after it that merely continue it. Returns how many.
  size_t transferRun(std::span<mir::Instruction* const> instructions);

  /// The first scalar slots are for the caller's frame and base pointers.
  static constexpr unsigned pointerSlots = 2;
  /// The slots for saved registers, which follow those for spills.
  unsigned firstFreeScalarSlot() const { return pointerSlots + scalarDwords; }
  /// An inline constant goes into each of its dwords.
  void storeScalar(unsigned slot, target::Operand scalars);
  void loadScalar(target::Operand scalars, unsigned slot);

private:
  /// A lane of a VGPR, or else of a dword of the frame.
  struct Lanes {
    target::OperandCode vgpr;
    uint32_t frameOffset;
  };

  const Lanes& lanesOf(unsigned slot);
  template <typename Access>
  void accessLanes(bool isStore, unsigned first, unsigned count, Access access);
  void transfer(const mir::Operand& to, const mir::Operand& from);
  void transferScalars(const mir::Operand& to, const mir::Operand& from);
  void accessVectors(bool isStore, const mir::Operand& slot, target::Operand vectors);

  CodeWriter& writer;
  unsigned scalarDwords;
  std::vector<Lanes> lanes;
  std::vector<target::OperandCode> agprs; ///< for the first vector slots
  uint32_t vectorBase;
  uint32_t accumulatorBase;
};

} // namespace swell::regalloc
