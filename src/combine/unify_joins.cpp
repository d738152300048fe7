// Value numbering for joins that no dominator of theirs has made. One of them would hold its tuple beside the parts
// that the next still needs, which takes twice the registers. It assumes that runs of parts have been merged.

#include "combine/combine.h"
#include "mir/edges.h"

#include <llvm/ADT/MapVector.h>

#include <algorithm>

namespace swell::combine {
namespace {

using namespace mir;

using Joins = llvm::SmallVector<Instruction*, 2>;

/// The joins of whole vector values, by their first part, where that has several.
std::vector<Joins> findCandidates(Function& function) {
  auto isWholeVector = [&](const Operand& part) {
    return part.isValue() && function.bankOf(part) == Bank::Vector &&
           part.dwords == function.values[part.value()].dwords;
  };
  llvm::MapVector<uint32_t, Joins> byFirstPart;
  for (Block& block : function.blocks)
    for (Instruction* instruction : block.instructions)
      if (instruction->is(Pseudo::Join) && std::ranges::all_of(instruction->operands(), isWholeVector))
        byFirstPart[instruction->source(0).payload].push_back(instruction);
  std::vector<Joins> candidates;
  for (auto& [part, joins] : byFirstPart)
    if (joins.size() > 1)
      candidates.push_back(std::move(joins));
  return candidates;
}

/// The block that makes all the parts, if these joins are alike, are all that read them, and stand after it.
BlockId homeOf(const Joins& joins, const ValueFacts& facts, const LoopForest& loops) {
  const std::span<const Operand> parts = joins[0]->sources();
  const BlockId home = facts.entries[parts[0].value()].block;
  for (const Operand& part : parts)
    if (facts.entries[part.value()].block != home || facts.entries[part.value()].uses != joins.size())
      return {};
  for (const Instruction* join : joins) {
    const BlockId block = facts.entries[join->result().value()].block;
    if (block == home || loops.outermostLoopLeft(home, block) ||
        !std::ranges::equal(join->sources(), parts, &Operand::sameAs))
      return {};
  }
  return home;
}

} // namespace

void unifyJoins(Function& function, const LoopForest& loops) {
  // Whole-wave code needs its copies in lanes that another block does not run.
  if (function.blockCount() == 1 || function.wholeWaveVgprs)
    return;
  const std::vector<Joins> candidates = findCandidates(function);
  if (candidates.empty())
    return;
  const ValueFacts facts(function);
  IndexMap<Value, Value> replacements(function.values.size() + candidates.size());
  for (const Joins& joins : candidates) {
    const BlockId home = homeOf(joins, facts, loops);
    if (!home)
      continue;
    const Instruction& model = *joins[0];
    const Operand tuple = function.newValue(Bank::Vector, model.result().dwords);
    insertAtEnd(function.blocks[home], function.create(model, tuple, {model.sources().data(), model.sourceCount}));
    for (const Instruction* join : joins)
      replacements[join->result().value()] = tuple.value();
  }
  for (Block& block : function.blocks) {
    std::erase_if(block.instructions, [&](const Instruction* each) {
      return each->is(Pseudo::Join) && replacements[each->result().value()];
    });
    for (Instruction* instruction : block.instructions)
      for (Operand& source : instruction->sources())
        if (source.isValue() && replacements[source.value()])
          source.payload = replacements[source.value()].index;
  }
}

} // namespace swell::combine
