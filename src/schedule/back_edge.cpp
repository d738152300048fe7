// What crosses the back edge of a block that is a whole loop. A phi's next value should take the phi's registers, or
// the round ends with a copy and a wait for it. And what the next round needs late may start late in this one.

#include "schedule/budgets.h"
#include "schedule/orders.h"

namespace swell::schedule {

using namespace mir;

namespace {

uint32_t dwordBits(unsigned first, unsigned count) {
  return llvm::maskTrailingOnes<uint32_t>(count) << first;
}

} // namespace

void Graph::findReuses(const Block& block) {
  struct Piece {
    NodeId node;
    uint32_t dwords;
  };
  llvm::SmallDenseMap<uint32_t, llvm::SmallVector<Piece, 2>, 16> writers;
  const unsigned backEdge = block.indexOfPredecessor(current);
  for (const Instruction* phi : block.phis()) {
    auto addWriter = [&](const Operand& next, unsigned first) {
      NodeId node = next.isValue() ? stateOf(next.value()).definition : LiveRange::outside;
      if (node != LiveRange::outside)
        writers[phi->result().payload].push_back({node, dwordBits(first, next.dwords)});
      return node;
    };
    const Operand& next = phi->source(backEdge);
    const NodeId last = addWriter(next, 0);
    const Instruction* join = last != LiveRange::outside ? block.instructions[nodes[last].first] : nullptr;
    if (!join || !join->is(Pseudo::Join) || join->result().dwords != next.dwords)
      continue;
    for (unsigned first = 0; const Operand& part : join->sources())
      addWriter(part, std::exchange(first, first + part.dwords));
  }
  for (NodeId reader = 0; reader < size(); ++reader) {
    for (uint32_t place = nodes[reader].first; place < nodes[reader].end; ++place) {
      for (const Operand& source : block.instructions[place]->sources()) {
        auto found = source.isValue() ? writers.find(source.payload) : writers.end();
        if (found == writers.end())
          continue;
        for (Piece writer : found->second)
          if (writer.dwords & dwordBits(source.offset, source.dwords))
            reuses.push_back({writer.node, reader});
      }
    }
  }
  std::ranges::sort(reuses);
  for (auto [writer, reader] : llvm::reverse(reuses))
    nodes[writer].awaitedBy = reader;
}

void Graph::findLaterWaits(const Block& block, OrderingRules& rules) {
  llvm::SmallVector<Dependence, 32> covered;
  for (unsigned round = 1; round <= budgets::roundsOfWaits; ++round) {
    for (NodeId id = 0; id < size(); ++id) {
      covered.clear();
      rules.addToCounters(LiveRange::outside, *block.instructions[nodes[id].first], covered);
      for (const Dependence& earlier : covered) {
        if (earlier.node == LiveRange::outside)
          continue;
        Node& node = nodes[earlier.node];
        node.awaitedBy = std::min(node.awaitedBy, round == 1 ? id : size() - 1);
      }
    }
  }
}

void sinkCarriedLoads(const Graph& graph, Block& block) {
  // Twice a node's number is its own place; one more is right after it.
  std::vector<uint32_t> places(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id)
    places[id] = 2 * id;
  for (auto [writer, reader] : graph.reusedRegisters())
    if (graph.node(writer).isLoad || graph.node(writer).timing.unit == target::Unit::None)
      places[writer] = std::max(places[writer], 2 * reader + (reader > writer));
  for (NodeId id = graph.size(); id-- > 0;) {
    auto isPassed = [&](const Dependence& later) { return places[later.node] < places[id]; };
    if (std::ranges::any_of(graph.successors(id), isPassed))
      places[id] = 2 * id;
  }
  Order order = graph.givenOrder();
  std::ranges::stable_sort(order, {}, [&](NodeId id) { return places[id]; });
  graph.apply(order, block);
}

} // namespace swell::schedule
