// Sums up what each innermost loop loads and touches, so that a wait for an earlier result can stand ahead of the loop.
// A loop is the blocks from the target of a backward branch to that branch.

#include "finish/waits/loop_summary.h"

#include "finish/dataflow.h"

namespace swell::finish {
namespace {

LoopSummary summarize(const mir::Code& code, uint32_t header, uint32_t latch) {
  const target::Subtarget& subtarget = *code.subtarget;
  LoopSummary loop;
  Range newestLoad; // loads complete in order, so a use of this one ends them all
  for (uint32_t index = header; index <= latch; ++index) {
    forEachIssue(subtarget, code.blocks[mir::BlockId(index)], [&](const Issue& issue) {
      loop.touched.add(issue.reads);
      loop.touched.add(issue.writes);
      loop.usesLds |= issue.isDs();
      if (issue.reads.overlaps(newestLoad))
        loop.carriesVmem = false;
      if (issue.isVectorMemory() || issue.isSmem())
        loop.loaded.add(issue.writes);
      Range result = Range::of(issue.instruction().results[0]);
      if (issue.has(Flag::Vmem) &&
          (result.count || issue.has(Flag::ToLds) || !subtarget.has(target::Feature::StoreCounter))) {
        loop.carriesVmem = true;
        newestLoad = result;
      }
    });
  }
  return loop;
}

} // namespace

LoopSummaries summarizeInnermostLoops(const mir::Code& code) {
  LoopSummaries loops;
  uint32_t firstCandidate = 1; // a loop that starts earlier holds another
  for (uint32_t index = 0; index < code.blocks.size(); ++index) {
    const std::vector<CodeInstruction>& instructions = code.blocks[mir::BlockId(index)].instructions;
    for (auto last = instructions.rbegin(); last != instructions.rend() && last->reference == mir::Reference::Block;
         ++last) {
      uint32_t header = last->referent;
      if (header > index || header < firstCandidate)
        continue;
      firstCandidate = index + 1;
      const mir::CodeBlock& before = code.blocks[mir::BlockId(header - 1)];
      const target::OpcodeInfo& ending =
          target::info(before.instructions.empty() ? Opcode::invalid : before.instructions.back().opcode);
      if (!ending.has(Flag::Branch) && !ending.has(Flag::NoFallThrough))
        loops[&before] = summarize(code, header, index);
    }
  }
  return loops;
}

} // namespace swell::finish
