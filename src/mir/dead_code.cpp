// Removes dead code by marking from the instructions with effects, and sweeping the rest. SCC is no operand, so a
// reader of it also marks the last writer in its block.

#include "mir/dead_code.h"
#include "mir/effects.h"

namespace swell::mir {

void removeDeadCode(Function& function) {
  struct Node {
    const Instruction* instruction;
    uint32_t sccWriter;
    bool needed;
  };
  constexpr uint32_t none = UINT32_MAX;
  std::vector<Node> nodes;
  nodes.reserve(function.values.size());
  IndexMap<Value, uint32_t> definitions(function.values.size(), none);
  std::vector<uint32_t> pending;

  for (const Block& block : function.blocks) {
    uint32_t sccWriter = none;
    for (const Instruction* instruction : block.instructions) {
      uint32_t index = nodes.size();
      Effects effects = effectsOf(*instruction);
      nodes.push_back({instruction, effects.readsScc ? sccWriter : none, effects.essential});
      if (effects.writesScc)
        sccWriter = index;
      if (effects.essential)
        pending.push_back(index);
      for (const Operand& result : instruction->results())
        if (result.isValue())
          definitions[result.value()] = index;
    }
  }

  auto need = [&](uint32_t index) {
    if (index != none && !std::exchange(nodes[index].needed, true))
      pending.push_back(index);
  };
  while (!pending.empty()) {
    const Node& node = nodes[pending.back()];
    pending.pop_back();
    need(node.sccWriter);
    for (const Operand& source : node.instruction->sources())
      if (source.isValue())
        need(definitions[source.value()]);
  }

  auto node = nodes.begin();
  for (Block& block : function.blocks) {
    auto kept = block.instructions.begin();
    for (Instruction* instruction : block.instructions)
      if ((node++)->needed)
        *kept++ = instruction;
    block.instructions.erase(kept, block.instructions.end());
  }
}

} // namespace swell::mir
