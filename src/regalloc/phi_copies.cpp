// A phi's source that is a constant, or that lives on, needs a copy on its edge. Where several edges of one web of phis
// would make the same copy, as the cases of a switch and the two ways round a loop's guard do, their dominator makes
// it.

#include "regalloc/phi_copies.h"

#include "mir/edges.h"
#include "regalloc/budgets.h"

#include <llvm/ADT/IntEqClasses.h>

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

namespace {

struct CopyOnEdge {
  uint32_t web;
  Operand* source;
  BlockId from;
  BlockId to;

  auto key() const { return std::tuple(web, source->payload, +source->code, +source->offset, +source->dwords); }
};

/// For each value, the last block in which an instruction other than a phi reads it.
IndexMap<Value, uint32_t> findLastReaders(const Function& function) {
  IndexMap<Value, uint32_t> last(function.values.size());
  for (BlockId id : function.blockIds())
    for (const Instruction* instruction : std::span(function[id].instructions).subspan(function[id].phis().size()))
      for (const Operand& source : instruction->sources())
        if (source.isValue())
          last[source.value()] = id.index;
  return last;
}

std::vector<CopyOnEdge> findCopies(Function& function, Bank bank) {
  const IndexMap<Value, uint32_t> lastReaders = findLastReaders(function);
  llvm::IntEqClasses webs(function.values.size());
  std::vector<CopyOnEdge> copies;
  for (BlockId id : function.blockIds()) {
    for (Instruction* phi : function[id].phis()) {
      if (function.bankOf(phi->result()) != bank)
        continue;
      for (auto [source, from] : llvm::zip(phi->sources(), function[id].predecessors)) {
        const bool livesOn = source.isValue() && from < id && lastReaders[source.value()] >= id.index;
        if (source.isConstant() || livesOn)
          copies.push_back({phi->result().payload, &source, from, id});
        else if (source.isValue())
          webs.join(source.payload, phi->result().payload);
      }
    }
  }
  for (CopyOnEdge& copy : copies)
    copy.web = webs.findLeader(copy.web);
  std::ranges::stable_sort(copies, {}, &CopyOnEdge::key);
  return copies;
}

} // namespace

void sharePhiCopies(Function& function, Analyses& analyses, Bank bank) {
  if (function.blocks.size() < 3)
    return;
  const std::vector<CopyOnEdge> copies = findCopies(function, bank);
  for (size_t first = 0, end = 1; first < copies.size(); first = end++) {
    BlockId common = copies[first].from;
    for (; end < copies.size() && copies[end].key() == copies[first].key(); ++end) {
      // After a phi has taken the copy, its registers belong to the web.
      const CopyOnEdge& next = copies[end];
      const BlockId loop = analyses.loops().loopOf(next.from);
      const BlockId above = analyses.dominators().commonDominator(common, next.from);
      if (analyses.dominators().dominates(copies[end - 1].to, next.from) || analyses.loops().loopOf(above) != loop ||
          analyses.loops().loopOf(common) != loop || next.to.index - above.index > budgets::blocksUnderSharedCopy)
        break;
      common = above;
    }
    if (end - first < 2)
      continue;
    const Operand source = *copies[first].source;
    const Operand copy = function.newValue(bank, source.dwords);
    insertAtEnd(function.blocks[common], function.create(Pseudo::Copy, copy, source));
    for (const CopyOnEdge& each : std::span(copies).subspan(first, end - first))
      *each.source = copy;
  }
}

} // namespace swell::regalloc
