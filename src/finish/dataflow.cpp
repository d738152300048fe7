// Reads the wave's graph off the branches of physical code. The passes before add and drop branches, so the edges that
// allocation knew no longer hold.

#include "finish/dataflow.h"

namespace swell::finish {

Graph::Graph(const mir::Code& code) : nodes(code.blocks.size()) {
  for (uint32_t index = 0; index < nodes.size(); ++index) {
    auto addEdge = [&](uint32_t target) {
      nodes[index].successors.push_back(target);
      nodes[target].predecessors.push_back(index);
      nodes[target].isLoopHeader |= target <= index;
    };
    const std::vector<CodeInstruction>& instructions = code.blocks[mir::BlockId(index)].instructions;
    bool fallsThrough = index + 1 < nodes.size();
    for (auto last = instructions.rbegin(); last != instructions.rend(); ++last) {
      const target::OpcodeInfo& info = target::info(last->opcode);
      if (last->reference == mir::Reference::Block)
        addEdge(last->referent);
      if (info.has(Flag::NoFallThrough))
        fallsThrough = false;
      else if (!info.has(Flag::Branch) && !info.has(Flag::Wait))
        break;
    }
    if (fallsThrough)
      addEdge(index + 1);
  }
  uint32_t earliestTarget = UINT32_MAX;
  for (uint32_t index = nodes.size(); index-- > 0;) {
    for (uint32_t successor : nodes[index].successors)
      earliestTarget = std::min(earliestTarget, successor);
    nodes[index].mayRepeat = earliestTarget <= index;
  }
}

} // namespace swell::finish
