#pragma once

#include "ir/analysis/dominators.h"
#include "support/multimap.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::opt {

/// Puts assignable variables into SSA form, with phis on the iterated dominance frontiers of their assignments.
class SsaVariables {
public:
  using Variable = Index<struct VariableTag>;

  explicit SsaVariables(ir::Function& function) : function(function), dominators(dominatorsOf(function)) {}

  Variable add(ir::Type type) { return variables.add({type}); }
  uint32_t size() const { return variables.size(); }
  /// Announces, ahead of `rewrite`, that `block` will assign the variable.
  void noteAssignment(Variable variable, ir::Block block);

  /// Calls `visit` on each block after its dominators. That may `read` and `assign`. Unused phis stay behind.
  void rewrite(llvm::function_ref<void(ir::Block)> visit);
  ir::Value read(Variable variable);
  void assign(Variable variable, ir::Value value);

private:
  struct Definition {
    ir::Block block;
    ir::Value value;
  };
  struct VariableState {
    ir::Type type;
    llvm::SmallVector<ir::Block, 2> assigningBlocks;
    llvm::SmallVector<Definition, 2> definitions; ///< the last that dominates the current block holds
  };
  struct Phi {
    Variable variable;
    ir::Value value;
  };

  IndexMultiMap<ir::Block, ir::Block> findFrontiers() const;
  IndexMultiMap<ir::Block, Phi> placePhis();

  ir::Function& function;
  const ir::DominatorTree& dominators;
  IndexMap<Variable, VariableState> variables;
  ir::Block current;
};

} // namespace swell::opt
