#pragma once

#include "mir/effects.h"
#include "mir/function.h"
#include "schedule/hints.h"
#include "target/model/counters.h"

namespace swell::schedule {

using NodeId = uint32_t;

struct Dependence {
  NodeId node;
  bool isData = false;
  bool awaitsResult = false; ///< the later one waits until the earlier is complete, and not only issued
};

/// Finds the dependences that are not through values: memory, side effects, waits and scheduling barriers.
class OrderingRules {
public:
  OrderingRules(const mir::Function& function, bool isLoop) : function(function), isLoop(isLoop) {}

  /// Takes the next instruction, which belongs to `node`, and appends the nodes that it must follow.
  void add(NodeId node, const mir::Instruction& instruction, llvm::SmallVectorImpl<Dependence>& earlier);
  /// The part of `add` that counts outstanding operations, and appends those that a wait covers.
  void addToCounters(NodeId node, const mir::Instruction& instruction, llvm::SmallVectorImpl<Dependence>& earlier);

private:
  using Dependences = llvm::SmallVectorImpl<Dependence>;
  static constexpr NodeId none = UINT32_MAX;
  static constexpr unsigned spaceCount = 3;

  struct Access {
    NodeId node;
    const ir::Footprint* footprint;
  };
  struct Space {
    llvm::SmallVector<Access, 8> writes; ///< each follows the one before
    llvm::SmallVector<Access, 16> reads; ///< those that no write follows yet
  };
  /// The instructions of one kind, since the last scheduling barrier that holds that kind.
  struct Stretch {
    NodeId barrier = none;
    llvm::SmallVector<NodeId, 0> nodes;
  };

  static void read(Space& space, const Access& access, Dependences& earlier);
  static void write(Space& space, const Access& access, Dependences& earlier);
  void addPartialBarrier(NodeId node, Kinds passing, Dependences& earlier);

  const mir::Function& function;
  const bool isLoop;
  Space spaces[spaceCount];
  std::array<Stretch, kindCount> stretches;
  target::PerCounter<llvm::SmallVector<NodeId, 16>> outstanding;
  NodeId lastDrain = none;   ///< a wait for loads, which one that passed it would hold up; a loop pays that anyway
  NodeId lastBarrier = none; ///< that nothing passes
};

} // namespace swell::schedule
