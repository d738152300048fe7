#include "mir/liveness.h"

#include "support/error.h"

namespace swell::mir {
namespace {

/// A block at whose start or end a value is needed.
struct Need {
  BlockId block;
  bool atEnd;
};

Buckets<Need> findNeeds(const Function& function, IndexMap<Value, BlockId>& definitions) {
  std::vector<Buckets<Need>::Entry> needs;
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
          needs.push_back({source.payload, {block.predecessors[index], true}});
        } else if (lastSeenIn[source.value()] != id) {
          lastSeenIn[source.value()] = id;
          needs.push_back({source.payload, {id, false}});
        }
      }
      for (const Operand& result : instruction->results())
        if (result.isValue())
          definitions[result.value()] = lastSeenIn[result.value()] = id;
    }
  }
  return {function.values.size(), needs};
}

} // namespace

Liveness::Liveness(const Function& function) : definitions(function.values.size()) {
  Buckets<Need> needs = findNeeds(function, definitions);
  std::vector<Buckets<Value>::Entry> ins;
  std::vector<Buckets<Value>::Entry> outs;
  IndexMap<BlockId, Value> lastIn(function.blocks.size());
  IndexMap<BlockId, Value> lastOut(function.blocks.size());
  std::vector<BlockId> pending;

  for (Value value : function.valueIds()) {
    if (needs[value.index].empty())
      continue;
    BlockId definition = definitions[value];
    if (!definition)
      internalError("%", value.index, " is used but never defined");
    auto markIn = [&](BlockId block) {
      if (block <= definition || lastIn[block] == value)
        return;
      lastIn[block] = value;
      ins.push_back({block.index, value});
      pending.push_back(block);
    };
    auto markOut = [&](BlockId block) {
      if (block < definition || lastOut[block] == value)
        return;
      lastOut[block] = value;
      outs.push_back({block.index, value});
      markIn(block);
    };
    for (Need need : needs[value.index]) {
      if (need.atEnd)
        markOut(need.block);
      else
        markIn(need.block);
    }
    while (!pending.empty()) {
      BlockId block = pending.back();
      pending.pop_back();
      for (BlockId predecessor : function.blocks[block].predecessors)
        markOut(predecessor);
    }
  }
  in = {function.blocks.size(), ins};
  out = {function.blocks.size(), outs};
}

} // namespace swell::mir
