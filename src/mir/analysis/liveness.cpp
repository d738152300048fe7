// In SSA form with reducible loops, two walks do: one backwards that ignores back edges, and one that keeps what is
// live into a loop live throughout it.

#include "mir/analysis/liveness.h"

#include "support/error.h"

#include <algorithm>
#include <numeric>

namespace swell::mir {
namespace {

uint32_t startOf(BlockId block) {
  return 2 * block.index;
}

uint32_t endOf(BlockId block) {
  return 2 * block.index + 1;
}

/// The values that are needed at the start or the end of each block.
std::vector<Buckets<Value>::Entry> findNeeds(const Function& function, IndexMap<Value, BlockId>& definitions) {
  std::vector<Buckets<Value>::Entry> needs;
  IndexMap<Value, BlockId> lastSeenIn(function.values.size());
  for (BlockId id : function.blockIds()) {
    const Block& block = function.blocks[id];
    for (const Instruction* instruction : block.instructions) {
      bool isPhi = instruction->is(Pseudo::Phi);
      for (unsigned index = 0; index < instruction->sourceCount; ++index) {
        const Operand& source = instruction->source(index);
        if (!source.isValue())
          continue;
        if (isPhi) {
          needs.push_back({endOf(block.predecessors[index]), source.value()});
        } else if (lastSeenIn[source.value()] != id) {
          lastSeenIn[source.value()] = id;
          needs.push_back({startOf(id), source.value()});
        }
      }
      for (const Operand& result : instruction->results())
        if (result.isValue())
          definitions[result.value()] = lastSeenIn[result.value()] = id;
    }
  }
  return needs;
}

} // namespace

Liveness::Liveness(const Function& function, const LoopForest& loops)
    : definitions(function.values.size()), numbers(function.values.size(), unnumbered), ins(function.blocks.size()),
      outs(function.blocks.size()) {
  const std::vector<Buckets<Value>::Entry> allNeeds = findNeeds(function, definitions);
  const std::vector<uint32_t> firstNumbers = numberValues(allNeeds, function.blocks.size());
  const Buckets<Value> needs(2 * function.blocks.size(), allNeeds);
  sets = SharedSets(numbered.size());

  std::vector<uint32_t> added;
  auto withNeeds = [&](SharedSets::Set set, uint32_t border) {
    added.clear();
    for (Value value : needs[border])
      if (!sets.contains(set, numbers[value]))
        added.push_back(numbers[value]);
    std::ranges::sort(added);
    return sets.with(set, added);
  };
  for (BlockId id(function.blocks.size()); id.index-- > 0;) {
    SharedSets::Set live = SharedSets::empty;
    for (BlockId successor : function.blocks[id].successors)
      live = sets.unite(live, ins[successor.index]);
    outs[id.index] = sets.below(withNeeds(live, endOf(id)), firstNumbers[id.index + 1]);
    ins[id.index] = sets.below(withNeeds(outs[id.index], startOf(id)), firstNumbers[id.index]);
  }
  extendThroughLoops(function, loops);
}

/// Returns the first number of each block's values, and then their count.
std::vector<uint32_t> Liveness::numberValues(std::span<const Buckets<Value>::Entry> needs, uint32_t blockCount) {
  std::vector<uint32_t> firstNumbers(blockCount + 1);
  std::vector<Value> values;
  for (auto [border, value] : needs) {
    if (!definitions[value])
      internalError("%", value.index, " is used but never defined");
    if (numbers[value] == unnumbered) {
      numbers[value] = firstNumbers[definitions[value].index + 1]++;
      values.push_back(value);
    }
  }
  std::partial_sum(firstNumbers.begin(), firstNumbers.end(), firstNumbers.begin());
  numbered.resize(values.size());
  for (Value value : values) {
    numbers[value] += firstNumbers[definitions[value].index];
    numbered[numbers[value]] = value;
  }
  return firstNumbers;
}

void Liveness::extendThroughLoops(const Function& function, const LoopForest& loops) {
  for (BlockId id : function.blockIds()) {
    // The code on an exit's edge may stand among the blocks of a loop without being part of it.
    BlockId loop = loops.loopOf(id);
    auto staysInside = [&](BlockId successor) { return loops.contains(loop, successor); };
    while (loop && std::ranges::none_of(function.blocks[id].successors, staysInside))
      loop = loops.parent(loop);
    if (!loop)
      continue;
    BlockId around = loop == id ? loops.parent(loop) : loop;
    if (around)
      ins[id.index] = sets.unite(ins[id.index], ins[around.index]);
    outs[id.index] = sets.unite(outs[id.index], ins[loop.index]);
  }
}

std::vector<std::pair<Value, BlockId>> Liveness::lastLiveOuts() const {
  std::vector<std::pair<Value, BlockId>> found;
  std::vector<uint32_t> holders = sets.lastHolders(outs);
  for (uint32_t number = 0; number < holders.size(); ++number)
    if (BlockId block(holders[number]); block)
      found.emplace_back(numbered[number], block);
  return found;
}

} // namespace swell::mir
