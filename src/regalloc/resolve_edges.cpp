// Leaves SSA form: each edge gets the parallel copy, stores and reloads that take values from where its source left
// them to where its target expects them, as in the resolution of Traub, Holloway and Smith (PLDI 1998). Every block has
// been assigned.

#include "regalloc/resolve_edges.h"

#include "regalloc/budgets.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

namespace {

class EdgeResolver {
public:
  EdgeResolver(Function& function, Bank bank, const Borders& borders, const Liveness& liveness, const LoopForest& loops,
               const Lifetimes& lifetimes, SpillSlots& slots)
      : function(function), bank(bank), borders(borders), liveness(liveness), loops(loops), slots(slots),
        transfers(function, bank, lifetimes, slots), hoistedFrom(function.blocks.size()),
        writtenFor(function.values.size()) {}

  std::vector<EdgeCode> run() {
    std::vector<EdgeCode> edges;
    for (BlockId id : function.blockIds()) {
      for (const Instruction* phi : function.blocks[id].phis())
        if (isOurPhi(*phi) && phi->result().isSlot())
          writtenFor[slots.ownerOf(phi->result().value())] = id;
      const auto& predecessors = function.blocks[id].predecessors;
      for (unsigned index = 0; predecessors.size() > 1 && index < predecessors.size(); ++index) {
        EdgeCode edge{predecessors[index], id, index};
        gather(edge);
        if (!edge.instructions.empty())
          edges.push_back(std::move(edge));
      }
    }
    std::vector<Value> stored = slots.storedAtDefinition();
    std::ranges::stable_sort(stored, {},
                             [&](Value value) { return borders.atExit(liveness.definingBlock(value), value); });
    for (Value value : stored) {
      BlockId block = liveness.definingBlock(value);
      Operand whole = function.whole(value);
      insertAtEnd(function.blocks[block], function.create(Pseudo::Transfer, inSlot(whole, bank),
                                                          transfers.physical(whole, borders.atExit(block, value))));
    }
    std::erase_if(edges, [&](const EdgeCode& edge) {
      Block& from = function.blocks[edge.from];
      bool fits = from.successors.size() == 1 || tryHoist(edge);
      if (fits)
        insertAtEnd(from, edge.instructions);
      return fits;
    });
    return edges;
  }

private:
  bool isOurPhi(const Instruction& phi) const {
    return !phi.result().isValue() && function.bankOf(phi.result()) == bank;
  }

  /// Where the edge reads `source`. If the edge itself overwrites that slot, it reads a copy.
  Operand locate(EdgeCode& edge, const Operand& source) {
    Operand found = transfers.locate(source, source.isValue() ? borders.atExit(edge.from, source.value()) : noRegister);
    if (!found.isSlot() || !slots.hasSlot(source.value()) || writtenFor[slots.ownerOf(source.value())] != edge.to)
      return found;
    Operand copy = inSlot(Operand::of(slots.temporary(source.dwords), source.dwords), bank);
    edge.instructions.push_back(function.create(Pseudo::Transfer, copy, found));
    return copy;
  }

  /// Whether a phi in memory finds its source already in its slot.
  bool isInPlace(const EdgeCode& edge, const Operand& result, const Operand& source) const {
    return result.isSlot() && source.isValue() && slots.ownerOf(source.value()) == slots.ownerOf(result.value()) &&
           (borders.atExit(edge.from, source.value()) == noRegister || slots.isAlwaysStored(source.value()));
  }

