// Decides where the wave goes from each block, by partial linearisation (Moll and Hack, PLDI 2018): always to the first
// block for which a lane may be waiting. It also decides which blocks are skipped when no lane is active. It changes
// nothing, and relies on loops and dominator subtrees being contiguous.

#include "linearize/routes.h"

#include "mir/effects.h"
#include "support/error.h"
#include "support/shared_sets.h"
#include "target/model/timing.h"

#include <algorithm>

namespace swell::linearize {

using namespace mir;

namespace {

/// Whether the block sets a uniform phi further on. With no lane, it would overwrite what another predecessor has set.
bool setsUniformPhi(const Function& function, BlockId id) {
  return std::ranges::any_of(function.blocks[id].successors, [&](BlockId successor) {
    return successor > id && !std::ranges::all_of(function.blocks[successor].phis(),
                                                  [](const Instruction* phi) { return phi->mergesLanes; });
  });
}

/// What the block costs when it runs for no lane; more than `skipCost` if it must not.
uint64_t costOf(const Block& block, uint64_t skipCost) {
  uint64_t cost = 0;
  for (const Instruction* instruction : block.instructions) {
    if (needsActiveLane(*instruction) || instruction->is(Pseudo::Transfer))
      return skipCost + 1;
    if (instruction->isReal()) {
      const target::OpcodeInfo& info = target::info(instruction->opcode);
      cost += info.readsMemory() || info.writesMemory() ? skipCost + 1 : 1;
    }
    cost += instruction->is(Pseudo::Copy) || instruction->is(Pseudo::ParallelCopy);
  }
  return cost;
}

/// The blocks for which lanes may be waiting, at some point of the wave's way.
struct Waiting {
  SharedSets::Set blocks = SharedSets::empty;
  /// Some lane is either active or waiting for a block up to this one.
  BlockId laneBound = BlockId(0);
};

class Router {
public:
  Router(const Function& function, const LoopForest& loops)
      : function(function), loops(loops), sets(function.blocks.size()), waiting(function.blocks.size()),
        subtreeEnds(function.blocks.size()), knownActive(function.blocks.size()) {
    routes.blocks.resize(function.blocks.size());
  }

  Routes run() {
    findExits();
    findEquivalents();
    costBefore.push_back(0);
    for (BlockId id : function.blockIds()) {
      bool needsLane = loops.isHeader(id) || setsUniformPhi(function, id);
      costBefore.push_back(costBefore.back() + (needsLane ? skipCost + 1 : costOf(function.blocks[id], skipCost)));
    }
    for (BlockId id : function.blockIds())
      route(id);
    const std::vector<uint32_t> holders = sets.lastHolders(passedOver);
    for (BlockId id : function.blockIds())
      routes.blocks[id].deferred |= holders[id.index] < passedOver.size();
    return std::move(routes);
  }

private:
  void findExits() {
    std::vector<Buckets<BlockId>::Entry> exits;
    IndexMap<BlockId, BlockId> lastExit(function.blocks.size());
    for (BlockId id : function.blockIds())
      for (BlockId predecessor : function.blocks[id].predecessors)
        for (BlockId loop = loops.loopOf(predecessor); loop && !loops.contains(loop, id); loop = loops.parent(loop)) {
          if (std::exchange(lastExit[loop], id) == id)
            break;
          if (function.blocks[loop].divergentLoop)
            exits.push_back({loop.index, id});
        }
    routes.exits = {function.blocks.size(), exits};
  }

  // The block order makes both questions a matter of intervals. `open` holds the blocks that dominate everything from
  // themselves up to here, and `escapes` the edges that pass over this point.
  void findEquivalents() {
    std::vector<BlockId> open;
    std::vector<std::pair<BlockId, BlockId>> escapes;
    for (BlockId id : function.blockIds()) {
      const Block& block = function.blocks[id];
      BlockId earliest = block.predecessors.empty() ? id : std::ranges::min(block.predecessors);
      auto isInsideEndedLoop = [&](BlockId other) {
        return loops.loopOf(other) && !loops.contains(loops.loopOf(other), id);
      };
      for (; !open.empty() && (open.back() > earliest || isInsideEndedLoop(open.back())); open.pop_back())
        subtreeEnds[open.back()] = id.index;
      while (!escapes.empty() && escapes.back().second <= id)
        escapes.pop_back();

      if (!open.empty() && !loops.isHeader(id)) {
        Route& route = routes.blocks[id];
        if (escapes.empty() || escapes.back().first < open.back())
          route.equivalent = open.back();
        route.dominatedByPredecessor = block.predecessors.size() == 1 && open.back() == earliest;
      }
      open.push_back(id);
      if (!block.successors.empty())
        escapes.emplace_back(id, std::ranges::max(block.successors));
    }
    for (BlockId id : open)
      subtreeEnds[id] = function.blocks.size();
  }

