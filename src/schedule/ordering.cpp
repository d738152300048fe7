#include "schedule/ordering.h"

#include <algorithm>

namespace swell::schedule {

using namespace mir;

namespace {

constexpr size_t lookBack = 32;

} // namespace

void OrderingRules::read(Space& space, const Access& access, llvm::SmallVectorImpl<uint32_t>& earlier) {
  size_t seen = 0;
  for (const Access& write : llvm::reverse(space.writes)) {
    if (++seen == lookBack || mayConflict(*write.footprint, *access.footprint)) {
      earlier.push_back(write.node);
      break;
    }
  }
  space.reads.push_back(access);
}

void OrderingRules::write(Space& space, const Access& access, llvm::SmallVectorImpl<uint32_t>& earlier) {
  if (!space.writes.empty())
    earlier.push_back(space.writes.back().node);
  size_t left = space.reads.size();
  llvm::erase_if(space.reads, [&](const Access& read) {
    if (left-- <= lookBack && !mayConflict(*read.footprint, *access.footprint))
      return false;
    earlier.push_back(read.node);
    return true;
  });
  space.writes.push_back(access);
}

void OrderingRules::add(uint32_t node, const Instruction& instruction, llvm::SmallVectorImpl<uint32_t>& earlier) {
  Effects effects = effectsOf(instruction);
  if (lastBarrier != none)
    earlier.push_back(lastBarrier);
  if (effects.barrier) {
    for (uint32_t other = lastBarrier + 1; other < node; ++other)
      earlier.push_back(other);
    lastBarrier = node;
    std::ranges::fill(spaces, Space());
    return;
  }
  for (unsigned index = 0; index < spaceCount; ++index) {
    bool touches = instruction.footprint->spaces >> index & 1;
    if (effects.ordered)
      write(spaces[index], {node, &ir::anyMemory}, earlier);
    else if (touches && effects.writesMemory)
      write(spaces[index], {node, instruction.footprint}, earlier);
    else if ((touches && effects.readsMemory) ||
             (instruction.footprint->alsoReadsGlobal && 1 << index == ir::spaces::global))
      read(spaces[index], {node, instruction.footprint}, earlier);
  }
}

} // namespace swell::schedule
