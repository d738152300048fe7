#pragma once

#include "finish/issue.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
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
    llvm::SmallVector<uint32_t, 2> changedPredecessors;
    bool isPending = true;
  };
  Graph graph(code);
  std::vector<Solution> solutions(graph.nodes.size());
  std::vector<uint32_t> pending(solutions.size()); // a heap, so that earlier blocks come first
  std::iota(pending.begin(), pending.end(), 0);
  while (!pending.empty()) {
    std::ranges::pop_heap(pending, std::greater());
    uint32_t index = pending.back();
    pending.pop_back();
    Solution& solution = solutions[index];
    const Graph::Node& node = graph.nodes[index];
    solution.isPending = false;

    // A header never forgets a case, or the waits that one round adds and the next drops could alternate for ever.
    std::optional<State> state = node.isLoopHeader ? solution.before : std::nullopt;
    auto include = [&](const State& incoming) { state ? state->merge(incoming) : void(state = incoming); };
    for (uint32_t predecessor : node.isLoopHeader ? solution.changedPredecessors : node.predecessors)
      if (solutions[predecessor].after)
        include(*solutions[predecessor].after);
    solution.changedPredecessors.clear();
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
      solutions[successor].changedPredecessors.push_back(index);
      if (!std::exchange(solutions[successor].isPending, true)) {
        pending.push_back(successor);
        std::ranges::push_heap(pending, std::greater());
      }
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
