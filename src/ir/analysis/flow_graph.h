#pragma once

#include "ir/instruction.h"

#include <llvm/ADT/ArrayRef.h>

namespace swell::ir {

/// A view of the edges of a function in either SSA form, so that both share their analyses of control flow.
class FlowGraph {
public:
  template <typename Function>
    requires requires(const Function& function) { function.blockCount(); }
  FlowGraph(const Function& function)
      : count(function.blockCount()), function(&function), lookUp([](const void* erased, Block block) {
          return llvm::ArrayRef<Block>((*static_cast<const Function*>(erased))[block].predecessors);
        }) {}

  uint32_t size() const { return count; }
  IndexRange<Block> blocks() const { return {count}; }
  llvm::ArrayRef<Block> predecessors(Block block) const { return lookUp(function, block); }

private:
  uint32_t count;
  const void* function;
  llvm::ArrayRef<Block> (*lookUp)(const void*, Block);
};

} // namespace swell::ir
