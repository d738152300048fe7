// Builds the wave's graph from the routes of partial linearisation (Moll and Hack, PLDI 2018), in one forward walk.
// Each block gets its EXEC in the cheapest way that its route allows, and lane masks and scalar phis are put into SSA
// form on the new edges, or else into cells. It assumes the block order of "mir/function.h", and that vector phis are
// gone.

#include "linearize/linearize.h"

#include "linearize/cells.h"
#include "linearize/mask_builder.h"
#include "linearize/routes.h"
#include "support/error.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>

namespace swell::linearize {

using namespace mir;

namespace {

/// How a block comes by its EXEC.
enum class Entry : uint8_t {
  Inherited,   ///< the wave arrives with it
  Unneeded,    ///< nothing in the block depends on it
  Restored,    ///< as saved in an equivalent block
  Recomputed,  ///< from its predecessor's saved EXEC and condition
  Accumulated, ///< each predecessor adds its lanes to a variable
};

/// What a block's predecessors hand to it: number 0 is its lanes, and number N + 1 the source of its Nth phi.
struct Variable {
  BlockId block;
  uint32_t number;

  auto operator<=>(const Variable&) const = default;
};

/// The variables that have been set on the way to some point, sorted. They live from the first predecessor that sets
/// them to their block, so one forward walk builds their SSA form. Cells keep them few.
using Variables = llvm::SmallVector<std::pair<Variable, Operand>, 4>;

bool setsLiveLanes(const Block& block) {
  return std::ranges::any_of(block.instructions,
                             [](const Instruction* each) { return each->is(Pseudo::SetLiveLanes); });
}

class Linearizer {
public:
  Linearizer(Function& function, const LoopForest& loops)
      : function(function), loops(loops), routes(findRoutes(function, loops)), lanes(std::move(function.blocks)),
        facts(lanes.size()), masks(function, code) {
    function.blocks = {};
    for (BlockId id : IndexRange<BlockId>{lanes.size()})
      for (auto [index, predecessor] : llvm::enumerate(lanes[id].predecessors))
        facts[predecessor].amongPredecessors[lanes[predecessor].successors[0] != id] = index;
    for (BlockId id : IndexRange<BlockId>{setsLiveLanes(lanes[BlockId(0)]) ? lanes.size() : 0}) {
      if (llvm::any_of(lanes[id].instructions, [](const Instruction* each) { return each->is(Pseudo::GetLiveLanes); }))
        lastLiveLaneReader = id;
      for (BlockId loop = setsLiveLanes(lanes[id]) ? loops.loopOf(id) : BlockId(); loop; loop = loops.parent(loop))
        facts[loop].changesLiveLanes = true;
    }
  }

  void run() {
    for (uint32_t index = lanes.size(); index-- > 0;)
      chooseEntry(BlockId(index));
    chooseCells();
    for (BlockId id : IndexRange<BlockId>{lanes.size()}) {
      enter(id);
      copyBody(id);
      if (id == BlockId(0))
        clearCells();
      leave(id);
    }
    if (!liveLaneReads.empty())
      replaceLiveLaneReads();
  }

private:
  static constexpr uint32_t noCells = UINT32_MAX;

  /// An edge of the wave whose target has not been built yet.
  struct Arrival {
    BlockId from;
    unsigned successor;
    Variables variables;
  };
  struct Facts {
    Entry entry = Entry::Inherited;
    bool mustSaveExec = false;
    bool changesLiveLanes = false;               ///< of a loop header
    std::array<unsigned, 2> amongPredecessors{}; ///< its place in the list of each successor
    Operand savedExec;
    uint32_t firstCell = noCells; ///< of its variables, which have cells either all or none
    std::vector<Arrival> arrivals;
    BlockId waveBlock; ///< of a loop header
    llvm::SmallVector<std::pair<Variable, Instruction*>, 0> loopPhis;
  };

