#include "schedule/graph.h"

#include "mir/effects.h"
#include "schedule/ordering.h"

#include <numeric>

namespace swell::schedule {

using namespace mir;

Graph::Graph(const Function& function, const Liveness& liveness)
    : function(function), liveness(liveness), values(function.values.size()), exported(function.values.size()) {
  for (BlockId id : function.blockIds())
    for (const Instruction* instruction : function.blocks[id].instructions)
      for (const Operand& source : instruction->sources())
        if (source.isValue() && (instruction->is(Pseudo::Phi) || liveness.definingBlock(source.value()) != id))
          exported[source.value()] |= uint32_t(((uint64_t(1) << source.dwords) - 1) << source.offset);
  exitPressures = liveness.weighOuts([&](Value value) { return weighExported(value); });
}

Pressure Graph::weigh(Value value, unsigned dwords) const {
  Bank bank = function.values[value].bank;
  auto in = [&](Bank counted) { return bank == counted ? int32_t(dwords) : 0; };
  return {in(Bank::Scalar), in(Bank::Vector), in(Bank::Accumulator)};
}

Graph::ValueState& Graph::stateOf(Value value) {
  if (values[value].build != builds)
    values[value] = {.build = builds, .liveOut = liveness.isLiveOut(value, current)};
  return values[value];
}

void Graph::formNodes(const Block& block) {
  nodes.clear();
  size_t sccWriter = 0;
  for (uint32_t place = block.phis().size(); place < block.instructions.size(); ++place) {
    const Instruction& instruction = *block.instructions[place];
    Effects effects = effectsOf(instruction);
    if (effects.readsScc)
      nodes.resize(sccWriter + 1);
    else
      nodes.push_back({.first = place});
    nodes.back().end = place + 1;
    if (effects.writesScc)
      sccWriter = nodes.size() - 1;
    for (const Operand& source : instruction.sources())
      if (source.isValue() && source.dwords != function.values[source.value()].dwords)
        stateOf(source.value()).inParts = true;
  }
  nodes.emplace_back();
}

void Graph::addUses(NodeId id, const Operand& source) {
  ValueState& state = stateOf(source.value());
  unsigned dwords = function.values[source.value()].dwords;
  bool inParts = state.inParts && !state.liveOut;
  if (state.firstUnit == UINT32_MAX) {
    state.firstUnit = allUnits.size();
    Pressure weight = state.liveOut ? weighExported(source.value()) : weigh(source.value(), inParts ? 1 : dwords);
    for (unsigned count = inParts ? dwords : 1; count > 0; --count) {
      allUnits.push_back({weight, state.definition, state.liveOut, state.liveOut});
      lastReaders.push_back(Unit::outside);
    }
  }
  uint32_t first = state.firstUnit + (inParts ? source.offset : 0);
  for (uint32_t unit = first; unit < first + (inParts ? source.dwords : 1); ++unit) {
    if (std::exchange(lastReaders[unit], id) == id)
      continue;
    unitUses.push_back(unit);
    ++allUnits[unit].readers;
  }
}

void Graph::addOperands(NodeId id, const Instruction& instruction) {
  Node& node = nodes[id];
  for (const Operand& source : instruction.sources())
    if (source.isValue() && stateOf(source.value()).definition != id)
      addUses(id, source);
  for (const Operand& result : instruction.results()) {
    if (!result.isValue())
      continue;
    ValueState& state = stateOf(result.value());
    state.definition = id;
    Pressure weight = weigh(result.value(), result.dwords);
    node.transient += weight;
    if (result.earlyClobber && !result.isTied())
      node.early += weight;
    if (state.liveOut) {
      node.defined += weighExported(result.value());
      entryPressure -= weighExported(result.value());
    }
  }
}

void Graph::weighNodes() {
  for (uint32_t index = 0; index < allUnits.size(); ++index) {
    const Unit& unit = allUnits[index];
    if (unit.readers && !unit.liveOut)
      (unit.definition == Unit::outside ? entryPressure : nodes[unit.definition].defined) += unit.weight;
  }
  for (Node& node : nodes)
    node.transient -= node.defined;
}

void Graph::addDependences(const Block& block) {
  dependences.clear();
  OrderingRules rules;
  std::vector<Buckets<Dependence>::Entry> reversed;
  reversed.reserve(unitUses.size() + nodes.size());
  lastReaders.assign(nodes.size(), Unit::outside);
  llvm::SmallVector<NodeId, 32> earlier;
  for (NodeId id = 0; id < size(); ++id) {
    Node& node = nodes[id];
    node.firstPredecessor = dependences.size();
    auto depend = [&](NodeId on, uint16_t latency, bool isData) {
      if (on == id || std::exchange(lastReaders[on], id) == id)
        return;
      dependences.push_back({on, latency, isData});
      reversed.push_back({on, {id, latency, isData}});
    };
    for (uint32_t unit : uses(id))
      if (NodeId definition = allUnits[unit].definition; definition != Unit::outside)
        depend(definition, nodes[definition].timing.latency, true);

    earlier.clear();
    for (uint32_t place = node.first; place < node.end; ++place) {
      const Instruction& instruction = *block.instructions[place];
      rules.add(id, instruction, earlier);
      Timing timing = timingOf(function.subtarget, instruction);
      node.timing.latency = std::max<uint16_t>(node.timing.latency, node.timing.issue + timing.latency);
      node.timing.issue += timing.issue;
      node.isLoad |= instruction.isReal() && target::info(instruction.opcode).has(target::Flag::Load);
      if (FloatMode mode = modeNeededBy(instruction); mode != FloatMode::Any)
        node.mode = mode;
    }
    for (NodeId on : earlier)
      depend(on, 0, false);
  }
  nodes.back().firstPredecessor = dependences.size();
  dependents = {size(), reversed};
}

void Graph::build(BlockId id, bool withDependences) {
  const Block& block = function.blocks[id];
  ++builds;
  allUnits.clear();
  lastReaders.clear();
  unitUses.clear();
  current = id;
  entryPressure = exitPressures[id.index];
  formNodes(block);
  for (NodeId node = 0; node < nodes.size(); ++node) {
    nodes[node].firstUse = unitUses.size();
    for (uint32_t place = nodes[node].first; place < nodes[node].end; ++place)
      addOperands(node, *block.instructions[place]);
  }
  weighNodes();
  if (withDependences)
    addDependences(block);
}

Order Graph::givenOrder() const {
  Order order(size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Pressure Graph::measure(const Order& order, std::vector<Pressure>* profile) const {
  remaining.clear();
  for (const Unit& unit : allUnits)
    remaining.push_back(unit.readers);
  Pressure live = entryPressure;
  Pressure peak = live;
  for (NodeId id : order) {
    const Node& node = nodes[id];
    Pressure before = live + node.early;
    for (uint32_t unit : uses(id))
      if (--remaining[unit] == 0)
        live -= allUnits[unit].weight;
    live += node.defined;
    Pressure highest = before.max(live + node.transient);
    peak = peak.max(highest);
    if (profile)
      profile->push_back(highest);
  }
  return peak;
}

void Graph::apply(const Order& order, Block& block) const {
  std::vector<Instruction*> old = block.instructions;
  auto next = block.instructions.begin() + nodes.front().first;
  for (NodeId id : order)
    next = std::copy(old.begin() + nodes[id].first, old.begin() + nodes[id].end, next);
}

} // namespace swell::schedule
