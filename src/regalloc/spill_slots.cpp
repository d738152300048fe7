#include "regalloc/spill_slots.h"

#include "mir/effects.h"

#include <algorithm>
#include <queue>

namespace swell::regalloc {

using namespace mir;

SpillSlots::SpillSlots(Function& function, const Lifetimes& lifetimes, const Liveness& liveness, const LoopNest& loops)
    : function(function), lifetimes(lifetimes), liveness(liveness), loops(loops), slots(function.values.size()) {}

bool SpillSlots::isConstant(Value value) const {
  return isConstantDefinition(*lifetimes[value].definition);
}

void SpillSlots::open(Value value) {
  if (hasSlot(value))
    return;
  slots[value] = {lifetimes[value].start, lifetimes[value].end + 1, function.values[value].dwords};
  opened.push_back(value);
}

bool SpillSlots::evict(Value value, BlockId block) {
  if (isConstant(value))
    return false;
  open(value);
  Slot& slot = slots[value];
  if (slot.store == Store::AtEvictions && loops.depth(liveness.definingBlock(value)) <= loops.depth(block))
    slot.store = Store::AtDefinition;
  return slot.store == Store::AtEvictions;
}

void SpillSlots::keepInMemory(Value phi, BlockId block) {
  open(phi);
  Slot& slot = slots[phi];
  slot.store = Store::ByPredecessors;
  for (BlockId predecessor : function.blocks[block].predecessors) {
    slot.start = std::min(slot.start, lifetimes.lastOf(predecessor));
    slot.end = std::max(slot.end, lifetimes.lastOf(predecessor) + 1);
  }
}

Value SpillSlots::temporary(unsigned dwords, Position position) {
  opened.push_back(slots.add({position, position + 1, uint8_t(dwords)}));
  return opened.back();
}

/// Linear scan, with a list of free slots for each size.
unsigned SpillSlots::pack() {
  std::ranges::stable_sort(opened, {}, [&](Value value) { return slots[value].start; });
  using Ending = std::pair<Position, Value>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> active;
  std::array<std::vector<uint32_t>, 33> free;
  unsigned total = 0;
  for (Value value : opened) {
    Slot& slot = slots[value];
    for (; !active.empty() && active.top().first <= slot.start; active.pop())
      free[slots[active.top().second].dwords].push_back(slots[active.top().second].offset);
    unsigned size = slot.dwords;
    while (size < free.size() && free[size].empty())
      ++size;
    if (size == free.size()) {
      slot.offset = std::exchange(total, total + slot.dwords);
    } else {
      slot.offset = free[size].back();
      free[size].pop_back();
      if (size > slot.dwords)
        free[size - slot.dwords].push_back(slot.offset + slot.dwords);
    }
    active.emplace(slot.end, value);
  }
  return total;
}

void SpillSlots::rewrite(Block& block, Bank bank) {
  auto isOurs = [&](const Operand& operand) { return operand.isSlot() && operand.code == firstCodeOf(bank); };
  std::vector<Instruction*> rebuilt;
  std::vector<Instruction*> stores;
  for (Instruction* instruction : block.instructions) {
    if (!instruction->is(Pseudo::Phi)) {
      rebuilt.insert(rebuilt.end(), stores.begin(), stores.end());
      stores.clear();
    }
    if (instruction->is(Pseudo::Transfer) && isOurs(instruction->result()) &&
        slots[instruction->result().value()].store == Store::AtDefinition)
      continue;
    rebuilt.push_back(instruction);
    for (Operand& operand : instruction->operands())
      if (isOurs(operand))
        operand.payload = slots[operand.value()].offset;
    for (const Operand& result : instruction->results()) {
      if (!result.isRegister() || result.payload >= function.values.size() ||
          lifetimes[result.value()].definition != instruction || slots[result.value()].store != Store::AtDefinition)
        continue;
      Operand slot = inSlot(result, bank);
      slot.payload = slots[result.value()].offset;
      if (function.bankOf(result) == bank && result.dwords == slots[result.value()].dwords)
        stores.push_back(
            function.create(Pseudo::Transfer, slot, inRegisters(function.whole(result.value()), result.code)));
    }
  }
  block.instructions = std::move(rebuilt);
}

unsigned SpillSlots::finish(Bank bank) {
  if (opened.empty())
    return 0;
  unsigned total = pack();
  for (Block& block : function.blocks)
    rewrite(block, bank);
  return total;
}

} // namespace swell::regalloc
