#pragma once

#include "mir/function.h"

namespace swell::mir {

/// Which blocks lie on every path to which others.
class Dominators {
public:
  explicit Dominators(const Function& function);

  bool dominates(BlockId dominator, BlockId block) const {
    return firsts[block] - firsts[dominator] < sizes[dominator];
  }
  /// The nearest block that dominates both.
  BlockId common(BlockId first, BlockId second) const;

private:
  IndexMap<BlockId, BlockId> parents;
  IndexMap<BlockId, uint32_t> firsts; ///< in a preorder of the tree
  IndexMap<BlockId, uint32_t> sizes;  ///< of subtrees
};

} // namespace swell::mir
