// The liveness of physical scalar registers, by backward dataflow over the wave's graph with a worklist.

#include "finish/scalar_liveness.h"

#include "finish/dataflow.h"

#include <numeric>

namespace swell::finish {
namespace {

ScalarSet allButVcc() {
  ScalarSet registers;
  registers.fill();
  registers.remove(vccRange);
  return registers;
}

/// Adds what a block reads before it writes it to `exposed`, and gives all that it writes.
ScalarSet summarize(const target::Subtarget& subtarget, const mir::CodeBlock& block, ScalarSet& exposed) {
  ScalarSet written;
  forEachIssue(subtarget, block, [&](const Issue& issue) {
    ScalarSet read = issue.leavesFunction() ? allButVcc() : ScalarSet();
    read.add(issue.reads);
    if (issue.opcode() == Opcode::s_movrels_b32 || issue.opcode() == Opcode::s_movrels_b64)
      read.fill();
    read.subtract(written);
    exposed.merge(read);
    if (!issue.has(Flag::ReadsM0))
      written.add(issue.writes);
  });
  return written;
}

} // namespace

ScalarLiveness::ScalarLiveness(const mir::Code& code) : atStart(code.blocks.size()), atEnd(code.blocks.size()) {
  std::vector<ScalarSet> written;
  for (const mir::CodeBlock& block : code.blocks)
    written.push_back(summarize(*code.subtarget, block, atStart[written.size()]));
  if (code.kind == mir::FunctionKind::Shader)
    atEnd.back() = allButVcc();

  Graph graph(code);
  std::vector<bool> isStale(written.size(), true);
  std::vector<uint32_t> worklist(written.size());
  std::iota(worklist.rbegin(), worklist.rend(), 0); // a heap, so that later blocks come first
  while (!worklist.empty()) {
    std::ranges::pop_heap(worklist);
    uint32_t index = worklist.back();
    worklist.pop_back();
    isStale[index] = false;
    ScalarSet through = atEnd[index];
    through.subtract(written[index]);
    atStart[index].merge(through);
    for (uint32_t predecessor : graph.nodes[index].predecessors) {
      ScalarSet before = atEnd[predecessor];
      atEnd[predecessor].merge(atStart[index]);
      if (atEnd[predecessor] != before && !isStale[predecessor]) {
        isStale[predecessor] = true;
        worklist.push_back(predecessor);
        std::ranges::push_heap(worklist);
      }
    }
  }
}

} // namespace swell::finish
