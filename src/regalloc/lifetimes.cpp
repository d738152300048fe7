// Numbers the instructions, and finds where each value starts, ends and is used, and how many registers are live. The
// distances to next uses are those of Braun and Hack (CC 2009), who make leaving a loop count as very far.

#include "regalloc/lifetimes.h"

#include "regalloc/budgets.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

Lifetimes::Lifetimes(Function& function, Bank bank, const Liveness& liveness, const LoopForest& loops)
    : function(function), bank(bank), liveness(liveness), loops(loops), lifetimes(function.values.size()),
      liveIn(function.values.size()), loopPeaks(function.blocks.size()) {
  blockStarts.push_back(0);
  for (const Block& block : function.blocks)
    blockStarts.push_back(blockStarts.back() + block.instructions.size());
  findInvolved();

  for (auto [value, block] : liveness.lastLiveOuts())
    if (inBank(value))
      lifetimes[value].end = lastOf(block);
  const std::vector<unsigned> atExits =
      liveness.weighOuts([&](Value value) { return inBank(value) ? function.values[value].dwords : 0u; });
  for (uint32_t index = function.blocks.size(); index-- > 0;) {
    BlockId id(index);
    unsigned pressure = walkBackwards(id, atExits[index]);
    peak = std::max(peak, pressure);
    BlockId loop = loops.loopOf(id);
    if (!loop)
      continue;
    loopPeaks[loop] = std::max(loopPeaks[loop], pressure);
    if (BlockId parent = loops.parent(loop))
      loopPeaks[parent] = std::max(loopPeaks[parent], loopPeaks[loop]);
  }

  findUses();
  if (calls.empty())
    return;
  std::ranges::reverse(calls);
  for (Lifetime& lifetime : lifetimes) {
    auto call = std::ranges::upper_bound(calls, lifetime.start);
    lifetime.crossesCall = call != calls.end() && *call < lifetime.end;
  }
}

void Lifetimes::findInvolved() {
  auto isOurs = [&](const Operand& operand) { return inBank(operand); };
  involved.reserve(positionCount());
  firstInvolved.push_back(0);
  Position position = 0;
  for (const Block& block : function.blocks) {
    for (Instruction* instruction : block.instructions) {
      if (std::ranges::any_of(instruction->operands(), isOurs) || instruction->is(Pseudo::Call))
        involved.push_back({instruction, position});
      ++position;
    }
    firstInvolved.push_back(involved.size());
  }
}

unsigned Lifetimes::walkBackwards(BlockId id, unsigned pressure) {
  auto isLive = [&](Value value) { return liveIn[value] == id || liveness.isLiveOut(value, id); };
  auto makeLive = [&](Value value, Position position) {
    liveIn[value] = id;
    lifetimes[value].end = std::max(lifetimes[value].end, position);
    pressure += function.values[value].dwords;
  };

  unsigned highest = pressure;
  for (auto [instruction, position] : llvm::reverse(involvedIn(id))) {
    unsigned after = pressure;
    unsigned early = 0;
    for (Operand& result : instruction->results()) {
      if (!inBank(result))
        continue;
      Lifetime& lifetime = lifetimes[result.value()];
      lifetime.definition = instruction;
      lifetime.start = position;
      lifetime.end = std::max(lifetime.end, position);
      result.last = !isLive(result.value());
      if (result.last)
        after += result.dwords;
      else
        pressure -= result.dwords;
      if (result.earlyClobber && !result.isTied())
        early += result.dwords;
    }
    if (instruction->is(Pseudo::Phi)) {
      for (const Operand& source : instruction->sources())
        if (inBank(source) && source.dwords == function.values[source.value()].dwords)
          lifetimes[source.value()].phi = instruction->result().value();
    } else {
      for (Operand& source : instruction->sources())
        if (inBank(source))
          source.last = !isLive(source.value());
      for (const Operand& source : instruction->sources())
        if (inBank(source) && source.last && liveIn[source.value()] != id)
          makeLive(source.value(), position);
    }
    if (instruction->is(Pseudo::Call))
      calls.push_back(position);
    highest = std::max({highest, after, pressure + early});
  }
  return highest;
}

void Lifetimes::findUses() {
  std::vector<Buckets<Position>::Entry> found;
  found.reserve(2 * involved.size());
  // A phi reads at the end of a predecessor, so its uses are entered there to keep each list sorted.
  std::vector<Buckets<Value>::Entry> phiSources;
  for (const Block& block : function.blocks)
    for (const Instruction* phi : block.phis())
      for (unsigned index = 0; index < phi->sourceCount; ++index)
        if (inBank(phi->source(index)))
          phiSources.push_back({block.predecessors[index].index, phi->source(index).value()});
  Buckets<Value> readAtEnd(function.blocks.size(), phiSources);

  for (BlockId id : function.blockIds()) {
    for (auto [instruction, position] : involvedIn(id))
      for (const Operand& source : instruction->sources())
        if (inBank(source) && !instruction->is(Pseudo::Phi))
          found.push_back({source.payload, position});
    for (Value value : readAtEnd[id.index])
      found.push_back({value.index, lastOf(id)});
  }
  uses = {function.values.size(), found};
}

Position Lifetimes::firstUseFrom(Value value, Position position) const {
  std::span<const Position> positions = uses[value.index];
  auto use = std::ranges::lower_bound(positions, position);
  return use == positions.end() ? blockStarts.back() : *use;
}

bool Lifetimes::isUsedIn(Value value, BlockId loop) const {
  return firstUseFrom(value, firstOf(loop)) <= lastOf(loops.latch(loop));
}

Value Lifetimes::nextPhi(Value value, Position position) const {
  Value phi = lifetimes[value].phi;
  return phi && std::ranges::binary_search(blockStarts, firstUseFrom(value, position) + 1) ? phi : Value();
}

uint32_t Lifetimes::distanceToUse(Value value, Position position, BlockId block) const {
  Position next = firstUseFrom(value, position);
  uint32_t penalty = 0;
  BlockId loop = loops.loopOf(block);
  for (unsigned level = 0; loop && level < budgets::loopsAroundUse; ++level, loop = loops.parent(loop)) {
    Position last = lastOf(loops.latch(loop));
    if (next <= last)
      break;
    if (lifetimes[value].start < firstOf(loop) && isUsedIn(value, loop))
      return penalty + (last - position) + (firstUseFrom(value, firstOf(loop)) - firstOf(loop));
    penalty += budgets::loopExitDistance;
  }
  return penalty + (next - position);
}

} // namespace swell::regalloc
