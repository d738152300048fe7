#include "mir/analysis/dominators.h"

#include <algorithm>

namespace swell::mir {

Dominators::Dominators(const Function& function)
    : parents(function.blocks.size(), BlockId(0)), firsts(function.blocks.size()), sizes(function.blocks.size(), 1) {
  for (BlockId id : function.blockIds()) {
    BlockId common;
    for (BlockId other : llvm::reverse(function.blocks[id].predecessors)) {
      if (other >= id)
        continue;
      for (common = common ? common : other; common != other;) {
        BlockId& later = common > other ? common : other;
        later = parents[later];
      }
    }
    parents[id] = common ? common : BlockId(0);
  }
  for (uint32_t index = function.blocks.size(); index-- > 1;)
    sizes[parents[BlockId(index)]] += sizes[BlockId(index)];
  IndexMap<BlockId, uint32_t> nextChild(function.blocks.size(), 1);
  for (uint32_t index = 1; index < function.blocks.size(); ++index) {
    BlockId id(index);
    firsts[id] = std::exchange(nextChild[parents[id]], nextChild[parents[id]] + sizes[id]);
    nextChild[id] = firsts[id] + 1;
  }
}

BlockId Dominators::common(BlockId first, BlockId second) const {
  auto [earlier, later] = std::minmax(first, second);
  BlockId found = earlier;
  while (!dominates(found, later))
    found = parents[found];
  return found;
}

} // namespace swell::mir
