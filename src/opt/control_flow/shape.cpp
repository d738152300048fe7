// Brings control flow into the shape that "shape.h" describes. It assumes nothing of the graph, and copies no code.

#include "opt/control_flow/shape.h"

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"

#include <algorithm>
#include <utility>

namespace swell::opt {

using namespace ir;

namespace {

void renumberInReversePostOrder(Function& function) {
  function.reorderBlocks(reversePostOrder(function));
  function.analyses = {};
}

/// Turns a branch whose way is known into a jump.
void foldBranch(Function& function, Block block) {
  Value branch = function.terminator(block);
  Value condition = function.operand(branch, 0);
  if (!function.isConstant(condition) && function.op(condition) != Op::Undef)
    return;
  unsigned dropped = function.isConstant(condition, 1) ? 1 : 0;
  auto& successors = function[block].successors;
  function.removePredecessor(successors[dropped], function.predecessorIndex(successors[dropped], block));
  successors.erase(successors.begin() + dropped);
  Builder(function, branch).append({Op::Br, voidType}, {});
  function.remove(branch);
}

/// Appends to `block` the blocks that always follow it and that nothing else reaches. They become unreachable.
bool absorbSuccessors(Function& function, Block block) {
  bool changed = false;
  while (function[block].successors.size() == 1) {
    Block next = function[block].successors[0];
    if (function[next].predecessors.size() != 1)
      break;
    function.remove(function.terminator(block));
    for (Value value : function.instructions(next)) {
      if (function.op(value) == Op::Phi)
        function.replace(value, function.operand(value, 0));
      else
        function.insert(value, block);
    }
    function[block].successors = std::exchange(function[next].successors, {});
    function[next].predecessors.clear();
    for (Block successor : function[block].successors)
      function[successor].predecessors[function.predecessorIndex(successor, next)] = block;
    changed = true;
  }
  return changed;
}

bool mergeReturns(Function& function) {
  std::vector<Value> returns;
  for (Block block : function.blocks())
    if (Value last = function.terminator(block); last && function.op(last) == Op::Ret)
      returns.push_back(last);
  if (returns.size() < 2)
    return false;

  Builder builder(function);
  Block exit = function.addBlock();
  std::vector<Value> results;
  for (Value result : function.operands(returns[0]))
    results.push_back(builder.phi(exit, function.type(result)));
  for (Value ret : returns) {
    for (unsigned index = 0; index < results.size(); ++index)
      function.addOperand(results[index], function.operand(ret, index));
    builder.insertBefore(ret);
    builder.br(exit);
    function.remove(ret);
  }
  builder.insertAtEnd(exit);
  builder.append(Instruction(Op::Ret, voidType, 0, function[returns[0]].immediate), results);
  return true;
}

bool isReducible(const Function& function) {
  const DominatorTree& dominators = dominatorsOf(function);
  for (Block block : function.blocks())
    for (Block successor : function[block].successors)
      if (successor <= block && !dominators.dominates(successor, block))
        return false;
  return true;
}

bool addPreheadersAndLatches(Function& function) {
  const LoopForest& loops = loopsOf(function);
  uint32_t oldCount = function.blockCount();
  for (Block header : loops.headers()) {
    auto isOutside = [&](Block block) { return block < header; };
    auto isInside = [&](Block block) { return block >= header && block.index < oldCount; };
    if (std::ranges::count_if(function[header].predecessors, isOutside) > 1 ||
        function[loops.preheader(header)].successors.size() > 1)
      gatherPredecessors(function, header, isOutside);
    if (function[header].predecessors.size() > 2 || loops.loopOf(loops.latch(header)) != header)
      gatherPredecessors(function, header, isInside);
  }
  return function.blockCount() != oldCount;
}

} // namespace

Block gatherPredecessors(Function& function, Block block, llvm::function_ref<bool(Block)> isChosen) {
  Block gathered = function.addBlock();
  llvm::SmallVector<Block, 2> predecessors = std::exchange(function[block].predecessors, {});
  Builder builder(function);
  for (Value phi : function.phis(block)) {
    llvm::SmallVector<Value, 8> kept;
    llvm::SmallVector<Value, 8> moved;
    for (unsigned index = 0; index < predecessors.size(); ++index)
      (isChosen(predecessors[index]) ? moved : kept).push_back(function.operand(phi, index));
    bool allEqual = std::ranges::count(moved, moved[0]) == std::ssize(moved);
    kept.push_back(allEqual ? moved[0] : builder.phi(gathered, function.type(phi), moved));
    function.setOperands(phi, kept);
  }
  for (Block predecessor : predecessors) {
    function[isChosen(predecessor) ? gathered : block].predecessors.push_back(predecessor);
    if (isChosen(predecessor))
      std::ranges::replace(function[predecessor].successors, block, gathered);
  }
  builder.insertAtEnd(gathered);
  builder.br(block);
  return gathered;
}

void shapeControlFlow(Function& function) {
  if (function.blockCount() == 1)
    return;
  for (Block block : function.blocks()) {
    Op op = function.op(function.terminator(block));
    if (op == Op::Switch)
      lowerSwitch(function, block);
    else if (op == Op::CondBr)
      foldBranch(function, block);
  }
  renumberInReversePostOrder(function);

  bool changed = false;
  for (Block block : function.blocks())
    changed |= absorbSuccessors(function, block);
  if (mergeReturns(function) || changed)
    renumberInReversePostOrder(function);

  if (!isReducible(function)) {
    makeReducible(function);
    renumberInReversePostOrder(function);
  }
  if (addPreheadersAndLatches(function))
    renumberInReversePostOrder(function);
  orderBlocks(function);
}

} // namespace swell::opt
