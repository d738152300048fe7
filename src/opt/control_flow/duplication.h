#pragma once

#include "ir/analysis/dominators.h"
#include "opt/control_flow/cloner.h"

namespace swell::opt {

/// Copies regions within one function, and then restores SSA form for all of them at once. Until `finish`, the old
/// blocks keep their numbers, and the old dominators and loops still describe them.
class Duplication {
public:
  explicit Duplication(ir::Function& function);

  /// Makes the blocks from `first` to `last` the region that `copy` copies.
  void select(ir::Block first, ir::Block last);

  /// A place to put a copy: an edge, and what the phis of the region's first block would take from it.
  struct Entrance {
    LooseEdge edge;
    Cloner::Values values;
  };
  /// Cuts the edge from `predecessor` to the region.
  Entrance cut(ir::Block predecessor);
  /// Copies the region onto `entrance`, and connects the exits of the copy. Returns the edge back to the region's
  /// start, if the copy has one.
  std::optional<Entrance> copy(const Entrance& entrance, Cloner::Verdict verdict = {});
  /// Lets `entrance` lead to the region itself.
  void close(const Entrance& entrance);

  /// Gives each use of a copied value the version that reaches it. The function then needs shaping.
  void finish();

private:
  /// From the end of `block` on, `copy` stands for `original`.
  struct Version {
    ir::Block block;
    ir::Value original;
    ir::Value copy;
  };

  void leave(const Cloner::Exit& exit);
  void forgetSourceVariables();

  ir::Function& function;
  const ir::DominatorTree& dominators;
  Cloner cloner;
  ir::Block first;
  ir::Block last;
  IndexMap<ir::Value, ir::Block> lastUses;
  std::vector<ir::Value> liveOut; ///< the region's values that are used beyond it
  std::vector<Version> versions;
  IndexMap<ir::Block, uint8_t> isCopied;
};

/// Whether the block does something that depends on which lanes arrive together, so that one way into it must not get a
/// copy of its own.
bool hasConvergentCode(const ir::Function& function, ir::Block block);

} // namespace swell::opt
