#pragma once

#include "mir/analysis/liveness.h"
#include "schedule/latency.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace swell::schedule {

/// Live dwords, by bank.
struct Pressure {
  int32_t scalar = 0;
  int32_t vector = 0;
  int32_t accumulator = 0;

  template <typename Operation>
  Pressure combine(Pressure other, Operation operation) const {
    return {operation(scalar, other.scalar), operation(vector, other.vector),
            operation(accumulator, other.accumulator)};
  }
  Pressure operator+(Pressure other) const { return combine(other, std::plus<>()); }
  Pressure operator-(Pressure other) const { return combine(other, std::minus<>()); }
  void operator+=(Pressure other) { *this = *this + other; }
  void operator-=(Pressure other) { *this = *this - other; }
  Pressure max(Pressure other) const { return combine(other, std::ranges::max); }
  bool fitsIn(Pressure limit) const {
    return scalar <= limit.scalar && vector <= limit.vector && accumulator <= limit.accumulator;
  }
  bool operator==(const Pressure&) const = default;
  int32_t allVectors() const { return vector + accumulator; }
};

using NodeId = uint32_t;
using Order = std::vector<NodeId>;

/// What the scheduler moves as one: an instruction, or all from a writer of SCC to its last reader.
struct Node {
  uint32_t first = 0; ///< its instructions, by their places in the block
  uint32_t end = 0;
  uint32_t firstPredecessor = 0;
  uint32_t firstUse = 0;
  Timing timing;
  Pressure defined;   ///< the results that something needs
  Pressure transient; ///< what else it takes for a moment: unused results
  Pressure early;     ///< results that cannot take the registers of its sources
  mir::FloatMode mode = mir::FloatMode::Any;
  bool isLoad = false;
};

struct Dependence {
  NodeId node;
  uint16_t latency;
  bool isData;
};

/// Dwords that die together: a value, or one dword of a tuple that is read in parts.
struct Unit {
  static constexpr NodeId outside = UINT32_MAX;

  Pressure weight;
  NodeId definition = outside;
  uint32_t readers = 0; ///< nodes; one more if it is live out
  bool liveOut = false;
};

/// The dependences among a block's instructions, between its phis and its terminator.
class Graph {
public:
  Graph(const mir::Function& function, const mir::Liveness& liveness);

  /// Replaces the graph by that of a block. Without `withDependences` it can only measure pressure.
  void build(mir::BlockId block, bool withDependences);

  uint32_t size() const { return nodes.size() - 1; }
  const Node& node(NodeId id) const { return nodes[id]; }
  std::span<const Dependence> predecessors(NodeId id) const {
    return {dependences.data() + nodes[id].firstPredecessor, dependences.data() + nodes[id + 1].firstPredecessor};
  }
  std::span<const Dependence> successors(NodeId id) const { return dependents[id]; }
  /// The units that a node reads, each once.
  std::span<const uint32_t> uses(NodeId id) const {
    return {unitUses.data() + nodes[id].firstUse, unitUses.data() + nodes[id + 1].firstUse};
  }
  const std::vector<Unit>& units() const { return allUnits; }
  Pressure onEntry() const { return entryPressure; }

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
    NodeId definition = Unit::outside;
    uint32_t firstUnit = UINT32_MAX;
  };

  Pressure weigh(mir::Value value, unsigned dwords) const;
  /// A tuple is split where it is defined if other blocks read only some of it.
  Pressure weighExported(mir::Value value) const { return weigh(value, std::popcount(exported[value])); }
  ValueState& stateOf(mir::Value value);
  void formNodes(const mir::Block& block);
  void addUses(NodeId id, const mir::Operand& source);
  void addOperands(NodeId id, const mir::Instruction& instruction);
  void weighNodes();
  void addDependences(const mir::Block& block);

  const mir::Function& function;
  const mir::Liveness& liveness;
  IndexMap<mir::Value, ValueState> values;
  IndexMap<mir::Value, uint32_t> exported; ///< the dwords that are read outside the defining block
  std::vector<Pressure> exitPressures;     ///< of each block
  uint32_t builds = 0;
  mir::BlockId current;
  std::vector<Node> nodes; ///< with one more at the end, which closes the lists
  std::vector<Unit> allUnits;
  std::vector<NodeId> lastReaders;
  std::vector<uint32_t> unitUses;
  std::vector<Dependence> dependences;
  Buckets<Dependence> dependents;
  Pressure entryPressure;
  mutable std::vector<uint32_t> remaining;
};

} // namespace swell::schedule
