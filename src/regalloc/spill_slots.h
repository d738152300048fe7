#pragma once

#include "regalloc/lifetimes.h"

namespace swell::regalloc {

/// Some dwords of a value in the registers from `first`. The operand keeps the value's name, for the checker.
inline mir::Operand inRegisters(mir::Operand part, target::OperandCode first) {
  if (!part.isValue())
    part.payload = mir::Value::none;
  part.kind = mir::Operand::Kind::Register;
  part.code = first;
  return part;
}

/// Some dwords of a value in its slot. Until `SpillSlots::finish`, a slot has the number of its value.
inline mir::Operand inSlot(const mir::Operand& part, mir::Bank bank) {
  return {.payload = part.payload,
          .code = firstCodeOf(bank),
          .offset = part.offset,
          .dwords = part.dwords,
          .kind = mir::Operand::Kind::Slot,
          .last = part.last};
}

/// Where each value waits while it has no register.
///
/// A value is stored once, after its definition, unless that lies deeper in loops than the eviction; then it is
/// stored wherever it is evicted. A constant is never stored.
class SpillSlots {
public:
  SpillSlots(mir::Function& function, const Lifetimes& lifetimes, const mir::Liveness& liveness,
             const mir::LoopNest& loops);

  /// Notes that the value loses its register in `block`, and says whether it must be stored there and then.
  bool evict(mir::Value value, mir::BlockId block);
  /// Notes that a phi has no register at all: its predecessors write its slot.
  void keepInMemory(mir::Value phi, mir::BlockId block);
  /// A slot that is needed for a moment, at `position`.
  mir::Value temporary(unsigned dwords, Position position);

  bool hasSlot(mir::Value value) const { return slots[value].end != 0; }
  bool isConstant(mir::Value value) const;

  /// Adds the stores after definitions, packs the slots, and returns how many dwords they take.
  unsigned finish(mir::Bank bank);

private:
  enum class Store : uint8_t { AtEvictions, AtDefinition, ByPredecessors };
  struct Slot {
    Position start = 0;
    Position end = 0; ///< one past the last; 0 without a slot
    uint8_t dwords = 0;
    Store store = Store::AtEvictions;
    uint32_t offset = 0;
  };

  void open(mir::Value value);
  unsigned pack();
  void rewrite(mir::Block& block, mir::Bank bank);

  mir::Function& function;
  const Lifetimes& lifetimes;
  const mir::Liveness& liveness;
  const mir::LoopNest& loops;
  IndexMap<mir::Value, Slot> slots;
  std::vector<mir::Value> opened;
};

} // namespace swell::regalloc
