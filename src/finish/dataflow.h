#pragma once

#include "finish/issue.h"

#include <algorithm>
#include <memory>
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
    bool mayRepeat = false; ///< it lies between a branch backwards and its target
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
  // States are large, so only blocks in loops keep theirs.
  struct Round {
    State before;
    std::optional<State> after;
  };
  struct Solution {
    std::vector<CodeInstruction> output;
    std::unique_ptr<State> settled; ///< what arrives from outside loops
    std::unique_ptr<Round> last;
    llvm::SmallVector<uint32_t, 2> changedPredecessors;
    bool isPending = true;
  };
  auto include = [](std::unique_ptr<State>& state, const State& incoming) {
    state ? state->merge(incoming) : void(state = std::make_unique<State>(incoming));
  };
  Graph graph(code);
  std::vector<Solution> solutions(graph.nodes.size());
  std::vector<uint32_t> revisits; // a heap, so that earlier blocks come first
  for (uint32_t next = 0; next < solutions.size() || !revisits.empty();) {
    uint32_t index = next;
    if (revisits.empty()) {
      ++next;
    } else {
      std::ranges::pop_heap(revisits, std::greater());
      index = revisits.back();
      revisits.pop_back();
    }
    Solution& solution = solutions[index];
    const Graph::Node& node = graph.nodes[index];
    solution.isPending = false;

    std::unique_ptr<State> state;
    if (!node.mayRepeat)
      state = std::move(solution.settled);
    else if (solution.settled)
      include(state, *solution.settled);
    // A header never forgets a case, or the waits that one round adds and the next drops could alternate for ever.
    if (node.isLoopHeader && solution.last)
      include(state, solution.last->before);
    for (uint32_t predecessor : node.isLoopHeader ? solution.changedPredecessors : node.predecessors)
      if (solutions[predecessor].last && solutions[predecessor].last->after)
        include(state, *solutions[predecessor].last->after);
    solution.changedPredecessors.clear();
    if (index == 0 || !state)
      include(state, entry);

    if (solution.last) {
      if (*state == solution.last->before)
        continue;
      solution.last->before = *state;
    } else if (node.mayRepeat) {
      solution.last = std::make_unique<Round>(Round{*state});
    }
    const mir::CodeBlock& block = code.blocks[mir::BlockId(index)];
    solution.output.clear();
    solution.output.reserve(block.instructions.size() + block.instructions.size() / 4);
    rewrite(block, *state, solution.output);

    if (!node.mayRepeat) {
      for (uint32_t successor : node.successors)
        include(solutions[successor].settled, *state);
      continue;
    }
    if (*state == solution.last->after)
      continue;
    solution.last->after = std::move(*state);
    for (uint32_t successor : node.successors) {
      solutions[successor].changedPredecessors.push_back(index);
      if (!std::exchange(solutions[successor].isPending, true)) {
        revisits.push_back(successor);
        std::ranges::push_heap(revisits, std::greater());
      }
    }
  }
  // Not before now: states may point to the old instructions.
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
