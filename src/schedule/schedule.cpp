#include "schedule/schedule.h"

#include "schedule/accumulators.h"
#include "schedule/orders.h"
#include "schedule/sinking.h"
#include "target/model/occupancy.h"

#include <algorithm>
#include <optional>

namespace swell::schedule {

using namespace mir;

namespace {

/// Scalars that values cannot have: lane masks that linearisation adds, spares, and the scratch resource.
constexpr int32_t scalarReserve = 16;
constexpr int32_t addressableVgprs = 256;
constexpr size_t smallestWorthOrdering = 3;

class Scheduler {
public:
  /// `accumulators` is the share of the vector file that accumulation registers take.
  Scheduler(Function& function, int32_t accumulators)
      : function(function), accumulators(accumulators), liveness(function), graph(function, liveness),
        budget{function.limits.sgprs - scalarReserve, vectorBudget(0), addressableVgprs} {
    for (BlockId id : function.blockIds()) {
      graph.build(id, false);
      pressures.emplace_back(graph.measure(graph.givenOrder()), id);
      function.scalarPressure = std::max<unsigned>(function.scalarPressure, pressures.back().first.scalar);
    }
  }

  /// Returns whether instructions changed blocks, which makes this scheduler out of date.
  bool sink() {
    IndexMap<BlockId, bool> crowded(function.blocks.size());
    int32_t worst = worstPressure();
    int32_t roomy = std::min(vectorBudget(0), addressableVgprs);
    if (worst <= roomy || function.blocks.size() == 1)
      return false;
    for (auto [pressure, id] : pressures)
      crowded[id] = pressure.vector > std::max(roomy, std::min(worst, addressableVgprs) * 2 / 3);
    return sinkPastCrowdedBlocks(function, crowded);
  }

  /// The worst block sets the occupancy, and the others need do no better.
  void reducePressure() {
    std::ranges::stable_sort(pressures, {}, [](const auto& entry) { return -entry.first.vector; });
    for (auto& [pressure, id] : pressures) {
      if (pressure.fitsIn(budget) || function.blocks[id].instructions.size() < smallestWorthOrdering) {
        budget.vector = std::max(budget.vector, vectorBudget(pressure.vector));
        continue;
      }
      graph.build(id, true);
      pressure = tryOrders(function.blocks[id], pressure);
      budget.vector = std::max(budget.vector, vectorBudget(pressure.vector));
    }
  }

  /// Where the file has room beyond the addressable VGPRs, frees some of those.
  unsigned useAccumulators() {
    constexpr int32_t roomForLatency = 32;
    int32_t beyond = function.limits.vgprs - addressableVgprs;
    if (beyond <= 0 || worstPressure() <= addressableVgprs - addressableVgprs / 32)
      return 0;
    return moveToAccumulators(function, liveness, addressableVgprs - roomForLatency, beyond);
  }

  void hideLatency() {

    // Tuples leave gaps, so a file that is filled to the brim needs copies.
    Pressure room{int32_t(target::sgprBudget(function.subtarget, function.limits.waves)) - scalarReserve,
                  budget.vector - budget.vector / 24};
    room.scalar = std::min(room.scalar, budget.scalar);
    room.accumulator =
        accumulators ? std::max(accumulators, (function.limits.vgprs - budget.vector) * 7 / 8) : room.vector;
    for (BlockId id : function.blockIds()) {
      Block& block = function.blocks[id];
      if (block.instructions.size() < smallestWorthOrdering)
        continue;
      graph.build(id, true);
      graph.apply(orderForLatency(graph, graph.givenOrder(), room, vectorBudget(addressableVgprs),
                                  function.f32Denormals != Denormals::Kept),
                  block);
    }
  }

private:
  int32_t worstPressure() const {
    return std::ranges::max(pressures, {}, [](const auto& entry) { return entry.first.vector; }).first.vector;
  }

  /// The most VGPRs that cost no more occupancy than `pressure` does.
  int32_t vectorBudget(int32_t pressure) const {
    unsigned total = std::clamp<int32_t>(pressure + accumulators, 1, function.limits.vgprs);
    unsigned waves =
        std::clamp<unsigned>(target::occupancyForVgprs(function.subtarget, total), 1, function.limits.waves);
    int32_t allowed = std::min<unsigned>(target::vgprBudget(function.subtarget, waves), function.limits.vgprs);
    return std::min(allowed - accumulators, addressableVgprs);
  }

  /// Tries orders until one fits in the budget, and keeps the best. Returns its pressure.
  Pressure tryOrders(Block& block, Pressure given) const {
    auto excess = [&](Pressure pressure) {
      return std::pair(pressure.max(budget).allVectors(), std::max(pressure.scalar, budget.scalar));
    };
    Order best;
    for (Sweep sweep : {Sweep::AsGiven, Sweep::ByDepth, Sweep::OnDemand}) {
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
  std::optional<Scheduler> scheduler(std::in_place, function, 0);
  if (!reorder)
    return;
  if (scheduler->sink())
    scheduler.emplace(function, 0);
  scheduler->reducePressure();
  if (unsigned accumulators = scheduler->useAccumulators()) {
    scheduler.emplace(function, accumulators);
    scheduler->reducePressure();
  }
  scheduler->hideLatency();
}

} // namespace swell::schedule