  bool hasLaneMerge(BlockId id) const {
    return std::ranges::any_of(lanes[id].phis(), [](const Instruction* phi) { return phi->mergesLanes; });
  }

  bool ignoresExec(BlockId id) const {
    const Block& block = lanes[id];
    if (block.instructions.size() != 1 || facts[id].mustSaveExec || routes.blocks[id].skip)
      return false;
    if (block.terminator().is(Pseudo::Return))
      return block.terminator().changesLanes || block.terminator().sourceCount == 0;
    if (!block.terminator().is(Pseudo::Jump) || block.successors[0] <= id)
      return false;
    Entry next = facts[block.successors[0]].entry;
    return (next == Entry::Restored || next == Entry::Unneeded) && !hasLaneMerge(block.successors[0]);
  }

  void chooseEntry(BlockId id) {
    const Route& route = routes.blocks[id];
    if (!route.deferred)
      return;
    Entry& entry = facts[id].entry;
    BlockId predecessor = lanes[id].predecessors.front();
    if (ignoresExec(id)) {
      entry = Entry::Unneeded;
    } else if (route.equivalent) {
      entry = Entry::Restored;
      facts[route.equivalent].mustSaveExec = true;
    } else if (route.dominatedByPredecessor && lanes[predecessor].terminator().is(Pseudo::BranchOnLanes)) {
      entry = Entry::Recomputed;
      facts[predecessor].mustSaveExec = true;
    } else {
      entry = Entry::Accumulated;
    }
  }

  // Variables

  /// A shader's live lanes, which no block ever takes over.
  Variable liveLanes() const { return {BlockId(lanes.size()), 0}; }

  Operand initialValue(Variable variable) const {
    return variable.number == 0 ? masks.noLanes() : Operand::undefined(phiOf(variable).result().dwords);
  }
  const Instruction& phiOf(Variable variable) const { return *lanes[variable.block].instructions[variable.number - 1]; }

  Operand read(const Variables& set, Variable variable) const {
    auto found = std::ranges::lower_bound(set, variable, {}, &Variables::value_type::first);
    return found != set.end() && found->first == variable ? found->second : initialValue(variable);
  }

  static void write(Variables& set, Variable variable, Operand value) {
    auto found = std::ranges::lower_bound(set, variable, {}, &Variables::value_type::first);
    if (found != set.end() && found->first == variable)
      found->second = value;
    else
      set.insert(found, {variable, value});
  }

  template <typename Visit>
  void forEachVariableOf(BlockId id, Visit visit) const {
    if (facts[id].entry == Entry::Accumulated)
      visit(Variable{id, 0});
    for (uint32_t number = 1, count = lanes[id].phis().size(); number <= count; ++number)
      visit(Variable{id, number});
  }

  // Cells

  void chooseCells() {
    for (BlockId id : IndexRange<BlockId>{lanes.size()}) {
      if (!routes.blocks[id].deferred || loops.isHeader(id))
        continue;
      BlockId first = std::ranges::min(lanes[id].predecessors);
      if (BlockId loop = loops.outermostLoopLeft(first, id))
        first = loop;
      if (isBrief(first, id))
        continue;
      forEachVariableOf(id, [&](Variable variable) { waits.push_back({first, id, initialValue(variable).dwords}); });
    }
    cells = assignCells(function, waits);
    for (uint32_t index = cells.size(); index-- > 0;)
      if (cells[index].slot.isPresent())
        facts[waits[index].last].firstCell = index;
  }

  bool hasCells(BlockId id) const { return facts[id].firstCell != noCells; }

  const Cell& cellOf(Variable variable) const {
    const Facts& owner = facts[variable.block];
    return cells[owner.firstCell + variable.number - (owner.entry != Entry::Accumulated)];
  }

  void clearCells() {
    for (const Cell& cell : cells)
      if (cell.isFirstUse)
        clearCell(function, code, cell.slot);
  }

