// Builds the dependence graph of one block, with the live ranges that let any order of it be measured for pressure.

#include "schedule/graph.h"

#include "mir/effects.h"
#include "target/encoding/opcodes.h"

#include <numeric>

namespace swell::schedule {

using namespace mir;

Graph::Graph(const Function& function, const Liveness& liveness)
    : model(function.subtarget), function(function), liveness(liveness), values(function.values.size()),
      exported(function.values.size()) {
  for (BlockId id : function.blockIds())
    for (const Instruction* instruction : function.blocks[id].instructions)
      for (const Operand& source : instruction->sources())
        if (source.isValue() && (instruction->is(Pseudo::Phi) || liveness.definingBlock(source.value()) != id))
          exported[source.value()] |= uint32_t(((uint64_t(1) << source.dwords) - 1) << source.offset);
  exitPressures = liveness.weighOuts([&](Value value) { return weighExported(value); });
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
  if (state.firstRange == UINT32_MAX) {
    state.firstRange = ranges.size();
    Pressure weight = state.liveOut ? weighExported(source.value()) : weigh(source.value(), inParts ? 1 : dwords);
    for (unsigned count = inParts ? dwords : 1; count > 0; --count) {
      ranges.push_back({weight, state.definition, state.liveOut, state.liveOut});
      lastReaders.push_back(LiveRange::outside);
    }
  }
  if (source.code == target::code::m0) {
    nodes[id].readsM0 = true;
    if (state.definition != LiveRange::outside)
      nodes[state.definition].feedsM0 = true;
  }
  uint32_t first = state.firstRange + (inParts ? source.offset : 0);
  for (uint32_t range = first; range < first + (inParts ? source.dwords : 1); ++range) {
    if (std::exchange(lastReaders[range], id) == id)
      continue;
    rangeUses.push_back(range);
    ++ranges[range].readers;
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
      node.isAwaitedLater = true;
      node.defined += weighExported(result.value());
      entryPressure -= weighExported(result.value());
    }
  }
}

void Graph::weighNodes() {
  for (uint32_t index = 0; index < ranges.size(); ++index) {
    const LiveRange& range = ranges[index];
    if (range.readers && !range.liveOut)
      (range.definition == LiveRange::outside ? entryPressure : nodes[range.definition].defined) += range.weight;
  }
  for (Node& node : nodes)
    node.transient -= node.defined;
}

void Graph::timeNode(Node& node, const Instruction& instruction) const {
  target::Timing timing;
  if (instruction.isReal()) {
    timing = model.timingOf(instruction.opcode, instruction.modifiers);
    const target::OpcodeInfo& info = target::info(instruction.opcode);
    node.isLoad |= info.has(target::Flag::Load);
    node.isAwaitedLater |= info.writesMemory() && instruction.footprint->spaces == ir::spaces::lds;
  } else if (instruction.is(Pseudo::Copy)) {
    bool isScalar = function.bankOf(instruction.result()) == Bank::Scalar;
    timing = model.timingOf(isScalar ? target::Opcode::s_mov_b32 : target::Opcode::v_mov_b32);
  }
  if (timing.unit >= node.timing.unit)
    std::tie(node.timing.unit, node.timing.busy) = std::pair(timing.unit, timing.busy);
  node.timing.latency = std::max<uint16_t>(node.timing.latency, node.timing.issue + timing.latency);
  node.timing.issue += timing.issue;
  if (FloatMode mode = modeNeededBy(instruction); mode != FloatMode::Any)
    node.mode = mode;
}

void Graph::addDependences(const Block& block) {
  dependences.clear();
  const bool isLoop = llvm::is_contained(block.successors, current);
  OrderingRules rules(function, isLoop);
  std::vector<Buckets<Dependence>::Entry> reversed;
  reversed.reserve(rangeUses.size() + nodes.size());
  lastReaders.assign(nodes.size(), LiveRange::outside);
  llvm::SmallVector<Dependence, 32> earlier;
  NodeId lastM0Reader = LiveRange::outside;
  reuses.clear();
  if (isLoop)
    findReuses(block);
  auto reuse = reuses.begin();
  for (NodeId id = 0; id < size(); ++id) {
    Node& node = nodes[id];
    node.firstPredecessor = dependences.size();
    earlier.clear();
    // A matrix instruction takes the sum of the one before as that is made.
    const Instruction& first = *block.instructions[node.first];
    std::optional<unsigned> slot = matrixAccumulator(first);
    NodeId sum = slot && first.source(*slot).isValue() ? values[first.source(*slot).value()].definition : id;
    for (uint32_t range : uses(id))
      if (NodeId definition = ranges[range].definition; definition != LiveRange::outside)
        earlier.push_back({definition, true, definition != sum || nodes[sum].timing.unit != target::Unit::Matrix});
    for (uint32_t place = node.first; place < node.end; ++place) {
      rules.add(id, *block.instructions[place], earlier);
      timeNode(node, *block.instructions[place]);
    }
    // There is one M0, so a value that is made for it too early would have to wait in another register.
    if (node.feedsM0 && lastM0Reader != LiveRange::outside)
      earlier.push_back({lastM0Reader});
    if (node.readsM0)
      lastM0Reader = id;
    for (; reuse != reuses.end() && reuse->writer == id; ++reuse)
      if (reuse->reader < id)
        earlier.push_back({reuse->reader});

    for (const Dependence& dependence : earlier) {
      if (dependence.node == id || std::exchange(lastReaders[dependence.node], id) == id)
        continue;
      dependences.push_back(dependence);
      reversed.push_back({dependence.node, {id, dependence.isData, dependence.awaitsResult}});
    }
  }
  nodes.back().firstPredecessor = dependences.size();
  dependents = {size(), reversed};
  if (isLoop)
    findLaterWaits(block, rules);
}

void Graph::build(BlockId id, bool withDependences) {
  const Block& block = function.blocks[id];
  ++builds;
  ranges.clear();
  lastReaders.clear();
  rangeUses.clear();
  current = id;
  entryPressure = exitPressures[id.index];
  formNodes(block);
  for (NodeId node = 0; node < nodes.size(); ++node) {
    nodes[node].firstUse = rangeUses.size();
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
  for (const LiveRange& range : ranges)
    remaining.push_back(range.readers);
  Pressure live = entryPressure;
  Pressure peak = live;
  for (NodeId id : order) {
    const Node& node = nodes[id];
    Pressure before = live + node.early;
    for (uint32_t range : uses(id))
      if (--remaining[range] == 0)
        live -= ranges[range].weight;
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
