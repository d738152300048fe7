#include "schedule/schedule.h"

#include "schedule/accumulators.h"
#include "schedule/orders.h"
#include "target/occupancy.h"

#include <algorithm>

namespace swell::schedule {

using namespace mir;

namespace {

/// Scalars that values cannot have: lane masks that linearisation adds, spares, and the scratch resource.
constexpr int32_t scalarReserve = 16;
constexpr int32_t addressableVgprs = 256;

class Scheduler {
public:
  /// `accumulators` is the share of the vector file that accumulation registers take.
  Scheduler(Function& function, int32_t accumulators)
      : function(function), accumulators(accumulators), liveness(function), graph(function, liveness),
        budget{function.limits.sgprs - scalarReserve, vectorBudget(0)} {
    for (BlockId id : function.blockIds()) {
      graph.build(id, false);
      pressures.emplace_back(graph.measure(graph.givenOrder()), id);
      function.scalarPressure = std::max<unsigned>(function.scalarPressure, pressures.back().first.scalar);
    }
  }

  /// The worst block sets the occupancy, and the others need do no better.
  void reducePressure() {
    std::ranges::stable_sort(pressures, {}, [](const auto& entry) { return -entry.first.vector; });
    for (auto& [pressure, id] : pressures) {
      if (pressure.fitsIn(budget))
        continue;
      graph.build(id, true);
      pressure = tryOrders(function.blocks[id], pressure);
      budget.vector = std::max(budget.vector, vectorBudget(pressure.vector));
    }
  }

  /// Where the file has room beyond the addressable VGPRs, frees some of those for the worst block.
  unsigned useAccumulators() {
    constexpr int32_t roomForLatency = 64;
    auto [worst, id] = std::ranges::max(pressures, {}, [](const auto& entry) { return entry.first.vector; });
    int32_t beyond = function.limits.vgprs - addressableVgprs;
    if (beyond <= 0 || worst.vector <= addressableVgprs - addressableVgprs / 32)
      return 0;
    return moveToAccumulators(function, liveness, id, worst.vector - addressableVgprs + roomForLatency, beyond);
  }

  void hideLatency() {
    constexpr size_t smallestWorthOrdering = 3;
    // Tuples leave gaps, so a file that is filled to the brim needs copies.
    Pressure room{int32_t(target::sgprBudget(function.subtarget, function.limits.waves)) - scalarReserve,
                  budget.vector - budget.vector / 24};
    room.scalar = std::min(room.scalar, budget.scalar);
    for (BlockId id : function.blockIds()) {
      Block& block = function.blocks[id];
      if (block.instructions.size() < smallestWorthOrdering)
        continue;
      graph.build(id, true);
      graph.apply(orderForLatency(graph, graph.givenOrder(), room, function.f32Denormals != Denormals::Kept), block);
    }
  }

private:
  /// The most VGPRs that cost no more occupancy than `pressure` does.
  int32_t vectorBudget(int32_t pressure) const {
    unsigned total = std::clamp<int32_t>(pressure + accumulators, 1, function.limits.vgprs);
    unsigned waves = std::clamp<unsigned>(target::occupancyForVgprs(function.subtarget, total), 1, function.limits.waves);
    int32_t allowed = std::min<unsigned>(target::vgprBudget(function.subtarget, waves), function.limits.vgprs);
    return std::min(allowed - accumulators, addressableVgprs);
  }

  /// Tries orders until one fits in the budget, and keeps the best. Returns its pressure.
  Pressure tryOrders(Block& block, Pressure given) const {
    auto excess = [&](Pressure pressure) {
      return std::pair(std::max(pressure.vector, budget.vector), std::max(pressure.scalar, budget.scalar));
    };
    Order best;
    for (Sweep sweep : {Sweep::AsGiven, Sweep::ByDepth}) {
      Order order = orderForPressure(graph, sweep);
      if (Pressure pressure = graph.measure(order); excess(pressure) < excess(given)) {
        best = std::move(order);
        given = pressure;
      }
      if (given.vector <= budget.vector)
        break;
    }
    if (!best.empty())
      graph.apply(best, block);
    return given;
  }

  Function& function;
  int32_t accumulators;
  Liveness liveness;
  Graph graph;
  Pressure budget;
  std::vector<std::pair<Pressure, BlockId>> pressures;
};

} // namespace

void scheduleFunction(Function& function, bool reorder) {
  Scheduler scheduler(function, 0);
  if (!reorder)
    return;
  scheduler.reducePressure();
  unsigned accumulators = scheduler.useAccumulators();
  if (!accumulators)
    return scheduler.hideLatency();
  Scheduler again(function, accumulators);
  again.reducePressure();
  again.hideLatency();
}

} // namespace swell::schedule