  /// What a variable holds as `from` hands over to its block.
  Operand fetch(Variable variable, BlockId from) {
    if (!hasCells(variable.block))
      return read(variables, variable);
    const bool isUnset = from == waits[facts[variable.block].firstCell].first && !loops.isHeader(from);
    return isUnset ? initialValue(variable) : loadCell(function, code, cellOf(variable).slot);
  }

  void assign(Variable variable, Operand value) {
    if (hasCells(variable.block))
      storeCell(function, code, cellOf(variable).slot, value);
    else
      write(variables, variable, value);
  }

  /// What a variable holds as its block starts.
  Operand take(Variable variable) {
    if (!hasCells(variable.block))
      return read(variables, variable);
    const Cell& cell = cellOf(variable);
    const Operand value = loadCell(function, code, cell.slot);
    if (!cell.isLastUse || loops.loopOf(variable.block))
      clearCell(function, code, cell.slot);
    return value;
  }

  // SSA form

  Instruction* addPhi(Variable variable, llvm::ArrayRef<Operand> sources) {
    Operand result = function.newValue(Bank::Scalar, initialValue(variable).dwords);
    code.push_back(function.create(Pseudo::Phi, result, sources));
    write(variables, variable, result);
    return code.back();
  }

  void mergeVariables(const std::vector<Arrival>& arrivals) {
    llvm::SmallVector<Variable, 8> all;
    for (const Arrival& arrival : arrivals)
      llvm::append_range(all, llvm::make_first_range(arrival.variables));
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    variables.clear();
    llvm::SmallVector<Operand, 4> sources;
    for (Variable variable : all) {
      sources.clear();
      for (const Arrival& arrival : arrivals)
        sources.push_back(read(arrival.variables, variable));
      if (std::ranges::all_of(sources, [&](const Operand& source) { return source.sameAs(sources.front()); }))
        write(variables, variable, sources.front());
      else
        addPhi(variable, sources);
    }
  }

  // The wave's blocks

  /// Ends the block that is being built, and returns it. The next one starts with no edges.
  BlockId finishBlock(Instruction* terminator, unsigned successors) {
    code.push_back(terminator);
    Block block{code, std::exchange(predecessors, {})};
    block.successors.resize(successors);
    code.clear();
    return function.blocks.add(std::move(block));
  }

  /// Adds an edge into the block that is being built.
  void arriveFrom(BlockId from, unsigned successor) {
    function.blocks[from].successors[successor] = BlockId(function.blocks.size());
    predecessors.push_back(from);
  }

  void connect(BlockId from, unsigned successor, BlockId to) {
    Facts& target = facts[to];
    if (!target.waveBlock) {
      target.arrivals.push_back({from, successor, variables});
      return;
    }
    function.blocks[from].successors[successor] = target.waveBlock;
    function.blocks[target.waveBlock].predecessors.push_back(from);
    for (auto [variable, phi] : target.loopPhis)
      phi->source(1) = read(variables, variable);
  }

  void enter(BlockId id) {
    Facts& here = facts[id];
    std::vector<Arrival> arrivals = std::move(here.arrivals);
    if (arrivals.size() == 1 && !loops.isHeader(id) && arrivals[0].from.index + 1 == function.blocks.size() &&
        function.blocks[arrivals[0].from].successors.size() == 1) {
      reopenLastBlock();
    } else {
      for (const Arrival& arrival : arrivals)
        arriveFrom(arrival.from, arrival.successor);
    }
    mergeVariables(arrivals);
    if (loops.isHeader(id))
      openLoop(id);

    uint32_t number = 0;
    for (const Instruction* phi : lanes[id].phis())
      code.push_back(function.create(Pseudo::Copy, phi->result(), take({id, ++number})));
    const Operand accumulated = here.entry == Entry::Accumulated ? take({id, 0}) : Operand();
    llvm::erase_if(variables, [&](const auto& entry) { return entry.first.block == id; });

    const Route& route = routes.blocks[id];
    if (route.equivalent)
      here.savedExec = facts[route.equivalent].savedExec;
    if (here.entry == Entry::Restored) {
      masks.setExec(here.savedExec);
    } else if (here.entry == Entry::Recomputed) {
      BlockId predecessor = lanes[id].predecessors.front();
      masks.setExec(facts[predecessor].savedExec, conditionOf(predecessor, id));
    } else if (here.entry == Entry::Accumulated) {
      masks.setExec(accumulated);
      here.savedExec = accumulated;
    }
    if (route.skip) {
      BlockId guard = finishBlock(function.create(Pseudo::BranchOnExec), 2);
      arriveFrom(guard, 0);
      connect(guard, 1, route.skip);
    }
  }

