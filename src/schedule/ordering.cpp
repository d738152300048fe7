// Each kind of memory keeps its writes in order, and the reads between them unless their footprints are apart.

#include "schedule/ordering.h"

#include "schedule/budgets.h"

#include <algorithm>

namespace swell::schedule {

using namespace mir;

void OrderingRules::read(Space& space, const Access& access, Dependences& earlier) {
  size_t seen = 0;
  for (const Access& write : llvm::reverse(space.writes)) {
    if (access.footprint->isUnclobbered)
      break;
    if (++seen == budgets::accessesCompared || mayConflict(*write.footprint, *access.footprint)) {
      earlier.push_back({write.node, false, write.footprint->alsoReadsGlobal});
      break;
    }
  }
  space.reads.push_back(access);
}

void OrderingRules::write(Space& space, const Access& access, Dependences& earlier) {
  if (!space.writes.empty())
    earlier.push_back({space.writes.back().node});
  size_t left = space.reads.size();
  llvm::erase_if(space.reads, [&](const Access& read) {
    if (left-- <= budgets::accessesCompared && !mayConflict(*read.footprint, *access.footprint))
      return false;
    earlier.push_back({read.node});
    return true;
  });
  space.writes.push_back(access);
}

/// A wait of the input's or the memory model's takes as long as the operations that it covers.
void OrderingRules::addToCounters(NodeId node, const Instruction& instruction, Dependences& earlier) {
  if (!instruction.isReal())
    return;
  const target::Subtarget& subtarget = function.subtarget;
  if (auto wait = decodeWait(subtarget, {instruction.opcode, uint16_t(instruction.modifiers.immediate)})) {
    for (target::Counter counter : target::allCounters) {
      auto& nodes = outstanding[counter];
      auto* spared = nodes.end() - std::min<size_t>(nodes.size(), wait->counts[counter]);
      if (wait->counts[counter] == target::Wait::any)
        continue;
      for (NodeId covered : llvm::make_range(nodes.begin(), spared))
        earlier.push_back({covered, false, true});
      if (counter == target::Counter::Load && !isLoop)
        lastDrain = node;
      nodes.erase(nodes.begin(), spared);
    }
  } else if (instruction.footprint->spaces && target::info(instruction.opcode).accessBytes) {
    for (target::Event event : eventsOf(subtarget, instruction.opcode, instruction.modifiers, instruction.resultCount))
      outstanding[event.counter].push_back(node);
  }
}

void OrderingRules::addPartialBarrier(NodeId node, Kinds passing, Dependences& earlier) {
  for (auto [kind, stretch] : llvm::enumerate(stretches)) {
    if (passing >> kind & 1)
      continue;
    if (stretch.barrier != none)
      earlier.push_back({stretch.barrier});
    for (NodeId other : stretch.nodes)
      earlier.push_back({other});
    stretch = {node};
  }
}

void OrderingRules::add(NodeId node, const Instruction& instruction, Dependences& earlier) {
  Effects effects = effectsOf(instruction);
  if (effects.ordered || effects.readsMemory || effects.writesMemory)
    addToCounters(node, instruction, earlier);
  if (lastBarrier != none)
    earlier.push_back({lastBarrier});
  if (Kinds passing = kindsPassing(instruction))
    return addPartialBarrier(node, passing, earlier);
  if (effects.barrier) {
    for (NodeId other = lastBarrier + 1; other < node; ++other)
      earlier.push_back({other});
    lastBarrier = node;
    std::ranges::fill(spaces, Space());
    std::ranges::fill(stretches, Stretch());
    return;
  }

  Stretch& stretch = stretches[size_t(kindOf(function, instruction))];
  stretch.nodes.push_back(node);
  if (stretch.barrier != none)
    earlier.push_back({stretch.barrier});

  const ir::Footprint& footprint = *instruction.footprint;
  if (footprint.isUnclobbered && lastDrain != none)
    earlier.push_back({lastDrain});
  uint8_t written = effects.writesMemory ? footprint.spaces : 0;
  uint8_t touched = effects.readsMemory ? footprint.spaces | (footprint.alsoReadsGlobal ? ir::spaces::global : 0) : 0;
  for (unsigned index = 0; index < spaceCount; ++index) {
    if (effects.ordered)
      write(spaces[index], {node, &ir::anyMemory}, earlier);
    else if (written >> index & 1)
      write(spaces[index], {node, &footprint}, earlier);
    else if (touched >> index & 1)
      read(spaces[index], {node, &footprint}, earlier);
  }
}

} // namespace swell::schedule
