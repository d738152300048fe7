// What the assigner does at the borders of blocks. A block starts from the registers of one predecessor, which the
// order of blocks has had assigned already; the other edges are put right afterwards.

#include "regalloc/assigner.h"

#include "regalloc/budgets.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

Register Borders::atExit(BlockId block, Value value) const {
  auto found = std::ranges::lower_bound(exits[block], value, {}, &Placement::value);
  return found != exits[block].end() && found->value == value ? found->first : noRegister;
}

Assigner::Assigner(Function& function, Bank bank, const RegisterSupply& supply, const Liveness& liveness,
                   const LoopForest& loops, const Lifetimes& lifetimes, const Webs& webs, SpillSlots& slots)
    : function(function), bank(bank), liveness(liveness), loops(loops), lifetimes(lifetimes), slots(slots),
      planner(function, bank, lifetimes, webs, supply), file(function, bank, lifetimes, supply, planner),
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
    auto copied = instructions.begin();
    for (auto [instruction, at] : lifetimes.involvedIn(id)) {
      const auto here = instructions.begin() + (at - lifetimes.firstOf(id));
      for (; copied != here; ++copied)
        rebuilt.push_back(*copied);
      position = at;
      if (!instruction->is(Pseudo::Phi))
        assign(*instruction, {here + 1, instructions.end()});
    }
    rebuilt.insert(rebuilt.end(), copied, instructions.end());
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
    enterLoop(id);
  else
    placePhis(id);
  commitPhis(id);

  borders.entries[id] = placements([&](Value value) { return liveness.isLiveIn(value, id); });
  for (auto [value, first] : borders.exits[model])
    if (file.registerOf(value) == noRegister && liveness.isLiveIn(value, id))
      slots.evictOnEdge(value, model);
}

/// Evicts before a loop what it would evict inside. Returns the evicted values that it uses and has room for.
llvm::SmallVector<Value, 32> Assigner::evictIdleValues(BlockId header) {
  int excess = int(lifetimes.peakPressureIn(header)) - int(file.supply().usable.count());
  const bool isCrowded = excess > 0;
  llvm::SmallVector<std::pair<uint32_t, Value>, 32> idle; // with the distance to each one's next use
  llvm::SmallVector<Value, 32> missing;
  unsigned considered = 0;
  liveness.forEachLiveInWhile(header, [&](Value value) {
    if (lifetimes.inBank(value) && file.registerOf(value) == noRegister) {
      if (lifetimes.isUsedIn(value, header))
        missing.push_back(value);
      else
        excess -= file.sizeOf(value);
    }
    return ++considered < budgets::valuesAtLoopEntry;
  });
  std::ranges::sort(missing);
  if (isCrowded)
    for (Placement placement : placements([&](Value value) { return !lifetimes.isUsedIn(value, header); }))
      idle.emplace_back(lifetimes.distanceToUse(placement.value, position, header), placement.value);

  std::ranges::sort(idle);
  for (; excess > -budgets::sparesInCrowdedLoop && !idle.empty(); idle.pop_back()) {
    excess -= file.sizeOf(idle.back().second);
    file.lift(idle.back().second);
  }
  if (excess > 0)
    missing.clear();
  return missing;
}

/// Sends values to the places that are booked for them, and lifts those that sit in the `booked` places of others.
std::vector<Placement> Assigner::liftMisplaced(const RegisterMask& booked) {
  std::vector<Placement> misplaced = placements([&](Value value) {
    return planner.hasBooked(value, position) ? file.registerOf(value) != planner.homeOf(value)
                                              : booked.hasAny(file.registerOf(value), file.sizeOf(value));
  });
  for (Placement placement : misplaced)
    file.lift(placement.value);
  std::erase_if(misplaced, [&](Placement placement) {
    const Register home = planner.homeOf(placement.value);
    if (!planner.hasBooked(placement.value, position) ||
        !file.fits(file.supply().usable - file.occupied(), home, file.sizeOf(placement.value)))
      return false;
    file.put(placement.value, home);
    return true;
  });
  return misplaced;
}

