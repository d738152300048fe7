// A cycle-driven list scheduler on the machine model. In each step it issues what can start soonest, and among those
// what is most urgent. Deadlines come from a backward pass that queues the accesses of each memory unit, so each load
// starts as long before its use as its latency and its unit ask. In a matrix loop the matrix unit is then the clock:
// all else falls into the shadows of its instructions.
//
// The base order is its safety net. Nodes are named by their rank in that order, and the frontier is the first that is
// not yet placed. `profile` is the pressure that would follow if all the others now ran in base order. A node may jump
// the queue only if that stays within the budget, so there is always a way to finish inside it.

#include "schedule/budgets.h"
#include "schedule/orders.h"
#include "schedule/profile.h"

#include <algorithm>
#include <queue>

namespace swell::schedule {
namespace {

using mir::FloatMode;
using target::Unit;

class LatencyScheduler {
public:
  LatencyScheduler(const Graph& graph, const Order& base, const LatencyGoal& goal)
      : graph(graph), base(base), goal(goal), pipeline(graph.model.pipeline), units(pipeline, goal.waves),
        ranks(base.size()), states(base.size()), profile(profileOfBase()) {
    std::vector<Buckets<Rank>::Entry> entries;
    entries.reserve(2 * base.size());
    openReaders.reserve(graph.liveRanges().size());
    for (Rank rank = 0; rank < base.size(); ++rank) {
      ranks[base[rank]] = rank;
      for (uint32_t range : graph.uses(base[rank]))
        entries.push_back({range, rank});
    }
    readers = {uint32_t(graph.liveRanges().size()), entries};
    for (uint32_t range = 0; range < graph.liveRanges().size(); ++range)
      openReaders.push_back(readers[range].size());
    computeDeadlines();
  }

  TimedOrder run() {
    order.reserve(base.size());
    for (Rank rank = 0; rank < base.size(); ++rank)
      if ((states[rank].waitingFor = graph.predecessors(base[rank]).size()) == 0)
        offer(rank);
    while (frontier < base.size())
      step();
    return {std::move(order), std::max({cycle, finish, units.freeAt(Unit::Matrix)})};
  }

private:
  using Rank = uint32_t;
  using Entry = std::pair<int32_t, Rank>;
  using Queue = std::priority_queue<Entry, llvm::SmallVector<Entry, 16>, std::greater<>>;
  static constexpr Rank none = UINT32_MAX;
  static constexpr int32_t never = INT32_MAX;

  struct State {
    int32_t start = 0;    ///< in the base order, if no result were late
    int32_t deadline = 0; ///< the latest start that delays nothing in that order
    int32_t ready = 0;
    uint32_t waitingFor = 0;
    Rank firstParked = none; ///< of the nodes that wait until the frontier is here
    Rank nextParked = none;
    bool done = false;
  };

  const Node& nodeAt(Rank rank) const { return graph.node(base[rank]); }

  /// How long the next round runs before it needs the node's result.
  int32_t slackOf(const Node& node) const {
    return node.awaitedBy < base.size() ? states[ranks[node.awaitedBy]].start : 0;
  }

  std::vector<Pressure> profileOfBase() const {
    std::vector<Pressure> pressures;
    pressures.reserve(base.size());
    if (graph.measure(base, &pressures).vector > goal.vgprLimit)
      for (Pressure& pressure : pressures)
        pressure.vector = std::min(pressure.vector, goal.budget.vector - budgets::slackWhenSpilling);
    return pressures;
  }

  /// Returns how long the ALUs take for the base order.
  int32_t computeStarts() {
    target::Units alus(pipeline, goal.waves);
    int32_t time = 0;
    for (Rank rank = 0; rank < base.size(); ++rank) {
      target::Timing timing = nodeAt(rank).timing;
      if (!timing.accessesMemory()) {
        time = std::max(time, alus.acceptsAt(timing.unit));
        alus.start(timing, time);
      }
      states[rank].start = std::exchange(time, time + timing.issue);
    }
    return std::max(time, alus.freeAt(Unit::Matrix));
  }

