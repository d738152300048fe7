#pragma once

#include "ir/analysis/dominators.h"
#include "mir/analysis/liveness.h"

#include <optional>

namespace swell::mir {

using ir::DominatorTree;

/// The analyses that a pass leaves true.
enum class Preserved : uint8_t {
  Nothing,
  ControlFlow, ///< it changes no edge
  All,         ///< nor does it add a value, or change which blocks define and use one
};

/// The analyses of one function. Each is made when first asked for, and kept until the pass table drops it.
class Analyses {
public:
  explicit Analyses(const Function& function) : function(function) {}

  const LoopForest& loops() { return loopForest ? *loopForest : loopForest.emplace(LoopForest::ofLayout(function)); }
  const DominatorTree& dominators() { return dominatorTree ? *dominatorTree : dominatorTree.emplace(function); }
  const Liveness& liveness() { return liveSets ? *liveSets : liveSets.emplace(function, loops()); }

  void keepOnly(Preserved preserved) {
    if (preserved < Preserved::All)
      liveSets.reset();
    if (preserved < Preserved::ControlFlow) {
      loopForest.reset();
      dominatorTree.reset();
    }
  }

private:
  const Function& function;
  std::optional<LoopForest> loopForest;
  std::optional<DominatorTree> dominatorTree;
  std::optional<Liveness> liveSets;
};

} // namespace swell::mir