  void copyBody(BlockId id) {
    const Block& block = lanes[id];
    for (Instruction* instruction : llvm::ArrayRef(block.instructions).drop_front(block.phis().size()).drop_back()) {
      if (instruction->is(Pseudo::GetLiveLanes)) {
        liveLaneReads[instruction->result().payload] = read(variables, liveLanes());
      } else if (instruction->is(Pseudo::SetLiveLanes)) {
        if (id <= lastLiveLaneReader || loops.loopOf(id))
          write(variables, liveLanes(), instruction->source(0).isValue() ? instruction->source(0) : masks.saveExec());
      } else {
        code.push_back(instruction);
        if (instruction->changesLanes)
          facts[id].savedExec = {};
      }
    }
    if (id >= lastLiveLaneReader && !loops.loopOf(id))
      llvm::erase_if(variables, [&](const auto& entry) { return entry.first == liveLanes(); });
  }

  void replaceLiveLaneReads() {
    for (Block& block : function.blocks)
      for (Instruction* instruction : block.instructions)
        for (Operand& source : instruction->sources())
          if (source.isValue() && liveLaneReads.contains(source.payload))
            source.payload = liveLaneReads[source.payload].payload;
  }

  void reopenLastBlock() {
    Block& last = function.blocks[BlockId(function.blocks.size() - 1)];
    code = std::move(last.instructions);
    code.pop_back();
    predecessors = std::move(last.predecessors);
    function.blocks.resize(function.blocks.size() - 1);
  }

  /// Gives a phi to each variable that the loop may set and then go round again.
  void openLoop(BlockId header) {
    Facts& here = facts[header];
    here.waveBlock = BlockId(function.blocks.size());
    auto carry = [&](Variable variable) {
      here.loopPhis.emplace_back(variable, addPhi(variable, {read(variables, variable), initialValue(variable)}));
    };
    forEachVariableOf(header, carry);
    if (here.changesLiveLanes)
      carry(liveLanes());
    for (BlockId exit : routes.exits[header.index])
      if (!hasCells(exit))
        forEachVariableOf(exit, carry);
    if (!lanes[header].divergentLoop)
      here.savedExec = facts[loops.preheader(header)].savedExec;
  }

  MaskBuilder::Condition conditionOf(BlockId from, BlockId to) const {
    const Instruction& terminator = lanes[from].terminator();
    if (!terminator.is(Pseudo::BranchOnLanes))
      return {masks.allLanes()};
    return {terminator.source(0), lanes[from].successors[0] != to};
  }

  /// Sets the variables of `to` for the lanes that go there from `from`.
  void handOver(BlockId from, BlockId to) {
    unsigned index = facts[from].amongPredecessors[lanes[from].successors[0] != to];
    forEachVariableOf(to, [&](Variable variable) {
      if (variable.number == 0)
        return assign(variable, masks.include(fetch(variable, from), conditionOf(from, to)));
      const Instruction& phi = phiOf(variable);
      if (!phi.source(index).isUndefined())
        assign(variable, phi.mergesLanes ? masks.blend(fetch(variable, from), phi.source(index)) : phi.source(index));
    });
  }

