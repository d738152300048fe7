// Splits edges for code that belongs on them. A new block goes where loops and dominator subtrees stay contiguous, so
// all blocks are renumbered.

#include "mir/edges.h"

#include <algorithm>

namespace swell::mir {
namespace {

/// Orders the new blocks that follow one old block.
enum class Rank : uint8_t { BackEdge, InsideLoop, AfterLoop };

struct Place {
  BlockId after;
  Rank rank;
  BlockId target;
  BlockId block;
};

Place placeOf(const ir::LoopForest& loops, const EdgeCode& edge, BlockId block) {
  if (edge.to <= edge.from)
    return {edge.from, Rank::BackEdge, edge.to, block};
  if (BlockId left = loops.outermostLoopLeft(edge.from, edge.to))
    return {loops.latch(left), Rank::AfterLoop, edge.to, block};
  return {edge.from, Rank::InsideLoop, edge.to, block};
}

/// A lane's bit of a mask holds only in the round in which the lane leaves the loop, so a block on an exit takes the
/// masks over with phis of its own.
void closeLaneMasks(Function& function, EdgeCode& edge) {
  for (Instruction* phi : function.blocks[edge.to].phis()) {
    Operand& source = phi->source(edge.predecessorIndex);
    if (!phi->mergesLanes || !source.isValue())
      continue;
    Operand inside = std::exchange(source, function.newLaneMask());
    Instruction* closing = function.create(Pseudo::Phi, source, inside);
    closing->mergesLanes = true;
    edge.instructions.insert(edge.instructions.begin(), closing);
  }
}

void renumber(Function& function, const std::vector<BlockId>& order) {
  IndexMap<BlockId, BlockId> renamed(order.size());
  IndexMap<BlockId, Block> blocks;
  blocks.reserve(order.size());
  for (BlockId old : order)
    renamed[old] = blocks.add(std::move(function.blocks[old]));
  for (Block& block : blocks) {
    for (BlockId& predecessor : block.predecessors)
      predecessor = renamed[predecessor];
    for (BlockId& successor : block.successors)
      successor = renamed[successor];
  }
  function.blocks = std::move(blocks);
}

} // namespace

void splitEdges(Function& function, const ir::LoopForest& loops, std::vector<EdgeCode> edges) {
  if (edges.empty())
    return;
  IndexRange<BlockId> oldBlocks = function.blockIds();
  std::vector<Place> places;
  for (EdgeCode& edge : edges) {
    if (loops.outermostLoopLeft(edge.from, edge.to))
      closeLaneMasks(function, edge);
    edge.instructions.push_back(function.create(Pseudo::Jump));
    BlockId block = function.blocks.add({std::move(edge.instructions), {edge.from}, {edge.to}});
    *std::ranges::find(function.blocks[edge.from].successors, edge.to) = block;
    function.blocks[edge.to].predecessors[edge.predecessorIndex] = block;
    places.push_back(placeOf(loops, edge, block));
  }
  // Of one block's edges, that to the nearer target goes last, so that it can fall through.
  std::ranges::sort(places, [](const Place& a, const Place& b) {
    return std::tie(a.after, a.rank, b.target, a.block) < std::tie(b.after, b.rank, a.target, b.block);
  });

  std::vector<BlockId> order;
  auto place = places.begin();
  for (BlockId old : oldBlocks) {
    order.push_back(old);
    for (; place != places.end() && place->after == old; ++place)
      order.push_back(place->block);
  }
  renumber(function, order);
}

void insertAtEnd(Block& block, llvm::ArrayRef<Instruction*> instructions) {
  block.instructions.insert(block.instructions.end() - 1, instructions.begin(), instructions.end());
}

} // namespace swell::mir
