#include "mir/analysis/loops.h"

namespace swell::mir {

LoopNest::LoopNest(const Function& function) : entries(function.blocks.size()) {
  BlockId current;
  for (BlockId id : function.blockIds()) {
    while (current && id > latch(current))
      current = parent(current);
    Entry& entry = entries[id];
    for (BlockId predecessor : function.blocks[id].predecessors)
      if (predecessor >= id)
        entry.latch = predecessor;
    entry.depth = current ? depth(current) : 0;
    if (entry.latch) {
      entry.parent = current;
      ++entry.depth;
      current = id;
    }
    entry.loop = current;
  }
}

BlockId LoopNest::outermostLoopLeft(BlockId inside, BlockId outside) const {
  BlockId left;
  for (BlockId loop = loopOf(inside); loop && !contains(loop, outside); loop = parent(loop))
    left = loop;
  return left;
}

} // namespace swell::mir
