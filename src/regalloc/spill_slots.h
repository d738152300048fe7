#pragma once

#include "mir/edges.h"
#include "regalloc/planning/webs.h"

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
/// A value is stored once, as late as possible in the block that defines it, unless that lies deeper in loops than the
/// eviction; then it is stored wherever it is evicted. A constant is never stored.
class SpillSlots {
public:
  SpillSlots(mir::Function& function, const Lifetimes& lifetimes, const mir::Liveness& liveness,
             const mir::LoopForest& loops);

  /// Notes that the value loses its register inside `block`, and says whether it must be stored there and then.
  bool evict(mir::Value value, mir::BlockId block);
  /// Likewise for an edge out of `block`.
  bool evictOnEdge(mir::Value value, mir::BlockId block);
  /// Notes that a phi has no register at all: its predecessors write its slot.
  void keepInMemory(mir::Value phi);
  /// A slot that is needed only for a moment.
  mir::Value temporary(unsigned dwords);

  /// Lets values that flow into each other share a slot, so that a phi in memory needs no copies.
  void shareAlongWebs(const Webs& webs);
  /// One of the values that share this one's slot, the same for all of them.
  mir::Value ownerOf(mir::Value value) const { return slots[value].owner; }
  bool hasSlot(mir::Value value) const { return bool(ownerOf(value)); }
  bool isConstant(mir::Value value) const;
  /// Whether the slot holds the value at the end of every block where it is live.
  bool isAlwaysStored(mir::Value value) const { return slots[value].store != Store::AtEvictions; }

  /// The values that must be stored at the end of the blocks that define them.
  std::vector<mir::Value> storedAtDefinition() const;
  /// Packs the slots, renumbers them in the blocks and on the `edges`, and returns how many dwords they take.
  unsigned finish(mir::Bank bank, std::span<const mir::EdgeCode> edges);

private:
  enum class Store : uint8_t { AtEvictions, AtDefinition, Done };
  struct Slot {
    mir::Value owner;
    mir::Value nextSharer; ///< a list, from the owner
    uint8_t dwords = 0;
    Store store = Store::AtEvictions;
    // Only of an owner:
    Position start = UINT32_MAX;
    Position end = 0;
    uint32_t offset = 0;
  };

  void open(mir::Value value);
  bool diesInto(mir::Value source, mir::Value result) const;
  void mergeIfApart(mir::Value first, mir::Value second);
  template <typename Visit>
  void forEachAccess(mir::Bank bank, std::span<const mir::EdgeCode> edges, Visit visit) const;
  void noteAccess(mir::Value value, mir::BlockId block, Position position, bool isPhi);
  unsigned pack();

  mir::Function& function;
  const Lifetimes& lifetimes;
  const mir::Liveness& liveness;
  const mir::LoopForest& loops;
  IndexMap<mir::Value, Slot> slots;
  std::vector<mir::Value> opened;
  std::vector<Position> blockStarts{0}; ///< counting the transfers too
};

} // namespace swell::regalloc
