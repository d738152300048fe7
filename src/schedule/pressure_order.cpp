// Orders a block for few live values, in the manner of Sethi and Ullman: a value is made just before it is needed.

#include "schedule/orders.h"

#include <algorithm>

namespace swell::schedule {
namespace {

class PressureScheduler {
public:
  explicit PressureScheduler(const Graph& graph) : graph(graph), states(graph.size()) {
    std::vector<Buckets<NodeId>::Entry> entries;
    for (NodeId id = 0; id < graph.size(); ++id) {
      states[id].waitingFor = graph.predecessors(id).size();
      for (uint32_t range : graph.uses(id))
        entries.push_back({range, id});
    }
    readers = {uint32_t(graph.liveRanges().size()), entries};
    for (const LiveRange& range : graph.liveRanges())
      remaining.push_back(range.readers);
  }

  Order run(Sweep sweep) {
    Order drivers;
    for (NodeId id = 0; id < graph.size(); ++id) {
      classify(id, sweep);
      if (!states[id].lazy)
        drivers.push_back(id);
    }
    if (sweep == Sweep::ByDepth || sweep == Sweep::ByMatrixDepth) {
      for (NodeId id : llvm::reverse(drivers))
        postponeProduct(id);
      std::ranges::stable_sort(drivers, {}, [&](NodeId id) { return states[id].depth; });
    }
    // What only other blocks need comes last. The terminator would take it along too, but breadth first.
    const NodeId terminator = graph.size() - 1;
    std::erase(drivers, terminator);
    for (NodeId id = 0; id < terminator; ++id)
      if (states[id].lazy && graph.successors(id).size() == 1 && graph.successors(id)[0].node == terminator)
        drivers.push_back(id);
    drivers.push_back(terminator);
    for (NodeId id : drivers)
      placeAfterPredecessors(id);
    return std::move(order);
  }

private:
  struct State {
    uint32_t waitingFor = 0;
    uint32_t depth = 0;
    uint32_t height = 0;                 ///< the longest chain of lazy nodes that it needs
    NodeId tallest = LiveRange::outside; ///< the predecessor at the end of that chain
    bool lazy = false;
    bool loaded = false; ///< a load, or a lazy node that needs one
    bool isProduct = false;
    bool done = false;
  };

  // A node is lazy unless it uses up a value that is there anyway, or multiplies two loaded values that others need
  // too. The order of those products decides how long loaded values stay.
  void classify(NodeId id, Sweep sweep) {
    const Node& node = graph.node(id);
    State& state = states[id];
    bool usesUp = false;
    NodeId lastShared = LiveRange::outside;
    unsigned sharedOperands = 0;
    state.loaded = node.isLoad;
    for (uint32_t index : graph.uses(id)) {
      const LiveRange& range = graph.liveRanges()[index];
      if (range.weight.allVectors() == 0)
        continue;
      bool inside = range.definition != LiveRange::outside;
      if (!inside || !states[range.definition].lazy) {
        usesUp |= range.readers == 1;
      } else if (states[range.definition].loaded) {
        state.loaded = true;
        if (range.readers > 1)
          sharedOperands += std::exchange(lastShared, range.definition) != range.definition;
      }
    }
    bool makesValue = node.defined.allVectors() > 0 || node.defined.scalar > 0;
    bool drives = sweep != Sweep::OnDemand && !node.isLoad && (usesUp || sharedOperands > 1);
    state.isProduct = drives && makesValue && !usesUp;
    state.lazy = id + 1 < graph.size() && makesValue && !drives;
    const bool deepens = sweep == Sweep::ByMatrixDepth ? node.timing.unit == target::Unit::Matrix : !state.lazy;
    for (const Dependence& dependence : graph.predecessors(id)) {
      const State& earlier = states[dependence.node];
      // A barrier or store that must follow a load would otherwise drag it far ahead of its readers.
      uint32_t depth = !dependence.isData && earlier.lazy && earlier.loaded ? deepest : earlier.depth;
      state.depth = std::max(state.depth, depth + deepens);
      if (dependence.isData && earlier.lazy && earlier.height >= state.height)
        std::tie(state.height, state.tallest) = std::pair(earlier.height + 1, dependence.node);
    }
    deepest = std::max(deepest, state.depth);
  }

  /// A product frees nothing, so it waits for the sum that takes it.
  void postponeProduct(NodeId id) {
    if (!states[id].isProduct)
      return;
    uint32_t needed = UINT32_MAX;
    for (const Dependence& dependence : graph.successors(id))
      needed = std::min(needed, states[dependence.node].depth);
    states[id].depth = needed;
  }

  bool paysAtOnce(NodeId id) const {
    Pressure freed;
    for (uint32_t range : graph.uses(id))
      if (remaining[range] == 1)
        freed += graph.liveRanges()[range].weight;
    Pressure change = graph.node(id).defined - freed;
    // A product that only breaks even starts a chain of sums, each of which then frees its factor.
    if (states[id].lazy && graph.node(id).timing.unit != target::Unit::Matrix)
      return change.allVectors() < 0 || (change.allVectors() == 0 && change.scalar < 0);
    return change.allVectors() <= 0 && change.scalar <= 0;
  }

  void place(NodeId id) {
    states[id].done = true;
    order.push_back(id);
    for (uint32_t range : graph.uses(id)) {
      if (--remaining[range] != 1 || graph.liveRanges()[range].liveOut)
        continue;
      // Its last reader now frees it.
      for (NodeId reader : readers[range])
        if (!states[reader].done)
          eager.push_back(reader);
    }
    for (const Dependence& dependence : llvm::reverse(graph.successors(id)))
      if (--states[dependence.node].waitingFor == 0)
        eager.push_back(dependence.node);
  }

  /// Depth first, and the tallest operand before the others, which would otherwise wait in registers for it.
  void placeAfterPredecessors(NodeId root) {
    llvm::SmallVector<std::pair<NodeId, uint32_t>, 32> path{{root, 0}};
    while (!path.empty()) {
      auto& [id, next] = path.back();
      const NodeId tallest = states[id].tallest;
      if (states[id].done)
        path.pop_back();
      else if (tallest != LiveRange::outside && !states[tallest].done)
        path.push_back({tallest, 0});
      else if (next < graph.predecessors(id).size())
        path.push_back({graph.predecessors(id)[next++].node, 0});
      else
        placeWithFollowers(id);
    }
  }

  void placeWithFollowers(NodeId id) {
    place(id);
    while (!eager.empty()) {
      NodeId next = eager.back();
      eager.pop_back();
      if (!states[next].done && states[next].waitingFor == 0 && paysAtOnce(next))
        place(next);
    }
  }

  const Graph& graph;
  std::vector<State> states;
  Buckets<NodeId> readers;
  std::vector<uint32_t> remaining;
  std::vector<NodeId> eager;
  Order order;
  uint32_t deepest = 0;
};

} // namespace

Order orderForPressure(const Graph& graph, Sweep sweep) {
  return PressureScheduler(graph).run(sweep);
}

Order orderMatrixFirst(const Graph& graph) {
  Order drivers = graph.givenOrder();
  std::ranges::stable_partition(drivers, [&](NodeId id) { return graph.node(id).timing.unit == target::Unit::Matrix; });
  Order order;
  std::vector<uint8_t> placed(graph.size());
  auto place = [&](NodeId id) {
    placed[id] = true;
    order.push_back(id);
  };
  for (NodeId id : drivers)
    graph.visitAfterPredecessors(id, [&](NodeId each) { return placed[each]; }, place);
  return order;
}

} // namespace swell::schedule
