// Puts divergent loops into loop-closed SSA form, so that what each lane held when it left has a value of its own. It
// assumes that divergence is known.

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "opt/control_flow/shape.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::opt {

using namespace ir;

namespace {

/// The highest dominator of a use that lies beyond the loop gets the phi. That is an exit block, or a block where
/// several exits meet, whose operands are closed in their turn.
class LoopClosing {
public:
  explicit LoopClosing(Function& function)
      : function(function), dominators(dominatorsOf(function)), loops(loopsOf(function)),
        divergentLoops(function.blockCount()) {
    for (Block block : function.blocks()) {
      Block outer = loops.isHeader(block) ? loops.parent(block) : loops.loopOf(block);
      divergentLoops[block] = function[block].divergentLoop ? block : outer ? divergentLoops[outer] : Block();
    }
  }

  void run() {
    uint32_t oldCount = function.valueCount();
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (value.index < oldCount)
          closeOperands(value);
    while (!newPhis.empty())
      closeOperands(newPhis.pop_back_val());
  }

private:
  void closeOperands(Value user) {
    Block block = function[user].block;
    bool isPhi = function.op(user) == Op::Phi;
    for (unsigned index = 0; index < function[user].operandCount(); ++index) {
      Block place = isPhi ? function[block].predecessors[index] : block;
      function.setOperand(user, index, close(function.operand(user, index), place));
    }
  }

  /// What stands for `value` in the block `place`.
  Value close(Value value, Block place) {
    while (Block definition = function[value].block) {
      Block loop = divergentLoops[definition];
      if (!loop || loops.contains(loop, place))
        break;
      value = phiFor(value, dominators.firstDominatorAfter(place, loops.latch(loop)));
    }
    return value;
  }

  Value phiFor(Value value, Block block) {
    Value& phi = phis[{value.index, block.index}];
    if (!phi) {
      llvm::SmallVector<Value, 4> operands(function[block].predecessors.size(), value);
      phi = Builder(function).phi(block, function.type(value), operands);
      function[phi].divergent = true;
      newPhis.push_back(phi);
    }
    return phi;
  }

  Function& function;
  const DominatorTree& dominators;
  const LoopForest& loops;
  IndexMap<Block, Block> divergentLoops; ///< the innermost around each block
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, Value> phis;
  llvm::SmallVector<Value> newPhis;
};

} // namespace

void closeDivergentLoops(Function& function) {
  for (Block block : function.blocks())
    if (function[block].divergentLoop)
      return LoopClosing(function).run();
}

} // namespace swell::opt
