#pragma once

#include "ir/analysis/flow_graph.h"
#include "ir/function.h"

namespace swell::ir {

/// The loops of a reducible function whose blocks are in topological order but for back edges. A loop goes by its
/// header, and "no block" stands for the function around all loops.
class LoopForest {
public:
  explicit LoopForest(FlowGraph graph);
  /// Reads the loops off the order of a shaped function: a loop is all from its header to its latch. That takes in the
  /// code on an exit's edge, where that stands among the loop's blocks.
  static LoopForest ofLayout(FlowGraph graph);

  /// Every loop, each before those inside it.
  std::span<const Block> headers() const { return allHeaders; }
  bool isHeader(Block block) const { return nodes[block].loop == block; }
  /// The innermost loop that holds `block`.
  Block loopOf(Block block) const { return nodes[block].loop; }
  Block parent(Block header) const { return nodes[header].parent; }
  /// How many loops hold `block`.
  unsigned depth(Block block) const { return nodes[block].depth; }

  // These need the shape that `opt::shapeControlFlow` gives.

  Block preheader(Block header) const { return nodes[header].preheader; }
  Block latch(Block header) const { return nodes[header].latch; }
  /// No loop contains "no block", where constants are.
  bool contains(Block header, Block block) const { return header <= block && block <= latch(header); }
  Function::BlockRange blocks(Block header) const { return {header.index, latch(header).index + 1}; }
  /// The outermost loop that holds `inside` but not `outside`, or none.
  Block outermostLoopLeft(Block inside, Block outside) const;

private:
  LoopForest() = default;

  struct Node {
    Block loop;
    Block parent;
    Block preheader;
    Block latch;
    uint32_t depth = 0;
  };

  IndexMap<Block, Node> nodes;
  std::vector<Block> allHeaders;
};

/// The function's loops, which are found when first asked for.
const LoopForest& loopsOf(const Function& function);

} // namespace swell::ir
