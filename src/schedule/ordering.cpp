#include "schedule/ordering.h"

#include <algorithm>

namespace swell::schedule {

using namespace mir;
using target::Flag;

namespace {

constexpr size_t lookBack = 32;

/// Whether two accesses have the same address registers and offsets that keep them apart.
bool areDisjointNeighbours(const Instruction& first, const Instruction& second) {
  const target::OpcodeInfo& a = target::info(first.opcode);
  const target::OpcodeInfo& b = target::info(second.opcode);
  auto isPlain = [](const target::OpcodeInfo& info) {
    return info.accessBytes && !info.has(Flag::TwoAddress) && !info.has(Flag::ToLds) && !info.has(Flag::Formatted);
  };
  if (a.format != b.format || !isPlain(a) || !isPlain(b) || first.modifiers.offen != second.modifiers.offen ||
      first.modifiers.idxen || second.modifiers.idxen)
    return false;
  auto sourceOf = [](const Instruction& instruction, unsigned slot) {
    return slot + instruction.implicitSources < instruction.sourceCount ? instruction.source(slot) : Operand();
  };
  auto agree = [&](unsigned slot) { return sourceOf(first, slot).sameAs(sourceOf(second, slot)); };
  bool sameAddress =
      agree(target::slot::address) &&
      (a.format == target::Format::Ds || (agree(target::slot::resource) && agree(target::slot::bufferOffset)));
  int64_t distance = int64_t(second.modifiers.immediate) - first.modifiers.immediate;
  return sameAddress && a.format != target::Format::Smem && (distance >= a.accessBytes || -distance >= b.accessBytes);
}

} // namespace

bool OrderingRules::mayOverlap(const Access& first, const Access& second) {
  if (!first.instruction || !second.instruction)
    return true;
  uint32_t a = first.instruction->auxiliary;
  uint32_t b = second.instruction->auxiliary;
  return (a == b || !a || !b) && !areDisjointNeighbours(*first.instruction, *second.instruction);
}

void OrderingRules::read(Space& space, const Access& access, llvm::SmallVectorImpl<uint32_t>& earlier) {
  size_t seen = 0;
  for (const Access& write : llvm::reverse(space.writes)) {
    if (++seen == lookBack || mayOverlap(write, access)) {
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
    if (left-- <= lookBack && !mayOverlap(read, access))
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
    bool touches = instruction.memorySpaces >> index & 1;
    if (effects.ordered)
      write(spaces[index], {node, nullptr}, earlier);
    else if (touches && effects.writesMemory)
      write(spaces[index], {node, &instruction}, earlier);
    else if (touches && effects.readsMemory)
      read(spaces[index], {node, &instruction}, earlier);
  }
}

} // namespace swell::schedule
