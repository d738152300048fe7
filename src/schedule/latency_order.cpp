#include "schedule/orders.h"
#include "schedule/profile.h"

#include <algorithm>
#include <queue>

namespace swell::schedule {
namespace {

using mir::FloatMode;

/// A list scheduler that treats the base order as its safety net.
///
/// Nodes are named by their rank in the base order, and the *frontier* is the first that is not yet placed. `profile`
/// is the pressure that would follow if all the others now ran in base order. A node may jump the queue only if that
/// stays within the budget, so there is always a way to finish inside it.
class LatencyScheduler {
public:
  LatencyScheduler(const Graph& graph, const Order& base, Pressure budget, int32_t limit, bool groupsModes)
      : graph(graph), base(base), budget(budget), groupsModes(groupsModes), ranks(base.size()), states(base.size()),
        profile(profileOfBase(limit)) {
    std::vector<Buckets<Rank>::Entry> entries;
    for (Rank rank = 0; rank < base.size(); ++rank) {
      ranks[base[rank]] = rank;
      for (uint32_t unit : graph.uses(base[rank]))
        entries.push_back({unit, rank});
    }
    readers = {uint32_t(graph.units().size()), entries};
    for (uint32_t unit = 0; unit < graph.units().size(); ++unit)
      openReaders.push_back(readers[unit].size());
    computeDeadlines();
  }

  Order run() {
    order.reserve(base.size());
    for (Rank rank = 0; rank < base.size(); ++rank)
      if ((states[rank].waitingFor = graph.predecessors(base[rank]).size()) == 0)
        offer(rank);
    while (frontier < base.size()) {
      for (; !pending.empty() && (pending.top().first <= cycle || available.empty()); pending.pop()) {
        cycle = std::max(cycle, pending.top().first);
        available.emplace(states[pending.top().second].deadline, pending.top().second);
      }
      if (available.empty()) {
        switchMode();
        continue;
      }
      Rank rank = available.top().second;
      available.pop();
      consider(rank);
    }
    return std::move(order);
  }

private:
  using Rank = uint32_t;
  using Queue = std::priority_queue<std::pair<int32_t, Rank>, std::vector<std::pair<int32_t, Rank>>, std::greater<>>;
  static constexpr Rank none = UINT32_MAX;
  static constexpr Rank longestJump = 768;
  static constexpr int32_t slackWhenSpilling = 16;
  /// How far before its deadline a node may start.
  static constexpr int32_t lookAhead = 48;

  struct State {
    int32_t start = 0;    ///< in the base order, without stalls
    int32_t deadline = 0; ///< the latest start that delays nothing in that order
    int32_t ready = 0;
    uint32_t waitingFor = 0;
    Rank firstParked = none; ///< of the nodes that wait until the frontier is here
    Rank nextParked = none;
    bool done = false;
  };

  std::vector<Pressure> profileOfBase(int32_t limit) const {
    std::vector<Pressure> pressures;
    pressures.reserve(base.size());
    // A block that spills anyway had better spill a little more than wait for each load in turn.
    if (graph.measure(base, &pressures).vector > limit)
      for (Pressure& pressure : pressures)
        pressure.vector = std::min(pressure.vector, budget.vector - slackWhenSpilling);
    return pressures;
  }

  void computeDeadlines() {
    int32_t time = 0;
    for (Rank rank = 0; rank < base.size(); ++rank)
      states[rank].start = std::exchange(time, time + graph.node(base[rank]).timing.issue);
    for (Rank rank = base.size(); rank-- > 0;) {
      const Node& node = graph.node(base[rank]);
      State& state = states[rank];
      // What another block needs may be needed right at its start.
      state.deadline = std::min(state.start, time - node.timing.latency);
      for (const Dependence& successor : graph.successors(base[rank]))
        state.deadline = std::min(state.deadline, states[ranks[successor.node]].deadline - successor.latency);
    }
  }

  void offer(Rank rank) {
    if (states[rank].ready <= cycle)
      available.emplace(states[rank].deadline, rank);
    else
      pending.emplace(states[rank].ready, rank);
  }

  void park(Rank rank, Rank until) { states[rank].nextParked = std::exchange(states[until].firstParked, rank); }

  void switchMode() {
    mode = mode == FloatMode::Function ? FloatMode::F32Denormals : FloatMode::Function;
    for (Rank rank : std::exchange(inOtherMode, {}))
      offer(rank);
  }

