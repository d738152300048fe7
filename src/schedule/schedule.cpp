// Schedules in two phases, as Mesa's ACO and LLVM's GCN scheduler do: first for few registers, which settles the
// occupancy, and then for time, within the registers that this occupancy leaves. It works on the lane's graph, in SSA.

#include "schedule/schedule.h"

#include "schedule/accumulators.h"
#include "schedule/budgets.h"
#include "schedule/motion.h"
#include "schedule/orders.h"
#include "target/model/occupancy.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <optional>
#include <ranges>

namespace swell::schedule {

using namespace mir;

namespace {

constexpr int32_t addressableVgprs = target::maxVgprs;

class Scheduler {
public:
  /// `accumulators` is the share of the vector file that accumulation registers take.
  Scheduler(Function& function, Analyses& analyses, int32_t accumulators)
      : function(function), accumulators(accumulators), analyses(analyses), graph(function, analyses.liveness()),
        budget{function.limits.sgprs - budgets::reservedScalars, vectorBudget(0), addressableVgprs} {
    for (BlockId id : function.blockIds()) {
      arrangeGroups(function, graph, id);
      if (carriesLoads(id)) {
        graph.build(id, true);
        sinkCarriedLoads(graph, function.blocks[id]);
      }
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
    return sinkPastCrowdedBlocks(function, analyses, crowded);
  }

  /// The worst block sets the occupancy, and the others need do no better.
  void reducePressure() {
    std::ranges::stable_sort(pressures, {}, [](const auto& entry) { return -entry.first.vector; });
    for (auto& [pressure, id] : pressures) {
      if (pressure.fitsIn(budget) || function.blocks[id].instructions.size() < budgets::smallestBlock) {
        budget.vector = std::max(budget.vector, vectorBudget(pressure.vector));
        continue;
      }
      graph.build(id, true);
      pressure = tryOrders(function.blocks[id], pressure);
      const bool feedsMatrixUnit = analyses.loops().loopOf(id) && hasMatrixInstructions();
      budget.vector = std::max(budget.vector,
                               vectorBudget(pressure.vector + (feedsMatrixUnit ? budgets::vgprsToFeedMatrixUnit : 0)));
    }
  }

  /// Where the file has room beyond the addressable VGPRs, frees some of those.
  unsigned useAccumulators() {
    int32_t beyond = function.limits.vgprs - addressableVgprs;
    if (beyond <= 0 || worstPressure() <= addressableVgprs - addressableVgprs / 32)
      return 0;
    return moveToAccumulators(function, analyses, addressableVgprs - budgets::vgprsForLatency, beyond);
  }

  void hideLatency(Effort effort) {
    Pressure room{int32_t(target::sgprBudget(function.subtarget, function.limits.waves)) - budgets::reservedScalars,
                  budget.vector - budget.vector / budgets::fragmentationShare};
    room.scalar = std::min(room.scalar, budget.scalar);
    room.accumulator =
        accumulators ? std::max(accumulators, (function.limits.vgprs - budget.vector) * 7 / 8) : room.vector;
    IndexMap<BlockId, Pressure> spare(function.blocks.size());
    for (auto [pressure, id] : pressures)
      spare[id] = room - pressure;
    // The graph does not know that these values now live through their loops, so their registers come off the budget.
    const IndexMap<BlockId, Pressure> hoisted = hoistIntoSpareRegisters(function, analyses.loops(), spare);
    for (BlockId id : function.blockIds()) {
      Block& block = function.blocks[id];
      if (block.instructions.size() < budgets::smallestBlock)
        continue;
      graph.build(id, true);
      graph.apply(bestOrder(room - hoisted[id], effort == Effort::Search && analyses.loops().loopOf(id)), block);
    }
    if (std::ranges::any_of(hoisted, [](Pressure taken) { return taken != Pressure(); }))
      analyses.keepOnly(Preserved::ControlFlow);
  }

private:
  /// Whether the block is a whole loop in which a phi's next value is loaded, or joined.
  bool carriesLoads(BlockId id) const {
    const Block& block = function[id];
    if (!llvm::is_contained(block.successors, id))
      return false;
    llvm::SmallDenseSet<uint32_t, 16> carried;
    for (const Instruction* phi : block.phis())
      if (const Operand& next = phi->source(block.indexOfPredecessor(id)); next.isValue())
        carried.insert(next.payload);
    return std::ranges::any_of(block.instructions, [&](const Instruction* each) {
      const bool fetches = each->isReal() ? target::info(each->opcode).has(target::Flag::Load) : each->is(Pseudo::Join);
      return fetches && each->resultCount && each->result().isValue() && carried.contains(each->result().payload);
    });
  }

  /// A loop with matrix instructions is worth several tries, of which the model picks the fastest.
  Order bestOrder(Pressure room, bool searches) const {
    int32_t slot = graph.model.pipeline.slot;
    LatencyGoal goal{room,
                     vectorBudget(addressableVgprs),
                     1,
                     budgets::lookAheadSlots * slot,
                     budgets::longStallSlots * slot,
                     function.f32Denormals != Denormals::Kept};
    Order given = graph.givenOrder();
    if (!hasMatrixInstructions())
      return orderForLatency(graph, given, goal).order;
    goal.waves = std::min<unsigned>(function.limits.groupWaves, budgets::wavesInStep);
    goal.lookAhead = budgets::matrixLookAheads[0];
    TimedOrder best = orderForLatency(graph, given, goal);
    const Pressure pressure = graph.measure(given);
    if (!searches || pressure.vector > goal.vgprLimit)
      return best.order;
    auto improves = [&](const Order& base) {
      TimedOrder found = orderForLatency(graph, base, goal);
      const bool isFaster = found.cycles < best.cycles;
      if (isFaster)
        best = std::move(found);
      return isFaster;
    };
    std::vector<Order> bases{std::move(given)};
    size_t bestBase = 0;
    for (const Order& base :
         {orderForPressure(graph, Sweep::AsGiven), orderForPressure(graph, Sweep::ByDepth), orderMatrixFirst(graph)}) {
      if (!graph.measure(base).fitsIn(room.max(pressure)))
        continue;
      bases.push_back(base);
      bestBase = improves(base) ? bases.size() - 1 : bestBase;
    }
    for (int32_t lookAhead : llvm::drop_begin(budgets::matrixLookAheads)) {
      goal.lookAhead = lookAhead;
      for (auto [index, base] : llvm::enumerate(bases))
        if (index == bestBase || graph.size() <= budgets::fullySearchedNodes)
          improves(base);
    }
    return best.order;
  }

  bool hasMatrixInstructions() const {
    return std::ranges::any_of(std::views::iota(0u, graph.size()),
                               [&](NodeId id) { return graph.node(id).timing.unit == target::Unit::Matrix; });
  }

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
    for (Sweep sweep : {Sweep::AsGiven, Sweep::ByDepth, Sweep::ByMatrixDepth, Sweep::OnDemand}) {
      if (sweep == Sweep::ByMatrixDepth && !hasMatrixInstructions())
        continue;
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
  Analyses& analyses;
  Graph graph;
  Pressure budget;
  std::vector<std::pair<Pressure, BlockId>> pressures;
};

} // namespace

void scheduleFunction(Function& function, Analyses& analyses, Effort effort) {
  std::optional<Scheduler> scheduler(std::in_place, function, analyses, 0);
  if (effort == Effort::Measure)
    return;
  if (scheduler->sink()) {
    analyses.keepOnly(Preserved::ControlFlow);
    scheduler.emplace(function, analyses, 0);
  }
  scheduler->reducePressure();
  if (unsigned accumulators = scheduler->useAccumulators()) {
    analyses.keepOnly(Preserved::ControlFlow);
    scheduler.emplace(function, analyses, accumulators);
    scheduler->reducePressure();
  }
  scheduler->hideLatency(effort);
}

} // namespace swell::schedule