  void leave(BlockId id) {
    const Block& block = lanes[id];
    const Route& route = routes.blocks[id];
    Facts& here = facts[id];
    bool mustSave = here.mustSaveExec && !here.savedExec.isPresent();
    if (block.terminator().is(Pseudo::BranchOnScc)) {
      if (mustSave)
        here.savedExec = masks.saveExec();
      return leaveByUniformBranch(id);
    }

    for (BlockId successor : block.successors)
      handOver(id, successor);
    BlockId first = block.successors.empty() ? BlockId() : std::ranges::min(block.successors);
    bool narrows = block.terminator().is(Pseudo::BranchOnLanes) && facts[first].entry == Entry::Inherited;
    if (mustSave)
      here.savedExec = narrows ? masks.saveAndNarrowExec(conditionOf(id, first)) : masks.saveExec();
    else if (narrows)
      masks.setExec(function.exec(), conditionOf(id, first));

    if (route.testsExec) {
      BlockId latch = finishBlock(function.create(Pseudo::BranchOnExec), 2);
      connect(latch, 0, first);
      llvm::erase_if(variables, [&](const auto& entry) { return entry.first.block == first; });
      connect(latch, 1, route.next[0]);
    } else if (route.next[0]) {
      if (block.terminator().is(Pseudo::TailCall))
        fail("llvm.amdgcn.cs.chain must be in uniform control flow");
      connect(finishBlock(function.create(Pseudo::Jump), 1), 0, route.next[0]);
    } else {
      finishBlock(&block.terminator(), 0);
    }
  }

  // Mask arithmetic changes SCC, so it goes on the edges. The edge to the nearer block comes last, to fall through.
  void leaveByUniformBranch(BlockId id) {
    const Block& block = lanes[id];
    const Route& route = routes.blocks[id];
    BlockId branch = finishBlock(&block.terminator(), 2);
    Variables atBranch = variables;
    unsigned nearer = route.next[0] <= id || (route.next[1] > id && route.next[1] < route.next[0]);
    for (unsigned successor : {1 - nearer, nearer}) {
      variables = atBranch;
      handOver(id, block.successors[successor]);
      if (code.empty() && (successor != nearer || route.next[0] != route.next[1])) {
        connect(branch, successor, route.next[successor]);
        continue;
      }
      arriveFrom(branch, successor);
      connect(finishBlock(function.create(Pseudo::Jump), 1), 0, route.next[successor]);
    }
  }

  Function& function;
  const LoopForest& loops;
  Routes routes;
  IndexMap<BlockId, Block> lanes;
  IndexMap<BlockId, Facts> facts;
  std::vector<Wait> waits; ///< those of variables that are not brief
  std::vector<Cell> cells; ///< for each of them

  std::vector<Instruction*> code; ///< of the wave's block that is being built
  llvm::SmallVector<BlockId, 2> predecessors;
  Variables variables;
  MaskBuilder masks;
  BlockId lastLiveLaneReader = BlockId(0);
  llvm::DenseMap<uint32_t, Operand> liveLaneReads; ///< the mask that each result of `GetLiveLanes` stands for
};

} // namespace

void moveReturnToEnd(Function& function) {
  for (uint32_t index = 0; index + 1 < function.blocks.size(); ++index) {
    Instruction*& terminator = function.blocks[BlockId(index)].instructions.back();
    if (terminator->is(Pseudo::Return) ||
        (terminator->is(Pseudo::TailCall) && function.kind == FunctionKind::Callable)) {
      Block last{{std::exchange(terminator, function.create(Pseudo::Jump))}};
      return function.addEdge(BlockId(index), function.blocks.add(std::move(last)));
    }
  }
}

void linearize(Function& function, Analyses& analyses) {
  if (function.blocks.size() > 1 || setsLiveLanes(function.blocks[BlockId(0)]))
    Linearizer(function, analyses.loops()).run();
}

} // namespace swell::linearize