  /// Schedules backwards from the end. An access waits in `accesses` until no later one can still turn up.
  void computeDeadlines() {
    int32_t end = computeStarts();
    std::vector<Rank> settled;
    std::priority_queue<Entry> accesses;
    auto release = [&](Rank rank) {
      target::Timing timing = nodeAt(rank).timing;
      timing.accessesMemory() ? accesses.emplace(states[rank].deadline + timing.busy, rank) : settled.push_back(rank);
    };
    for (Rank rank = 0; rank < base.size(); ++rank) {
      const Node& node = nodeAt(rank);
      states[rank].deadline =
          std::min(states[rank].start, end - (node.isAwaitedLater ? node.timing.latency - slackOf(node) : 0));
      if ((states[rank].waitingFor = graph.successors(base[rank]).size()) == 0)
        release(rank);
    }
    std::array<int32_t, target::unitCount> takenFrom;
    takenFrom.fill(end);
    while (!settled.empty() || !accesses.empty()) {
      Rank rank = settled.empty() ? accesses.top().second : settled.back();
      settled.empty() ? accesses.pop() : settled.pop_back();
      int32_t& deadline = states[rank].deadline;
      if (target::Timing timing = nodeAt(rank).timing; timing.accessesMemory()) {
        int32_t& taken = takenFrom[size_t(timing.unit)];
        deadline = taken =
            std::min<int32_t>(deadline - timing.busy * (goal.waves - 1), taken - timing.busy * goal.waves);
      }
      for (const Dependence& dependence : graph.predecessors(base[rank])) {
        Rank earlier = ranks[dependence.node];
        int32_t latency = dependence.awaitsResult ? nodeAt(earlier).timing.latency : 0;
        states[earlier].deadline = std::min(states[earlier].deadline, deadline - latency);
        if (--states[earlier].waitingFor == 0)
          release(earlier);
      }
    }
  }

  int32_t horizon() const { return states[frontier].start + goal.lookAhead; }

  void makeAvailable(Rank rank) { available[size_t(nodeAt(rank).timing.unit)].emplace(states[rank].deadline, rank); }

  /// Takes a node whose predecessors are all placed.
  void offer(Rank rank) {
    if (states[rank].ready > cycle)
      pending.emplace(states[rank].ready, rank);
    else if (states[rank].deadline > horizon() && mode == FloatMode::Function)
      notDue.emplace(states[rank].deadline, rank);
    else
      makeAvailable(rank);
  }

  static Rank pop(Queue& queue) {
    Rank rank = queue.top().second;
    queue.pop();
    return rank;
  }

  /// Places a node, or sets one aside, or lets time pass.
  void step() {
    while (!pending.empty() && pending.top().first <= cycle)
      offer(pop(pending));
    while (!notDue.empty() && notDue.top().first <= horizon())
      makeAvailable(pop(notDue));

    Queue* best = nullptr;
    int32_t start = never;
    for (auto [unit, queue] : llvm::enumerate(available)) {
      int32_t accepted = queue.empty() ? never : std::max(cycle, units.acceptsAt(Unit(unit)));
      if (accepted < start || (best && accepted == start && queue.top() < best->top()))
        std::tie(best, start) = std::pair(&queue, accepted);
    }
    int32_t next = std::min(start, pending.empty() ? never : pending.top().first);
    int32_t idleFrom = std::max(cycle, units.freeAt(Unit::Matrix));
    if (!notDue.empty() && next - idleFrom >= goal.longStall)
      makeAvailable(pop(notDue));
    else if (next == never)
      switchMode();
    else if (next > cycle)
      cycle = next;
    else
      consider(pop(*best));
  }

  void park(Rank rank, Rank until) { states[rank].nextParked = std::exchange(states[until].firstParked, rank); }

  void switchMode() {
    mode = mode == FloatMode::Function ? FloatMode::F32Denormals : FloatMode::Function;
    for (Rank rank : std::exchange(inOtherMode, {}))
      offer(rank);
  }

