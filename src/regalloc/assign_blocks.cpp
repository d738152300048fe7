// What the assigner does at the borders of blocks.

#include "regalloc/assigner.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

Register Borders::atExit(BlockId block, Value value) const {
  auto found = std::ranges::lower_bound(exits[block], value, {}, &Placement::value);
  return found != exits[block].end() && found->value == value ? found->first : noRegister;
}

Assigner::Assigner(Function& function, Bank bank, const RegisterSupply& supply, const Liveness& liveness,
                   const LoopForest& loops, const Lifetimes& lifetimes, SpillSlots& slots)
    : function(function), bank(bank), liveness(liveness), loops(loops), lifetimes(lifetimes), slots(slots),
      file(function, bank, lifetimes, supply), planner(function, bank, lifetimes, file),
      transfers(function, bank, lifetimes, slots) {
  borders.entries.resize(function.blocks.size());
  borders.exits.resize(function.blocks.size());
  borders.usable = supply.usable;
}

Borders Assigner::run() {
  for (BlockId id : function.blockIds()) {
    block = id;
    position = lifetimes.firstOf(id);
    enter(id);
    std::vector<Instruction*>& instructions = function.blocks[id].instructions;
    rebuilt.clear();
    for (Instruction* instruction : instructions) {
      if (!instruction->is(Pseudo::Phi))
        assign(*instruction, std::span(instructions).subspan(position - lifetimes.firstOf(id) + 1));
      rebuilt.push_back(instruction);
      ++position;
    }
    if (rebuilt.size() != instructions.size())
      instructions = rebuilt;
    leave(id);
  }
  return std::move(borders);
}

void Assigner::inherit(BlockId id, BlockId predecessor) {
  for (Placement placement : borders.exits[predecessor])
    if (liveness.isLiveIn(placement.value, id))
      file.put(placement.value, placement.first);
}

/// The values that are in registers and pass `keeps`, sorted.
template <typename Filter>
std::vector<Placement> Assigner::placements(Filter keeps) const {
  const RegisterMask& held = file.occupied();
  std::vector<Placement> found;
  found.reserve(held.count());
  for (unsigned first = held.next(0); first < RegisterMask::capacity;) {
    Value value = file.ownerOf(first);
    if (keeps(value))
      found.push_back({value, Register(first)});
    first = held.next(first + file.sizeOf(value));
  }
  std::ranges::sort(found, {}, &Placement::value);
  return found;
}

void Assigner::enter(BlockId id) {
  file.clear();
  file.beginStep(position, id);
  const auto& predecessors = function.blocks[id].predecessors;
  if (predecessors.size() <= 1) {
    if (!predecessors.empty())
      inherit(id, predecessors.front());
    return;
  }

  // The layout of the last predecessor costs no moves where the code falls through.
  BlockId model(0);
  for (BlockId predecessor : predecessors)
    if (predecessor < id)
      model = std::max(model, predecessor);
  inherit(id, model);
  if (loops.isHeader(id))
    prepareLoop(id);
  placePhis(id);

  borders.entries[id] = placements([&](Value value) { return liveness.isLiveIn(value, id); });
  for (auto [value, first] : borders.exits[model])
    if (file.registerOf(value) == noRegister && liveness.isLiveIn(value, id))
      slots.evictOnEdge(value, model);
}

/// Evicts before a loop what it would evict inside, and brings back what it uses.
void Assigner::prepareLoop(BlockId header) {
  int excess = int(lifetimes.peakPressureIn(header)) - int(file.supply().usable.count());
  const bool isCrowded = excess > 0;
  llvm::SmallVector<Value, 32> idle;
  llvm::SmallVector<Value, 32> missing;
  constexpr unsigned mostConsidered = 1024;
  unsigned considered = 0;
  liveness.forEachLiveInWhile(header, [&](Value value) {
    if (lifetimes.inBank(value) && file.registerOf(value) == noRegister) {
      if (lifetimes.isUsedIn(value, header))
        missing.push_back(value);
      else
        excess -= file.sizeOf(value);
    }
    return ++considered < mostConsidered;
  });
  std::ranges::sort(missing);
  if (isCrowded)
    for (Placement placement : placements([&](Value value) { return !lifetimes.isUsedIn(value, header); }))
      idle.push_back(placement.value);

  std::ranges::stable_sort(idle, {}, [&](Value value) { return lifetimes.distanceToUse(value, position, header); });
  // Tuples do not pack perfectly, so a few registers more are worth a few more stores outside the loop.
  constexpr int slack = 2;
  for (; excess > -slack && !idle.empty(); idle.pop_back()) {
    excess -= file.sizeOf(idle.back());
    file.lift(idle.back());
  }
  if (excess > 0)
    return;
  for (Value value : missing) {
    unsigned dwords = file.sizeOf(value);
    if (lifetimes[value].crossesCall)
      continue;
    if (Register first = file.comfortablyFree(Phase::Both).findRun(dwords, file.alignmentOf(dwords));
        first != noRegister)
      file.put(value, first);
  }
}

Register Assigner::freeHomeOfPhi(const Instruction& phi, BlockId id) const {
  constexpr unsigned predecessorsTried = 4;
  Value value = phi.result().value();
  unsigned dwords = file.sizeOf(value);
  RegisterMask free = file.supply().usable - file.busy(Phase::Both);
  if (lifetimes[value].crossesCall && (free & file.supply().preserved).any())
    free = free & file.supply().preserved;
  auto fits = [&](unsigned first) {
    return first < RegisterMask::capacity && first % file.alignmentOf(dwords) == 0 && free.hasAll(first, dwords);
  };
  Register planned = planner.plannedFor(value);
  Register found = noRegister;
  const auto& predecessors = function.blocks[id].predecessors;
  for (unsigned index = 0; index < std::min<size_t>(predecessors.size(), predecessorsTried); ++index) {
    const Operand& source = phi.source(index);
    if (!source.isValue() || predecessors[index] >= id)
      continue;
    unsigned first = borders.atExit(predecessors[index], source.value()) + source.offset;
    if (fits(first) && (found == noRegister || first == planned))
      found = first;
  }
  return found == noRegister && fits(planned) ? planned : found;
}

void Assigner::placePhis(BlockId id) {
  llvm::SmallVector<Instruction*, 16> phis;
  llvm::SmallVector<Instruction*, 16> homeless;
  for (Instruction* phi : function.blocks[id].phis()) {
    if (!lifetimes.inBank(phi->result()))
      continue;
    phis.push_back(phi);
    if (Register first = freeHomeOfPhi(*phi, id); first != noRegister)
      file.put(phi->result().value(), first);
    else
      homeless.push_back(phi);
  }
  std::ranges::stable_sort(homeless, {}, [](const Instruction* phi) { return -int(phi->result().dwords); });
  for (const Instruction* phi : homeless) {
    Register first = planner.choose(*phi, 0, Phase::Both, position);
    file.put(phi->result().value(), first != noRegister ? first : file.makeRoom(phi->result().dwords, Phase::Both));
  }

  for (Instruction* phi : phis) {
    Operand& result = phi->result();
    Value value = result.value();
    Register first = file.registerOf(value);
    if (first == noRegister) {
      slots.keepInMemory(value);
      file.keepInMemory(value);
      phi->auxiliary = value.index;
      result = inSlot(result, bank);
      continue;
    }
    planner.defined(value, first, lifetimes[value].start);
    if (result.last)
      file.release(value);
    result = transfers.physical(result, first);
  }
}

void Assigner::leave(BlockId id) {
  borders.exits[id] = placements([&](Value value) { return liveness.isLiveOut(value, id); });
}

} // namespace swell::regalloc
