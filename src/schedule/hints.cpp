// Honours the author's scheduling hints. A pipeline of groups becomes an order of the block, held in place by a barrier
// after each group that lets only the kinds pass which the pipeline does not name. The scheduler then deals those.

#include "schedule/hints.h"

#include "schedule/graph.h"
#include "schedule/orders.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::schedule {

using namespace mir;
using target::Flag;

namespace {

/// By `Kind`: the bits of the intrinsics' masks that name it. The first is its own, and the others name its class.
constexpr uint32_t anyAlu = 0x1, anyVmem = 0x10, anyLds = 0x80;
constexpr uint32_t maskBits[kindCount] = {0,
                                          0x2 | anyAlu,
                                          0x4 | anyAlu,
                                          0x8 | anyAlu,
                                          0x400 | anyAlu,
                                          0x20 | anyVmem,
                                          0x40 | anyVmem,
                                          0x100 | anyLds,
                                          0x200 | anyLds};

Kinds kindsIn(uint32_t mask) {
  Kinds kinds = 0;
  for (unsigned kind = 0; kind < kindCount; ++kind)
    kinds |= ((maskBits[kind] & mask) != 0) << kind;
  return kinds;
}

uint32_t maskOf(Kinds kinds) {
  uint32_t mask = 0;
  for (unsigned kind = 0; kind < kindCount; ++kind)
    mask |= kinds >> kind & 1 ? maskBits[kind] & ~(anyAlu | anyVmem | anyLds) : 0;
  return mask;
}

struct Group {
  Instruction* hint;
  NodeId start; ///< of the code that its pipeline takes members from
  NodeId end;

  Kinds kinds() const { return kindsIn(hint->source(0).payload); }
  uint32_t size() const { return hint->source(1).payload; }
  uint32_t pipeline() const { return hint->source(2).payload; }
};

/// Takes the hints out of the block, and notes before which instruction each stood.
std::vector<std::pair<Instruction*, uint32_t>> takeHints(Block& block) {
  std::vector<std::pair<Instruction*, uint32_t>> hints;
  uint32_t place = 0;
  std::erase_if(block.instructions, [&](Instruction* instruction) {
    if (instruction->is(Pseudo::ScheduleGroup))
      return hints.emplace_back(instruction, place), true;
    return ++place, false;
  });
  return hints;
}

class GroupArranger {
public:
  GroupArranger(Function& function, Block& block, const Graph& graph)
      : function(function), block(block), graph(graph), placed(graph.size()) {}

  void run(std::span<const std::pair<Instruction*, uint32_t>> hints) {
    std::vector<Group> groups = findGroups(hints);
    llvm::SmallDenseMap<uint64_t, Kinds> named;
    for (const Group& group : groups)
      named[group.pipeline()] |= group.kinds();
    output.assign(block.phis().begin(), block.phis().end());
    for (const Group& group : groups) {
      for (; settled < group.start; ++settled)
        place(settled);
      for (uint32_t count = 0; count < group.size() && placeMember(group);)
        ++count;
      Instruction* barrier = output.emplace_back(function.create(Pseudo::ScheduleBarrier));
      barrier->modifiers.immediate = int32_t(maskOf(~named[group.pipeline()]));
    }
    for (; settled < graph.size(); ++settled)
      place(settled);
    block.instructions = std::move(output);
  }

private:
  /// A pipeline draws on the code above its hints, back to the pipeline or the full barrier before.
  std::vector<Group> findGroups(std::span<const std::pair<Instruction*, uint32_t>> hints) {
    std::vector<Group> groups;
    NodeId start = 0;
    NodeId next = 0;
    for (auto [hint, place] : hints) {
      if (!groups.empty() && groups.back().pipeline() != hint->source(2).payload)
        start = std::max(start, groups.back().end);
      for (; graph.node(next).end <= place && next + 1 < graph.size(); ++next) {
        const Instruction& instruction = *block.instructions[graph.node(next).first];
        if (effectsOf(instruction).barrier && !kindsPassing(instruction))
          start = next + 1;
        else if (instruction.isReal())
          candidates[size_t(kindOf(function, instruction))].push_back(next);
      }
      groups.push_back({hint, start, next});
    }
    return groups;
  }

  bool placeMember(const Group& group) {
    NodeId first = group.end;
    for (unsigned kind = 0; kind < kindCount; ++kind) {
      size_t& index = nextCandidates[kind];
      while (index < candidates[kind].size() && placed[candidates[kind][index]])
        ++index;
      if (group.kinds() >> kind & 1 && index < candidates[kind].size())
        first = std::min(first, candidates[kind][index]);
    }
    if (first < group.end)
      place(first);
    return first < group.end;
  }

  void place(NodeId root) {
    graph.visitAfterPredecessors(
        root, [&](NodeId id) { return placed[id]; },
        [&](NodeId id) {
          placed[id] = true;
          auto instructions = block.instructions.begin();
          output.insert(output.end(), instructions + graph.node(id).first, instructions + graph.node(id).end);
        });
  }

  Function& function;
  Block& block;
  const Graph& graph;
  std::vector<bool> placed;
  NodeId settled = 0; ///< all before it are placed
  std::array<std::vector<NodeId>, kindCount> candidates;
  std::array<size_t, kindCount> nextCandidates{};
  std::vector<Instruction*> output;
};

} // namespace

Kind kindOf(const Function& function, const Instruction& instruction) {
  if (instruction.ordered)
    return Kind::Other;
  if (!instruction.isReal()) {
    bool isScalar = instruction.resultCount && function.bankOf(instruction.result()) == Bank::Scalar;
    return isScalar ? Kind::Salu : Kind::Valu;
  }
  const target::OpcodeInfo& info = target::info(instruction.opcode);
  if (info.has(Flag::SideEffects))
    return Kind::Other;
  if (info.has(Flag::Valu))
    return info.has(Flag::Matrix) ? Kind::Matrix : info.has(Flag::Trans) ? Kind::Transcendental : Kind::Valu;
  if (info.has(Flag::Vmem))
    return info.has(Flag::Store) ? Kind::VmemWrite : Kind::VmemRead;
  if (info.format == target::Format::Ds)
    return info.has(Flag::Store) ? Kind::LdsWrite : Kind::LdsRead;
  return info.has(Flag::Salu) ? Kind::Salu : Kind::Other;
}

Kinds kindsPassing(const Instruction& instruction) {
  return instruction.is(Pseudo::ScheduleBarrier) ? kindsIn(instruction.modifiers.immediate) : 0;
}

void arrangeGroups(Function& function, Graph& graph, BlockId id) {
  Block& block = function.blocks[id];
  if (std::ranges::none_of(block.instructions, [](const Instruction* each) { return each->is(Pseudo::ScheduleGroup); }))
    return;
  auto hints = takeHints(block);
  graph.build(id, true);
  GroupArranger(function, block, graph).run(hints);
}

} // namespace swell::schedule