  /// None if no block is waiting.
  BlockId firstOf(const Waiting& state) const {
    return state.blocks == SharedSets::empty ? BlockId() : BlockId(sets.first(state.blocks));
  }

  void add(Waiting& state, BlockId block) { state.blocks = sets.with(state.blocks, {&block.index, 1}); }

  void defer(Waiting& state, BlockId block) {
    add(state, block);
    state.laneBound = std::max(state.laneBound, block);
  }

  /// Sends the wave to the first block that is waiting, and returns that block.
  BlockId proceed(const Waiting& state) {
    BlockId next = firstOf(state);
    if (!next)
      return {};
    passedOver.push_back(sets.above(state.blocks, next.index));
    Waiting& merged = waiting[next];
    merged = {sets.unite(merged.blocks, passedOver.back()), std::max(merged.laneBound, state.laneBound)};
    return next;
  }

  BlockId follow(Waiting state, BlockId successor) {
    defer(state, successor);
    return proceed(state);
  }

  void checkExit(BlockId from, BlockId to, const Waiting& state, bool divergent) const {
    for (BlockId loop = loops.loopOf(from); loop && !loops.contains(loop, to); loop = loops.parent(loop)) {
      bool othersInside = divergent || loops.contains(loop, firstOf(state));
      if (othersInside && !function.blocks[loop].divergentLoop)
        internalError("lanes leave the loop at block ", loop.index, " apart, but it is not marked as divergent");
    }
  }

  bool isSurelyTaken(BlockId id) const {
    if (function.blocks[id].predecessors.size() != 1)
      return false;
    const BlockId from = function.blocks[id].predecessors[0];
    const Instruction& branch = function.blocks[from].terminator();
    return branch.is(Pseudo::BranchOnLanes) && branch.auxiliary && function.blocks[from].successors[0] == id &&
           knownActive[from];
  }

  void route(BlockId id) {
    const Block& block = function.blocks[id];
    Route& route = routes.blocks[id];
    Waiting state = waiting[id];
    bool divergent = block.terminator().is(Pseudo::BranchOnLanes);
    bool isLatch = std::ranges::any_of(block.successors, [&](BlockId successor) { return successor <= id; });

    // A uniform condition means nothing without a lane, so it must not decide whether a loop goes on.
    bool needsLane = isLatch && block.terminator().is(Pseudo::BranchOnScc);
    bool mayBeEmpty = firstOf(state) <= state.laneBound;
    bool active =
        !mayBeEmpty || (route.equivalent && knownActive[route.equivalent]) || loops.isHeader(id) || isSurelyTaken(id);
    if (!active && (needsLane || costBefore[subtreeEnds[id]] - costBefore[id.index] > skipCost)) {
      route.skip = proceed(state);
      active = true;
    }
    knownActive[id] = active;
    if (active)
      state.laneBound = BlockId(0);
    for (BlockId exit : routes.exits[id.index]) {
      add(state, exit);
      routes.blocks[exit].deferred = true;
    }
    for (BlockId successor : block.successors)
      checkExit(id, successor, state, divergent);

    route.testsExec = isLatch && (divergent || !active);
    if (divergent || route.testsExec || block.successors.empty()) {
      for (BlockId successor : block.successors)
        if (successor > id)
          defer(state, successor);
      route.next[0] = proceed(state);
      return;
    }
    for (unsigned index = 0; index < block.successors.size(); ++index)
      route.next[index] =
          block.successors[index] <= id ? block.successors[index] : follow(state, block.successors[index]);
  }

  const Function& function;
  const LoopForest& loops;
  uint64_t skipCost = target::MachineModel(function.subtarget).pipeline.skipSlots;
  Routes routes;
  SharedSets sets;
  IndexMap<BlockId, Waiting> waiting;
  std::vector<SharedSets::Set> passedOver; ///< blocks that were left waiting as the wave went on
  IndexMap<BlockId, uint32_t> subtreeEnds;
  IndexMap<BlockId, bool> knownActive;
  std::vector<uint64_t> costBefore;
};

} // namespace

Routes findRoutes(const Function& function, const LoopForest& loops) {
  return Router(function, loops).run();
}

} // namespace swell::linearize
