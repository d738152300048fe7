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

private:
  IndexMap<BlockId, uint32_t> firsts; ///< in a preorder of the tree
  IndexMap<BlockId, uint32_t> sizes;  ///< of subtrees
};

enum class Graph : uint8_t { Lane, Wave };

/// Fails, quoting the instruction, unless the function keeps the rules in "mir/function.h" and "mir/instruction.h".
void verify(const Function& function, Graph graph);

} // namespace swell::mir
