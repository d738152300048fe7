// SSA construction by Cytron et al. (TOPLAS 1991), with the frontiers of Cooper, Harvey and Kennedy. It assumes a
// shaped function.

#include "opt/memory/ssa_variables.h"

#include "ir/builder.h"

namespace swell::opt {

using namespace ir;

void SsaVariables::noteAssignment(Variable variable, Block block) {
  auto& blocks = variables[variable].assigningBlocks;
  if (blocks.empty() || blocks.back() != block)
    blocks.push_back(block);
}

IndexMultiMap<Block, Block> SsaVariables::findFrontiers() const {
  IndexMultiMap<Block, Block> frontiers(function.blockCount());
  for (Block join : function.blocks()) {
    for (Block block : function[join].predecessors) {
      for (; block != dominators.parent(join); block = dominators.parent(block)) {
        if (!frontiers[block].empty() && *frontiers[block] == join)
          break;
        frontiers.add(block, join);
      }
    }
  }
  return frontiers;
}

IndexMultiMap<Block, SsaVariables::Phi> SsaVariables::placePhis() {
  IndexMultiMap<Block, Block> frontiers = findFrontiers();
  IndexMultiMap<Block, Phi> phis(function.blockCount());
  Builder builder(function);
  for (Variable variable(0); variable.index < size(); ++variable.index) {
    Type type = variables[variable].type;
    auto& pending = variables[variable].assigningBlocks;
    while (!pending.empty()) {
      for (Block join : frontiers[pending.pop_back_val()]) {
        if (!phis[join].empty() && (*phis[join]).variable == variable)
          continue;
        llvm::SmallVector<Value, 4> operands(function[join].predecessors.size(), function.undef(type));
        phis.add(join, {variable, builder.phi(join, type, operands)});
        pending.push_back(join);
      }
    }
  }
  return phis;
}

void SsaVariables::rewrite(llvm::function_ref<void(Block)> visit) {
  IndexMultiMap<Block, Phi> phis = placePhis();
  std::vector<Block> order(function.blockCount());
  IndexMultiMap<Block, std::pair<Block, unsigned>> edges(function.blockCount());
  for (Block block : function.blocks()) {
    order[dominators.preorder(block)] = block;
    for (unsigned index = 0; index < function[block].predecessors.size(); ++index)
      edges.add(function[block].predecessors[index], {block, index});
  }
  for (Block block : order) {
    current = block;
    for (Phi phi : phis[block])
      assign(phi.variable, phi.value);
    visit(block);
    for (auto [successor, index] : edges[block])
      for (Phi phi : phis[successor])
        function.setOperand(phi.value, index, read(phi.variable));
  }
}

Value SsaVariables::read(Variable variable) {
  auto& definitions = variables[variable].definitions;
  while (!definitions.empty() && !dominators.dominates(definitions.back().block, current))
    definitions.pop_back();
  return definitions.empty() ? function.undef(variables[variable].type) : function.resolve(definitions.back().value);
}

void SsaVariables::assign(Variable variable, Value value) {
  auto& definitions = variables[variable].definitions;
  if (!definitions.empty() && definitions.back().block == current)
    definitions.pop_back();
  definitions.push_back({current, value});
}

} // namespace swell::opt
