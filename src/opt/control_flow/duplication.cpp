// Each exit of a copy gets a block of its own, which notes the versions of the values that leave there. Those values
// then become variables, for the usual construction of SSA form.

#include "opt/control_flow/duplication.h"

#include "opt/memory/ssa_variables.h"

namespace swell::opt {

using namespace ir;

Duplication::Duplication(Function& function)
    : function(function), dominators(dominatorsOf(function)), cloner(function),
      lastUses(function.valueCount(), Function::entry()), isCopied(function.blockCount()) {
  for (Block block : function.blocks()) {
    for (Value user : function.instructions(block)) {
      const bool isPhi = function.op(user) == Op::Phi;
      for (auto [index, operand] : llvm::enumerate(function.operands(user)))
        lastUses[operand] = std::max(lastUses[operand], isPhi ? function[block].predecessors[index] : block);
    }
  }
}

void Duplication::select(Block firstBlock, Block lastBlock) {
  first = firstBlock;
  last = lastBlock;
  liveOut.clear();
  for (Block block = first; block <= last; ++block.index) {
    isCopied[block] = true;
    for (Value value : function.instructions(block))
      if (value.index < lastUses.size() && lastUses[value] > last)
        liveOut.push_back(value);
  }
}

Duplication::Entrance Duplication::cut(Block predecessor) {
  Cloner::Values values = incomingValues(function, predecessor, first);
  return {LooseEdge::detach(function, predecessor, first), std::move(values)};
}

std::optional<Duplication::Entrance> Duplication::copy(const Entrance& entrance, Cloner::Verdict verdict) {
  std::optional<Entrance> again;
  for (const Cloner::Exit& exit : cloner.copy(first, last, entrance.edge, entrance.values, verdict)) {
    if (exit.to == first)
      again = {exit.edge, cloner.outputs(exit)};
    else
      leave(exit);
  }
  return again;
}

void Duplication::close(const Entrance& entrance) {
  connect(function, entrance.edge, first, entrance.values);
}

void Duplication::leave(const Cloner::Exit& exit) {
  const Block block = exit.edge.open(function);
  for (Value value : liveOut)
    if (dominators.dominates(function[value].block, exit.from))
      versions.push_back({block, value, cloner[value]});
  connect(function, {block}, exit.to, cloner.outputs(exit));
}

/// A variable whose value has been copied is no longer one value for all its life.
void Duplication::forgetSourceVariables() {
  std::erase_if(function.variables, [&](const SourceVariable& variable) {
    const Block home =
        variable.value && !variable.isInSlot ? function[function.resolve(variable.value)].block : Block();
    return home && home.index < isCopied.size() && isCopied[home];
  });
}

void Duplication::finish() {
  forgetSourceVariables();
  const std::vector<Block> order = reversePostOrder(function);
  IndexMap<Block, Block> renamed(function.blockCount());
  for (auto [index, block] : llvm::enumerate(order))
    renamed[block] = Block(uint32_t(index));
  function.reorderBlocks(order);
  function.analyses = {};

  using Variable = SsaVariables::Variable;
  SsaVariables variables(function);
  IndexMap<Value, Variable> variableOf(function.valueCount());
  IndexMultiMap<Block, const Version*> versionsIn(function.blockCount());
  for (const Version& version : versions) {
    Variable& variable = variableOf[version.original];
    if (!variable) {
      variable = variables.add(function.type(version.original));
      if (Block home = function[version.original].block)
        variables.noteAssignment(variable, home);
    }
    if (Block block = renamed[version.block]) {
      variables.noteAssignment(variable, block);
      versionsIn.add(block, &version);
    }
  }
  if (!variables.size())
    return;

  auto variableAt = [&](Value value) { return value.index < variableOf.size() ? variableOf[value] : Variable(); };
  auto current = [&](Value value) { return variableAt(value) ? variables.read(variableAt(value)) : value; };
  auto repair = [&](Value user, unsigned index) {
    function.setOperand(user, index, current(function.operand(user, index)));
  };
  std::vector<std::pair<Variable, Value>> assignments;
  variables.rewrite([&](Block block) {
    for (Value value : function.instructions(block)) {
      for (unsigned index = 0; function.op(value) != Op::Phi && index < function[value].operandCount(); ++index)
        repair(value, index);
      if (Variable variable = variableAt(value))
        variables.assign(variable, value);
    }
    for (Block successor : function[block].successors) {
      const auto phis = function.phis(successor);
      const unsigned index = phis.empty() ? 0 : function.predecessorIndex(successor, block);
      for (Value phi : phis)
        repair(phi, index);
    }
    // One original may be the copy of another, so all are read before any is assigned.
    assignments.clear();
    for (const Version* version : versionsIn[block])
      assignments.emplace_back(variableOf[version->original], current(version->copy));
    for (auto [variable, value] : assignments)
      variables.assign(variable, value);
  });
  removeDeadCode(function);
}

bool hasConvergentCode(const Function& function, Block block) {
  for (Value value : function.instructions(block))
    if (function[value].traits() & trait::Convergent)
      return true;
  return false;
}

} // namespace swell::opt