  /// The last reader of a unit, other than `except`, that is not yet placed.
  Rank lastReader(uint32_t unit, Rank except) {
    std::span<const Rank> all = readers[unit];
    uint32_t& open = openReaders[unit];
    while (open > 0 && states[all[open - 1]].done)
      --open;
    for (uint32_t index = open; index-- > 0;)
      if (all[index] != except && !states[all[index]].done)
        return all[index];
    return none;
  }

  /// Finds the units whose life ends earlier if the node runs now, and from which rank on they are then dead.
  void findFreed(Rank rank) {
    freed.clear();
    for (uint32_t unit : graph.uses(base[rank])) {
      if (graph.units()[unit].liveOut || lastReader(unit, none) != rank)
        continue;
      Rank other = lastReader(unit, rank);
      freed.emplace_back(other == none ? frontier : other + 1, graph.units()[unit].weight);
    }
    std::ranges::sort(freed, {}, &std::pair<Rank, Pressure>::first);
  }

  /// Calls `visit(first, end, change)` for each stretch of the ranks that the node would jump.
  template <typename Visit>
  void forEachStretch(Rank rank, Visit visit) const {
    Pressure change = graph.node(base[rank]).defined;
    Rank first = frontier;
    for (auto [from, weight] : freed) {
      if (from > first)
        visit(std::exchange(first, from), from, change);
      change -= weight;
    }
    visit(first, rank, change);
  }

  /// The last rank at which the jump would exceed the budget, or none.
  Rank lastConflict(Rank rank) {
    Rank conflict = none;
    forEachStretch(rank, [&](Rank first, Rank end, Pressure change) {
      if (change.fitsIn({}))
        return;
      Pressure limit =
          budget.combine(change, [](int32_t most, int32_t more) { return more > 0 ? most - more : INT32_MAX; });
      conflict = profile.lastAbove(first, end, limit).value_or(conflict);
    });
    const Node& node = graph.node(base[rank]);
    int32_t extra = std::max(node.early.vector, node.transient.vector);
    if (conflict == none && extra > 0 && profile[frontier].vector + node.defined.vector + extra > budget.vector)
      return frontier;
    return conflict;
  }

  void consider(Rank rank) {
    const Node& node = graph.node(base[rank]);
    if (groupsModes && node.mode != FloatMode::Any && node.mode != mode)
      return inOtherMode.push_back(rank);
    if (rank == frontier)
      return place(rank);

    int32_t earliest = states[rank].deadline - lookAhead;
    Rank opens = rank > longestJump ? rank - longestJump : 0;
    if (states[std::max(opens, frontier)].start < earliest && mode == FloatMode::Function)
      opens = std::ranges::lower_bound(states.begin() + frontier, states.begin() + rank, earliest, {}, &State::start) -
              states.begin();
    if (opens > frontier)
      return park(rank, opens);

    findFreed(rank);
    if (Rank conflict = lastConflict(rank); conflict != none)
      return park(rank, conflict + 1);
    forEachStretch(rank, [&](Rank first, Rank end, Pressure change) {
      if (change != Pressure())
        profile.add(first, end, change);
    });
    place(rank);
  }

  void place(Rank rank) {
    states[rank].done = true;
    order.push_back(base[rank]);
    int32_t issued = std::exchange(cycle, cycle + graph.node(base[rank]).timing.issue);
    for (const Dependence& dependence : graph.successors(base[rank])) {
      State& successor = states[ranks[dependence.node]];
      successor.ready = std::max(successor.ready, issued + dependence.latency);
      if (--successor.waitingFor == 0)
        offer(ranks[dependence.node]);
    }
    while (frontier < base.size() && states[frontier].done && ++frontier < base.size())
      for (Rank parked = std::exchange(states[frontier].firstParked, none); parked != none;
           parked = states[parked].nextParked)
        offer(parked);
  }

  const Graph& graph;
  const Order& base;
  Pressure budget;
  bool groupsModes;
  std::vector<Rank> ranks;
  std::vector<State> states;
  Profile profile;
  Buckets<Rank> readers;
  std::vector<uint32_t> openReaders;
  llvm::SmallVector<std::pair<Rank, Pressure>, 8> freed;

  Queue available; ///< by deadline
  Queue pending;   ///< by the time at which their operands arrive
  std::vector<Rank> inOtherMode;
  FloatMode mode = FloatMode::Function;
  Rank frontier = 0;
  int32_t cycle = 0;
  Order order;
};

} // namespace

Order orderForLatency(const Graph& graph, const Order& base, Pressure budget, int32_t limit, bool groupsModes) {
  return LatencyScheduler(graph, base, budget, limit, groupsModes).run();
}

} // namespace swell::schedule