  /// The last reader of a live range, other than `except`, that is not yet placed.
  Rank lastReader(uint32_t range, Rank except) {
    std::span<const Rank> all = readers[range];
    uint32_t& open = openReaders[range];
    while (open > 0 && states[all[open - 1]].done)
      --open;
    for (uint32_t index = open; index-- > 0;)
      if (all[index] != except && !states[all[index]].done)
        return all[index];
    return none;
  }

  /// Finds the live ranges that end earlier if the node runs now, and from which rank on they are then dead.
  void findFreed(Rank rank) {
    freed.clear();
    for (uint32_t range : graph.uses(base[rank])) {
      if (graph.liveRanges()[range].liveOut || lastReader(range, none) != rank)
        continue;
      Rank other = lastReader(range, rank);
      freed.emplace_back(other == none ? frontier : other + 1, graph.liveRanges()[range].weight);
    }
    std::ranges::sort(freed, {}, &std::pair<Rank, Pressure>::first);
  }

  /// Calls `visit(first, end, change)` for each stretch of the ranks that the node would jump.
  template <typename Visit>
  void forEachStretch(Rank rank, Visit visit) const {
    Pressure change = nodeAt(rank).defined;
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
          goal.budget.combine(change, [](int32_t most, int32_t more) { return more > 0 ? most - more : INT32_MAX; });
      conflict = profile.lastAbove(first, end, limit).value_or(conflict);
    });
    const Node& node = nodeAt(rank);
    int32_t extra = std::max(node.early.vector, node.transient.vector);
    if (conflict == none && extra > 0 && profile[frontier].vector + node.defined.vector + extra > goal.budget.vector)
      return frontier;
    return conflict;
  }

  void consider(Rank rank) {
    const Node& node = nodeAt(rank);
    if (goal.groupsModes && node.mode != FloatMode::Any && node.mode != mode)
      return inOtherMode.push_back(rank);
    if (rank == frontier)
      return place(rank);
    if (rank > frontier + budgets::longestJump)
      return park(rank, rank - budgets::longestJump);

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
    const Node& node = nodeAt(rank);
    states[rank].done = true;
    order.push_back(base[rank]);
    int32_t complete = units.start(node.timing, cycle);
    cycle += node.timing.issue;
    if (node.isAwaitedLater)
      finish = std::max(finish, complete - slackOf(node));
    for (const Dependence& dependence : graph.successors(base[rank])) {
      State& successor = states[ranks[dependence.node]];
      if (dependence.awaitsResult)
        successor.ready = std::max(successor.ready, complete);
      if (--successor.waitingFor == 0)
        offer(ranks[dependence.node]);
    }
    while (states[frontier].done && ++frontier < base.size())
      for (Rank parked = std::exchange(states[frontier].firstParked, none); parked != none;
           parked = states[parked].nextParked)
        offer(parked);
  }

  const Graph& graph;
  const Order& base;
  const LatencyGoal& goal;
  const target::Pipeline& pipeline;
  target::Units units;
  std::vector<Rank> ranks;
  std::vector<State> states;
  Profile profile;
  Buckets<Rank> readers;
  std::vector<uint32_t> openReaders;
  llvm::SmallVector<std::pair<Rank, Pressure>, 8> freed;

  Queue pending;                                  ///< by the time at which their operands arrive
  Queue notDue;                                   ///< by deadline
  std::array<Queue, target::unitCount> available; ///< by deadline
  std::vector<Rank> inOtherMode;
  FloatMode mode = FloatMode::Function;
  Rank frontier = 0;
  int32_t cycle = 0;
  int32_t finish = 0; ///< when the results that later blocks wait for are there
  Order order;
};

} // namespace

TimedOrder orderForLatency(const Graph& graph, const Order& base, const LatencyGoal& goal) {
  return LatencyScheduler(graph, base, goal).run();
}

} // namespace swell::schedule
