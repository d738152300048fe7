#pragma once

#include "finish/issue.h"

#include <optional>
#include <vector>

namespace swell::finish {

/// The wave's control-flow graph, as the branches give it.
struct Graph {
  explicit Graph(const mir::Code& code);

  struct Node {
    llvm::SmallVector<uint32_t, 2> predecessors;
    llvm::SmallVector<uint32_t, 2> successors;
    bool isLoopHeader = false;
  };
  std::vector<Node> nodes;
};

/// Rewrites every block by a forward dataflow analysis, and solves both together.
///
/// `rewrite(block, state, output)` appends the block's new instructions to `output` and advances `state` to its end.
/// It may be called several times for a block; the last output stands. `State` has `==` and a `merge` that keeps the
/// worse of two cases. A loop is solved before what follows it, so code outside loops is visited once.
template <typename State, typename Rewriter>
void rewriteForward(mir::Code& code, const State& entry, Rewriter rewrite) {
  struct Solution {
    std::optional<State> before;
    std::optional<State> after;
    std::vector<CodeInstruction> output;
    bool isStale = true;
  };
  Graph graph(code);
  std::vector<Solution> solutions(graph.nodes.size());
  for (uint32_t index = 0, next = 0; index < solutions.size(); index = next) {
    Solution& solution = solutions[index];
    const Graph::Node& node = graph.nodes[index];
    next = index + 1;
    if (!solution.isStale)
      continue;
    solution.isStale = false;

    // A header never forgets a case, or the waits that one round adds and the next drops could alternate for ever.
    std::optional<State> state = node.isLoopHeader ? solution.before : std::nullopt;
    auto include = [&](const State& incoming) { state ? state->merge(incoming) : void(state = incoming); };
    for (uint32_t predecessor : node.predecessors)
      if (solutions[predecessor].after)
        include(*solutions[predecessor].after);
    if (index == 0 || !state)
      include(entry);
    if (state == solution.before)
      continue;

    solution.before = state;
    const mir::CodeBlock& block = code.blocks[mir::BlockId(index)];
    solution.output.clear();
    solution.output.reserve(block.instructions.size() + block.instructions.size() / 4);
    rewrite(block, *state, solution.output);
    if (state == solution.after)
      continue;
    solution.after = std::move(state);
    for (uint32_t successor : node.successors) {
      solutions[successor].isStale = true;
      next = std::min(next, successor);
    }
  }
  for (uint32_t index = 0; index < solutions.size(); ++index)
    code.blocks[mir::BlockId(index)].instructions = std::move(solutions[index].output);
}

/// Calls `visit` with each instruction or pair of a block.
template <typename Visitor>
void forEachIssue(const target::Subtarget& subtarget, const mir::CodeBlock& block, Visitor visit) {
  for (size_t index = 0; index < block.instructions.size();) {
    Issue issue(subtarget, &block.instructions[index]);
    index += issue.instructions.size();
    visit(issue);
  }
}

} // namespace swell::finish