/// Does on the way into a loop the moves, stores and reloads that would otherwise happen in every round.
void Assigner::enterLoop(BlockId header) {
  const llvm::SmallVector<Value, 32> missing = evictIdleValues(header);
  const Position end = lifetimes.lastOf(loops.latch(header)) + 1;
  std::vector<Placement> misplaced = liftMisplaced(planner.booked(position, end));
  placePhis(header);

  const RegisterMask booked = planner.booked(position, end);
  auto tryPut = [&](Value value, const RegisterMask& among, Register first) {
    if (!file.fits(among, first, file.sizeOf(value)))
      first = among.findRun(file.sizeOf(value), file.alignmentOf(file.sizeOf(value)));
    if (first != noRegister)
      file.put(value, first);
    return first != noRegister;
  };
  const bool isCrowded = lifetimes.peakPressureIn(header) > file.supply().usable.count();
  std::ranges::stable_sort(misplaced, {}, [&](Placement placement) {
    return std::pair(!lifetimes.isUsedIn(placement.value, header), -int(file.sizeOf(placement.value)));
  });
  std::erase_if(misplaced, [&](Placement old) {
    return tryPut(old.value, file.freeFor(old.value, Phase::Both) - booked, old.first) ||
           (isCrowded && !lifetimes.isUsedIn(old.value, header));
  });
  std::erase_if(misplaced, [&](Placement old) {
    return file.fits(~file.occupied(), old.first, file.sizeOf(old.value)) &&
           tryPut(old.value, ~file.occupied(), old.first);
  });
  for (Placement old : misplaced)
    file.bringIn(old.value);
  for (Value value : missing)
    if (Register first = file.findPlace(value, file.cheaplyFree(Phase::Both), Phase::Both);
        first != noRegister && !lifetimes[value].crossesCall)
      file.put(value, first);
}

/// A free place that saves the phi a copy, or `noRegister`.
Register Assigner::freeHomeOfPhi(const Instruction& phi, BlockId id) {
  const Value value = phi.result().value();
  const unsigned dwords = file.sizeOf(value);
  RegisterMask free = file.supply().usable - file.busy(Phase::Both);
  if (lifetimes[value].crossesCall && (free & file.supply().preserved).any())
    free = free & file.supply().preserved;
  const Register home = file.fits(free, planner.homeOf(value), dwords) ? planner.homeOf(value) : noRegister;
  if (loops.isHeader(id)) {
    Position end = lifetimes.lastOf(loops.latch(id)) + 1;
    Register better =
        home != noRegister ? planner.betterPlaceInLoop(value, file.freeFor(value, Phase::Both), position, end) : home;
    return better != noRegister ? better : home;
  }
  Register found = noRegister;
  const auto& predecessors = function.blocks[id].predecessors;
  for (unsigned index = 0; index < std::min(predecessors.size(), budgets::predecessorsTried); ++index) {
    const Operand& source = phi.source(index);
    if (!source.isValue())
      continue;
    unsigned first = borders.atExit(predecessors[index], source.value()) + source.offset;
    if (file.fits(free, first, dwords) && (found == noRegister || first == home))
      found = first;
  }
  return home != noRegister && (found == noRegister || planner.hasBooked(value, position)) ? home : found;
}

void Assigner::placePhis(BlockId id) {
  auto place = [&](Value value, Register first) {
    file.put(value, first);
    planner.defined(value, first, position);
  };
  llvm::SmallVector<Value, 16> homeless;
  for (const Instruction* phi : function.blocks[id].phis()) {
    if (!lifetimes.inBank(phi->result()))
      continue;
    if (Register first = freeHomeOfPhi(*phi, id); first != noRegister)
      place(phi->result().value(), first);
    else
      homeless.push_back(phi->result().value());
  }
  std::ranges::stable_sort(homeless, std::greater(), [&](Value value) { return file.sizeOf(value); });
  for (Value value : homeless) {
    Register first = planner.bestPlace(value, file.freeFor(value, Phase::Both), position);
    place(value, first != noRegister ? first : file.makeRoom(file.sizeOf(value), Phase::Both));
  }
}

/// Gives the phis the registers that they have ended up in, or else slots.
void Assigner::commitPhis(BlockId id) {
  for (Instruction* phi : function.blocks[id].phis()) {
    if (!lifetimes.inBank(phi->result()))
      continue;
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
    planner.defined(value, first, position);
    if (result.last)
      file.release(value);
    result = transfers.physical(result, first);
  }
}

void Assigner::leave(BlockId id) {
  borders.exits[id] = placements([&](Value value) { return liveness.isLiveOut(value, id); });
}

} // namespace swell::regalloc
