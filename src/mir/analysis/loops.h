#pragma once

#include "mir/function.h"

namespace swell::mir {

/// The loops of a function, read off its block order. A loop is named by its header.
class LoopNest {
public:
  explicit LoopNest(const Function& function);

  /// The innermost loop around `block`, or none.
  BlockId loopOf(BlockId block) const { return entries[block].loop; }
  BlockId parent(BlockId loop) const { return entries[loop].parent; }
  BlockId latch(BlockId loop) const { return entries[loop].latch; }
  unsigned depth(BlockId block) const { return entries[block].depth; }
  bool isHeader(BlockId block) const { return loopOf(block) == block; }
  bool contains(BlockId loop, BlockId block) const { return loop <= block && block <= latch(loop); }

  /// The outermost loop that holds `inside` but not `outside`, or none.
  BlockId outermostLoopLeft(BlockId inside, BlockId outside) const;

private:
  struct Entry {
    BlockId loop;
    BlockId parent;
    BlockId latch;
    unsigned depth = 0;
  };
  IndexMap<BlockId, Entry> entries;
};

} // namespace swell::mir
