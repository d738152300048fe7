#include "schedule/schedule.h"

#include "schedule/orders.h"
#include "target/occupancy.h"

#include <algorithm>

namespace swell::schedule {

using namespace mir;

namespace {

/// Scalars that values cannot have: lane masks that linearisation adds, spares, and the scratch resource.
constexpr int32_t scalarReserve = 16;

/// The most vector registers that cost no more occupancy than `pressure` does.
int32_t vectorBudget(const Function& function, int32_t pressure) {
  unsigned waves =
      target::occupancyForVgprs(function.subtarget, std::clamp<int32_t>(pressure, 1, function.limits.vgprs));
  unsigned budget = target::vgprBudget(function.subtarget, std::clamp<unsigned>(waves, 1, function.limits.waves));
  return std::min<unsigned>(budget, function.limits.vgprs);
}

/// Tries orders until one fits in `budget`, and keeps the best. Returns its pressure.
Pressure reducePressure(const Graph& graph, Block& block, Pressure given, Pressure budget) {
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

} // namespace

void scheduleFunction(Function& function, bool reorder) {
  constexpr size_t smallestWorthOrdering = 3;
  Liveness liveness(function);
  Graph graph(function, liveness);
  std::vector<std::pair<Pressure, BlockId>> pressures;
  for (BlockId id : function.blockIds()) {
    graph.build(id, false);
    pressures.emplace_back(graph.measure(graph.givenOrder()), id);
    function.scalarPressure = std::max<unsigned>(function.scalarPressure, pressures.back().first.scalar);
  }
  if (!reorder)
    return;

  // The worst block sets the occupancy, and the others need do no better.
  std::ranges::stable_sort(pressures, {}, [](const auto& entry) { return -entry.first.vector; });
  Pressure budget{function.limits.sgprs - scalarReserve, vectorBudget(function, 0)};
  for (auto [pressure, id] : pressures) {
    if (pressure.fitsIn(budget))
      continue;
    graph.build(id, true);
    pressure = reducePressure(graph, function.blocks[id], pressure, budget);
    budget.vector = std::max(budget.vector, vectorBudget(function, pressure.vector));
  }

  // Tuples leave gaps, so a file that is filled to the brim needs copies.
  budget.vector -= budget.vector / 24;
  budget.scalar =
      std::min<int32_t>(budget.scalar, target::sgprBudget(function.subtarget, function.limits.waves) - scalarReserve);
  bool groupsModes = function.f32Denormals != Denormals::Kept;
  for (BlockId id : function.blockIds()) {
    Block& block = function.blocks[id];
    if (block.instructions.size() < smallestWorthOrdering)
      continue;
    graph.build(id, true);
    graph.apply(orderForLatency(graph, graph.givenOrder(), budget, groupsModes), block);
  }
}

} // namespace swell::schedule
