#include "check/reader/reader.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/CycleInfo.h>

namespace swell::check {

BlockRanks rankBlocks(const llvm::Function& function) {
  llvm::CycleInfo cycles;
  cycles.compute(const_cast<llvm::Function&>(function));

  // The blocks and the cycles directly inside each cycle, in reverse post-order.
  struct Member {
    const llvm::BasicBlock* block = nullptr;
    const llvm::Cycle* cycle = nullptr;
  };
  llvm::DenseMap<const llvm::Cycle*, std::vector<Member>> members;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    Member member{.block = block};
    for (const llvm::Cycle* cycle = cycles.getCycle(block);; cycle = cycle->getParentCycle()) {
      members[cycle].push_back(member);
      if (!cycle || members[cycle].size() > 1)
        break;
      member = {.cycle = cycle};
    }
  }

  // A cycle's back edges rank after all of its members.
  BlockRanks ranks;
  uint32_t next = 0;
  std::vector<std::pair<const llvm::Cycle*, size_t>> open = {{nullptr, 0}};
  while (!open.empty()) {
    auto [cycle, position] = open.back();
    ++open.back().second;
    if (position < members[cycle].size()) {
      Member member = members[cycle][position];
      if (member.block)
        ranks.ofBlock[member.block] = next++;
      else
        open.emplace_back(member.cycle, 0);
      continue;
    }
    open.pop_back();
    if (!cycle)
      continue;
    for (const llvm::BasicBlock* latch : llvm::predecessors(cycle->getHeader()))
      if (cycle->contains(latch))
        ranks.ofBackEdge[{latch, cycle->getHeader()}] = next;
    ++next;
  }
  return ranks;
}

} // namespace swell::check
