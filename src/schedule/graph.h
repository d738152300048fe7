#pragma once

#include "mir/analysis/liveness.h"
#include "schedule/ordering.h"
#include "target/model/timing.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace swell::schedule {

/// Live dwords, by bank.
struct Pressure {
  int32_t scalar = 0;
  int32_t vector = 0;
  int32_t accumulator = 0;

  static Pressure of(mir::Bank bank, unsigned dwords) {
    auto in = [&](mir::Bank counted) { return bank == counted ? int32_t(dwords) : 0; };
    return {in(mir::Bank::Scalar), in(mir::Bank::Vector), in(mir::Bank::Accumulator)};
  }

  template <typename Operation>
  Pressure combine(Pressure other, Operation operation) const {
    return {operation(scalar, other.scalar), operation(vector, other.vector),
            operation(accumulator, other.accumulator)};
  }
  Pressure operator+(Pressure other) const { return combine(other, std::plus<>()); }
  Pressure operator-(Pressure other) const { return combine(other, std::minus<>()); }
  Pressure operator/(int32_t divisor) const { return {scalar / divisor, vector / divisor, accumulator / divisor}; }
  void operator+=(Pressure other) { *this = *this + other; }
  void operator-=(Pressure other) { *this = *this - other; }
  Pressure max(Pressure other) const { return combine(other, std::ranges::max); }
  Pressure min(Pressure other) const { return combine(other, std::ranges::min); }
  bool fitsIn(Pressure limit) const {
    return scalar <= limit.scalar && vector <= limit.vector && accumulator <= limit.accumulator;
  }
  bool operator==(const Pressure&) const = default;
  int32_t allVectors() const { return vector + accumulator; }
};

using Order = std::vector<NodeId>;

/// What the scheduler moves as one: an instruction, or all from a writer of SCC to its last reader.
struct Node {
  uint32_t first = 0; ///< its instructions, by their places in the block
  uint32_t end = 0;
  uint32_t firstPredecessor = 0;
  uint32_t firstUse = 0;
  /// In a block that is a whole loop, the first node of the next round that needs it to be complete, if that is known.
  NodeId awaitedBy = UINT32_MAX;
  target::Timing timing;
  Pressure defined;   ///< the results that something needs
  Pressure transient; ///< what else it takes for a moment: unused results
  Pressure early;     ///< results that cannot take the registers of its sources
  mir::FloatMode mode = mir::FloatMode::Any;
  bool isLoad = false;
  bool isAwaitedLater = false; ///< another block may wait for it at once: its result is live out, or it writes LDS
  bool feedsM0 = false;
  bool readsM0 = false;
};

/// Dwords that die together: a value, or one dword of a tuple that is read in parts.
struct LiveRange {
  static constexpr NodeId outside = UINT32_MAX;

  Pressure weight;
  NodeId definition = outside;
  uint32_t readers = 0; ///< nodes; one more if it is live out
  bool liveOut = false;
};

/// In a block that is a whole loop, `writer` makes the next value of dwords of a phi that `reader` reads.
struct Reuse {
  NodeId writer;
  NodeId reader;

  auto operator<=>(const Reuse&) const = default;
};

/// The dependences among a block's instructions, between its phis and its terminator.
class Graph {
public:
  Graph(const mir::Function& function, const mir::Liveness& liveness);

  const target::MachineModel model;

  /// Replaces the graph by that of a block. Without `withDependences` it can only measure pressure.
  void build(mir::BlockId block, bool withDependences);

  uint32_t size() const { return nodes.size() - 1; }
  const Node& node(NodeId id) const { return nodes[id]; }
  std::span<const Dependence> predecessors(NodeId id) const {
    return {dependences.data() + nodes[id].firstPredecessor, dependences.data() + nodes[id + 1].firstPredecessor};
  }
  std::span<const Dependence> successors(NodeId id) const { return dependents[id]; }
  /// The live ranges that a node reads, each once.
  std::span<const uint32_t> uses(NodeId id) const {
    return {rangeUses.data() + nodes[id].firstUse, rangeUses.data() + nodes[id + 1].firstUse};
  }
  const std::vector<LiveRange>& liveRanges() const { return ranges; }
  /// Sorted. Those that the given order respects are dependences too.
  std::span<const Reuse> reusedRegisters() const { return reuses; }

  /// Visits a node after all that it depends on, depth first. `visit` must make `isDone` true of its node.
  void visitAfterPredecessors(NodeId root, auto isDone, auto visit) const {
    llvm::SmallVector<std::pair<NodeId, uint32_t>, 32> path{{root, 0}};
    while (!path.empty()) {
      auto& [id, next] = path.back();
      if (isDone(id))
        path.pop_back();
      else if (next < predecessors(id).size())
        path.push_back({predecessors(id)[next++].node, 0});
      else
        visit(id);
    }
  }

  Order givenOrder() const;
  /// The highest pressure in this order. `profile`, if given, gets the highest at each of its nodes.
  Pressure measure(const Order& order, std::vector<Pressure>* profile = nullptr) const;
  /// Puts the block's instructions in this order.
  void apply(const Order& order, mir::Block& block) const;

private:
  struct ValueState {
    uint32_t build = 0; ///< the number of the build that last saw it
    bool inParts = false;
    bool liveOut = false;
    NodeId definition = LiveRange::outside;
    uint32_t firstRange = UINT32_MAX;
  };

  Pressure weigh(mir::Value value, unsigned dwords) const { return Pressure::of(function.values[value].bank, dwords); }
  /// A tuple is split where it is defined if other blocks read only some of it.
  Pressure weighExported(mir::Value value) const { return weigh(value, std::popcount(exported[value])); }
  ValueState& stateOf(mir::Value value);
  void formNodes(const mir::Block& block);
  void addUses(NodeId id, const mir::Operand& source);
  void addOperands(NodeId id, const mir::Instruction& instruction);
  void weighNodes();
  void timeNode(Node& node, const mir::Instruction& instruction) const;
  void addDependences(const mir::Block& block);
  void findReuses(const mir::Block& block);
  void findLaterWaits(const mir::Block& block, OrderingRules& rules);

  const mir::Function& function;
  const mir::Liveness& liveness;
  IndexMap<mir::Value, ValueState> values;
  IndexMap<mir::Value, uint32_t> exported; ///< the dwords that are read outside the defining block
  std::vector<Pressure> exitPressures;     ///< of each block
  uint32_t builds = 0;
  mir::BlockId current;
  std::vector<Node> nodes; ///< with one more at the end, which closes the lists
  std::vector<LiveRange> ranges;
  std::vector<NodeId> lastReaders;
  std::vector<uint32_t> rangeUses;
  std::vector<Dependence> dependences;
  Buckets<Dependence> dependents;
  std::vector<Reuse> reuses;
  Pressure entryPressure;
  mutable std::vector<uint32_t> remaining;
};

} // namespace swell::schedule