  void gather(EdgeCode& edge) {
    const std::vector<Placement>& entry = borders.entries[edge.to];
    const std::vector<Placement>& exit = borders.exits[edge.from];
    RegisterMask idle = borders.usable;
    auto wanted = entry.begin();
    auto held = exit.begin();
    while (wanted != entry.end() || held != exit.end()) {
      Value value =
          std::min(wanted != entry.end() ? wanted->value : Value(), held != exit.end() ? held->value : Value());
      Register origin = held != exit.end() && held->value == value ? (held++)->first : noRegister;
      Register destination = wanted != entry.end() && wanted->value == value ? (wanted++)->first : noRegister;
      Operand whole = function.whole(value);
      if (origin != noRegister && destination != noRegister)
        idle.remove(origin, whole.dwords);
      if (origin == destination)
        continue;
      if (destination != noRegister)
        transfers.add(transfers.physical(whole, destination), transfers.locate(whole, origin));
      else if (liveness.isLiveIn(value, edge.to) && slots.evictOnEdge(value, edge.from))
        transfers.add(inSlot(whole, bank), transfers.physical(whole, origin));
    }
    for (const Instruction* phi : function.blocks[edge.to].phis()) {
      const Operand& result = phi->result();
      const Operand& source = phi->source(edge.predecessorIndex);
      if (!isOurPhi(*phi) || result.last || isInPlace(edge, result, source))
        continue;
      Operand found = locate(edge, source);
      if (result.isRegister() && found.isRegister() && function.bankOf(found) == bank)
        idle.remove(found.code - firstCodeOf(bank), found.dwords);
      transfers.add(result, found);
    }
    transfers.flush(edge.instructions, idle);
  }

  /// The registers that the block's branch, or its edge to `successor`, still reads.
  RegisterMask neededOnEdge(BlockId from, BlockId successor) const {
    RegisterMask needed;
    const Block& block = function.blocks[successor];
    // A search among very many predecessors would be quadratic; all that is live out will do instead.
    bool isSearched = block.predecessors.size() <= budgets::predecessorsTried;
    for (auto [value, first] : borders.exits[from])
      if (!isSearched || liveness.isLiveIn(value, successor))
        needed.add(first, function.values[value].dwords);
    if (isSearched) {
      unsigned index = block.indexOfPredecessor(from);
      for (const Instruction* phi : block.phis()) {
        const Operand& source = phi->source(index);
        if (Register first = source.isValue() ? borders.atExit(from, source.value()) : noRegister; first != noRegister)
          needed.add(first, function.values[source.value()].dwords);
      }
    }
    for (const Operand& source : function.blocks[from].terminator().sources())
      if (source.isRegister() && function.bankOf(source) == bank)
        needed.add(source.code - firstCodeOf(bank), source.dwords);
    return needed;
  }

  /// Whether a few moves can run before the branch, for both of its edges, which saves a block.
  bool tryHoist(const EdgeCode& edge) {
    const Instruction& copy = *edge.instructions.front();
    if (edge.instructions.size() != 1 || !copy.is(Pseudo::ParallelCopy) || hoistedFrom[edge.from])
      return false;
    const Block& from = function.blocks[edge.from];
    bool divergent = from.terminator().is(Pseudo::BranchOnLanes);
    bool leavesLoop = bool(loops.outermostLoopLeft(edge.from, edge.to));
    unsigned affordable = divergent ? budgets::copiesBeforeDivergentBranch : budgets::copiesBeforeUniformBranch;
    if (leavesLoop)
      affordable = divergent ? budgets::copiesBeforeDivergentExit : 0;
    if (edge.to <= edge.from)
      affordable = RegisterMask::capacity;
    RegisterMask needed = neededOnEdge(edge.from, from.successors[from.successors[0] == edge.to]);
    unsigned dwords = 0;
    for (const Operand& result : copy.results()) {
      dwords += result.dwords;
      if (dwords > affordable || needed.hasAny(result.code - firstCodeOf(bank), result.dwords))
        return false;
    }
    hoistedFrom[edge.from] = true;
    return true;
  }

  Function& function;
  Bank bank;
  const Borders& borders;
  const Liveness& liveness;
  const LoopForest& loops;
  SpillSlots& slots;
  Transfers transfers;
  IndexMap<BlockId, bool> hoistedFrom;
  IndexMap<Value, BlockId> writtenFor; ///< by a slot's owner: the latest block with a phi in that slot
};

} // namespace

std::vector<EdgeCode> resolveEdges(Function& function, Bank bank, const Borders& borders, const Liveness& liveness,
                                   const LoopForest& loops, const Lifetimes& lifetimes, SpillSlots& slots) {
  return EdgeResolver(function, bank, borders, liveness, loops, lifetimes, slots).run();
}

} // namespace swell::regalloc
