// Decides where each evicted value is stored, and packs the slots by linear scan (Poletto and Sarkar, TOPLAS 1999). It
// assumes the order of blocks that "mir/function.h" describes, in which a loop is a range of positions.

#include "regalloc/spill_slots.h"

#include "mir/effects.h"
#include "regalloc/budgets.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <queue>

namespace swell::regalloc {

using namespace mir;

SpillSlots::SpillSlots(Function& function, const Lifetimes& lifetimes, const Liveness& liveness,
                       const LoopForest& loops)
    : function(function), lifetimes(lifetimes), liveness(liveness), loops(loops), slots(function.values.size()) {}

bool SpillSlots::isConstant(Value value) const {
  return isConstantDefinition(*lifetimes[value].definition);
}

void SpillSlots::open(Value value) {
  if (hasSlot(value))
    return;
  slots[value] = {.owner = value, .dwords = function.values[value].dwords};
  opened.push_back(value);
}

bool SpillSlots::evict(Value value, BlockId block) {
  if (isConstant(value) || liveness.definingBlock(value) != block)
    return evictOnEdge(value, block);
  open(value);
  return std::exchange(slots[value].store, Store::Done) != Store::Done;
}

bool SpillSlots::evictOnEdge(Value value, BlockId block) {
  if (isConstant(value))
    return false;
  open(value);
  Slot& slot = slots[value];
  if (slot.store == Store::AtEvictions && loops.depth(liveness.definingBlock(value)) <= loops.depth(block))
    slot.store = Store::AtDefinition;
  return slot.store == Store::AtEvictions;
}

void SpillSlots::keepInMemory(Value phi) {
  open(phi);
  slots[phi].store = Store::Done;
}

Value SpillSlots::temporary(unsigned dwords) {
  opened.push_back(slots.add({.owner = Value(slots.size()), .dwords = uint8_t(dwords)}));
  return opened.back();
}

void SpillSlots::mergeIfApart(Value first, Value second) {
  Value owner = slots[second].owner;
  Value other = slots[first].owner;
  if (owner == other || slots[first].dwords != slots[second].dwords)
    return;
  unsigned comparisons = 0;
  for (Value a = owner; a; a = slots[a].nextSharer)
    for (Value b = other; b; b = slots[b].nextSharer)
      if (++comparisons > budgets::slotComparisons ||
          (lifetimes[a].start <= lifetimes[b].end && lifetimes[b].start <= lifetimes[a].end && !diesInto(a, b) &&
           !diesInto(b, a)))
        return;
  Value last = other;
  for (Value member = other; member; member = slots[member].nextSharer) {
    slots[member].owner = owner;
    last = member;
  }
  slots[last].nextSharer = std::exchange(slots[owner].nextSharer, other);
}

bool SpillSlots::diesInto(Value source, Value result) const {
  // A value that is live out of a block also ends at its terminator, but a terminator defines nothing.
  return lifetimes[source].end == lifetimes[result].start && !lifetimes[result].definition->is(Pseudo::Phi);
}

void SpillSlots::shareAlongWebs(const Webs& webs) {
  llvm::DenseMap<std::tuple<uint32_t, unsigned, unsigned>, Value> firstAtPlace;
  for (Value value : opened) {
    if (auto [web, offset] = webs.memberOf(value); web)
      mergeIfApart(value, firstAtPlace.try_emplace({web.index, offset, slots[value].dwords}, value).first->second);
  }
}

std::vector<Value> SpillSlots::storedAtDefinition() const {
  std::vector<Value> values = opened;
  std::erase_if(values, [&](Value value) { return slots[value].store != Store::AtDefinition; });
  return values;
}

/// Visits each operand that is a slot, with its instruction, block and position. Code that an edge will get counts as
/// standing at the branch.
template <typename Visit>
void SpillSlots::forEachAccess(Bank bank, std::span<const EdgeCode> edges, Visit visit) const {
  auto visitAll = [&](Instruction* instruction, BlockId block, Position position) {
    for (Operand& operand : instruction->operands())
      if (operand.isSlot() && operand.code == firstCodeOf(bank))
        visit(operand, *instruction, block, position);
  };
  for (BlockId id : function.blockIds())
    for (auto [index, instruction] : llvm::enumerate(function.blocks[id].instructions))
      visitAll(instruction, id, blockStarts[id.index] + index);
  for (const EdgeCode& edge : edges)
    for (Instruction* instruction : edge.instructions)
      visitAll(instruction, edge.from, blockStarts[edge.from.index + 1] - 1);
}

// A slot is in use from its first access to its last, and throughout any loop that its value comes into from outside.
void SpillSlots::noteAccess(Value value, BlockId block, Position position, bool isPhi) {
  Slot& slot = slots[slots[value].owner];
  bool isTemporary = value.index >= function.values.size();
  BlockId loop = isTemporary ? BlockId() : loops.outermostLoopLeft(block, liveness.definingBlock(value));
  slot.start = std::min(slot.start, loop ? blockStarts[loop.index] : position);
  slot.end = std::max(slot.end, loop ? blockStarts[loops.latch(loop).index + 1] : position + 1);
  if (isPhi && loops.isHeader(block))
    slot.end = std::max(slot.end, blockStarts[loops.latch(block).index + 1]);
}

/// Linear scan, with first fit.
unsigned SpillSlots::pack() {
  std::vector<Value> owners = opened;
  std::erase_if(owners, [&](Value value) { return slots[value].end == 0; });
  std::ranges::stable_sort(owners, {}, [&](Value value) { return slots[value].start; });
  using Ending = std::pair<Position, Value>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> active;
  llvm::BitVector free;
  for (Value value : owners) {
    Slot& slot = slots[value];
    for (; !active.empty() && active.top().first <= slot.start; active.pop()) {
      const Slot& ended = slots[active.top().second];
      free.set(ended.offset, ended.offset + ended.dwords);
    }
    int first = free.find_first();
    for (unsigned tried = 0; first >= 0; ++tried) {
      int taken = free.find_first_unset_in(first, std::min<unsigned>(free.size(), first + slot.dwords));
      if (taken < 0)
        break;
      first = tried < budgets::slotGapsTried ? free.find_next(taken) : -1;
    }
    slot.offset = first >= 0 ? first : free.size();
    free.resize(std::max<unsigned>(free.size(), slot.offset + slot.dwords));
    free.reset(slot.offset, slot.offset + slot.dwords);
    active.emplace(slot.end, value);
  }
  return free.size();
}

unsigned SpillSlots::finish(Bank bank, std::span<const EdgeCode> edges) {
  if (opened.empty())
    return 0;
  for (const Block& block : function.blocks)
    blockStarts.push_back(blockStarts.back() + block.instructions.size());
  forEachAccess(bank, edges, [&](Operand& slot, const Instruction& instruction, BlockId block, Position position) {
    noteAccess(slot.value(), block, position, instruction.is(Pseudo::Phi));
  });
  unsigned total = pack();
  forEachAccess(bank, edges, [&](Operand& slot, auto&&...) { slot.payload = slots[ownerOf(slot.value())].offset; });
  return total;
}

} // namespace swell::regalloc
