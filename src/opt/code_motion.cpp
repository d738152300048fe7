// Moves instructions between the blocks of a shaped function: up out of loops, and down to their users. As in Click's
// global code motion (PLDI 1995), the first walk goes by operands and the second by uses.

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/intrinsics.h"
#include "opt/passes.h"

#include <algorithm>
#include <utility>

namespace swell::opt {

using namespace ir;

namespace {

/// What lies between these runs in lanes that the control flow does not show, so it must stay where it is.
bool hasWholeWaveCode(const Function& function) {
  for (Value value(0); value.index < function.valueCount(); ++value.index)
    if (function[value].is(Intrinsic::strict_wwm) || function[value].is(Intrinsic::wwm))
      return true;
  return false;
}

/// Whether selection makes no instruction of it, or folds it into its users. Apart from them it would cost one.
bool isFree(const Instruction& instruction) {
  switch (instruction.op) {
  case Op::Bitcast:
  case Op::Extract:
  case Op::Trunc:
  case Op::AnyExt:
  case Op::FNeg:
  case Op::FAbs:
  case Op::StackAddress:
    return true;
  case Op::ZExt:
    return instruction.type == i64;
  case Op::ICmp:
    return !instruction.divergent;
  default:
    return false;
  }
}

/// Their results depend on nothing but their operands and the set of active lanes.
constexpr Intrinsic laneExchanges[] = {Intrinsic::ballot,     Intrinsic::ds_bpermute,   Intrinsic::ds_permute,
                                       Intrinsic::ds_swizzle, Intrinsic::readfirstlane, Intrinsic::readlane};

bool exchangesLanes(const Instruction& instruction) {
  return instruction.op == Op::Intrinsic && std::ranges::count(laneExchanges, instruction.intrinsic());
}

class Hoisting {
public:
  Hoisting(Function& function, const LoopForest& loops)
      : function(function), loops(loops), homes(function.valueCount()), partsLanes(function.blockCount()) {
    for (Block block : function.blocks())
      if (function.analyses.form < Form::LoopClosed || function[function.terminator(block)].divergent)
        for (Block loop = loops.loopOf(block); loop && !partsLanes[loop]; loop = loops.parent(loop))
          partsLanes[loop] = true;
  }

  void run() {
    for (Block block : function.blocks())
      if (loops.loopOf(block))
        for (Value value : function.instructions(block))
          if (function[value].isSpeculatable() || exchangesLanes(function[value]))
            visit(value);
  }

private:
  /// Deeper nests gain little more, and the time stays linear.
  static constexpr unsigned maxLevels = 8;

  void visit(Value value) {
    Block home = function[value].block;
    for (unsigned level = 0; level < maxLevels && loops.loopOf(home); ++level) {
      Block loop = loops.loopOf(home);
      auto varies = [&](Value operand) {
        return loops.contains(loop, homes[operand] ? homes[operand] : function[operand].block);
      };
      if (std::ranges::any_of(function.operands(value), varies) ||
          (partsLanes[loop] && exchangesLanes(function[value])))
        break;
      home = loops.preheader(loop);
    }
    if (home == function[value].block)
      return;
    homes[value] = home;
    if (!isFree(function[value]))
      move(value);
  }

  /// Takes along the free operands that had stayed behind.
  void move(Value root) {
    llvm::SmallVector<Value, 8> pending{root};
    while (!pending.empty()) {
      Value value = pending.back();
      size_t count = pending.size();
      for (Value operand : function.operands(value))
        if (homes[operand])
          pending.push_back(operand);
      if (pending.size() > count)
        continue;
      pending.pop_back();
      if (Block home = std::exchange(homes[value], Block()))
        function.insert(value, home, function.terminator(home));
    }
  }

  Function& function;
  const LoopForest& loops;
  IndexMap<Value, Block> homes;     ///< where a value that has not moved yet could go
  IndexMap<Block, bool> partsLanes; ///< of a loop: some of it may run with other lanes than its preheader
};

bool isInvariantLoad(const Instruction& instruction) {
  return isStableLoad(instruction) &&
         (instruction.memory.has(access::Invariant) || instruction.memory.space == AddressSpace::Constant);
}

/// Scalar loads at the entry share one wait, and each that sinks needs its own. So they stay, unless they would hold
/// about half of the scalar registers.
bool loadsManyScalars(const Function& function) {
  constexpr unsigned mostBytes = 192;
  unsigned bytes = 0;
  for (Value value : function.instructions(Function::entry()))
    bytes += isInvariantLoad(function[value]) && !function[value].divergent ? function[value].memory.bytes : 0;
  return bytes > mostBytes;
}

class Sinking {
public:
  explicit Sinking(Function& function)
      : function(function), dominators(dominatorsOf(function)), loops(loopsOf(function)), guards(function.blockCount()),
        fronts(function.blockCount()), usedIn(function.valueCount()) {
    for (Block block : function.blocks()) {
      const auto& predecessors = function[block].predecessors;
      bool isConditional = predecessors.size() == 1 && function[predecessors[0]].successors.size() > 1;
      guards[block] = isConditional || predecessors.empty() ? block : guards[dominators.parent(block)];
      fronts[block] = function.firstNonPhi(block);
    }
  }

  void run() {
    for (Block block : function.blocks())
      if (function[block].predecessors.size() == 2)
        findAwaiting(block);
    for (Block block : function.blocks())
      for (Value phi = function[block].first; function.op(phi) == Op::Phi; phi = function.next(phi))
        for (unsigned index = 0; index < function[phi].operandCount(); ++index)
          noteUse(function.operand(phi, index), function[block].predecessors[index]);
    for (uint32_t index = function.blockCount(); index-- > 0;) {
      isWrittenBelow = false;
      for (Value value : function.reversedInstructions(Block(index)))
        if (function.op(value) != Op::Phi)
          visit(value);
    }
  }

private:
  /// Marks what would wait, in a join, for a load on one side of it.
  void findAwaiting(Block join) {
    bool awaits = false;
    for (Value value : function.instructions(join)) {
      const bool isPhi = function.op(value) == Op::Phi;
      if (!isPhi && !awaits)
        return;
      auto isPending = [&](Value operand) {
        return isPhi ? function.op(operand) == Op::Load && !loops.isHeader(join)
                     : function[operand].block == join && awaitsLoad[operand];
      };
      awaits |= awaitsLoad[value] = std::ranges::any_of(function.operands(value), isPending);
    }
  }

  void noteUse(Value value, Block block) {
    Block& common = usedIn[value];
    if (function[value].block && common != block)
      common = common ? dominators.commonDominator(common, block) : block;
  }

  void visit(Value value) {
    isWrittenBelow |= function[value].traits() & trait::Writes;
    if (Block target = targetOf(value)) {
      // The target has been walked already, and what was first there may have moved on.
      if (function[fronts[target]].block != target)
        fronts[target] = function.firstNonPhi(target);
      function.insert(value, target, fronts[target]);
      fronts[target] = value;
    }
    for (Value operand : function.operands(value))
      noteUse(operand, function[value].block);
  }

  /// A read of LDS may wait for the side of a branch that holds its uses, if no write lies between. Then waves that
  /// skip the side cannot race with one that overwrites the value there.
  Block sideForRead(const Instruction& load, Block uses) const {
    if (load.op != Op::Load || load.memory.space != AddressSpace::Local || isWrittenBelow)
      return {};
    for (Block side : function[load.block].successors)
      if (function[side].predecessors.size() == 1 && dominators.dominates(side, uses) &&
          (!function[function.terminator(load.block)].divergent || othersWaitFor(side, load.block)))
        return side;
    return {};
  }

  /// Whether the lanes that do not take a side of a branch do nothing until they meet those that do.
  bool othersWaitFor(Block side, Block branch) const {
    const auto& sides = function[branch].successors;
    Block join = sides[sides[0] == side];
    if (function[join].predecessors.size() == 1 && function[join].successors.size() == 1 &&
        function[join].first == function.terminator(join))
      join = function[join].successors[0];
    return !loops.isHeader(join) && loops.loopOf(join) == loops.loopOf(branch) &&
           std::ranges::any_of(function[join].predecessors,
                               [&](Block from) { return dominators.dominates(side, from); });
  }

  Block targetOf(Value value) const {
    const Instruction& instruction = function[value];
    Block home = instruction.block;
    Block target = usedIn[value];
    if (!target || target == home || instruction.op == Op::Input)
      return {};
    if (!instruction.isPure() && !(isInvariantLoad(instruction) && (instruction.divergent || scalarsAreScarce)))
      target = sideForRead(instruction, target);
    if (!target)
      return {};
    Block loop = loops.loopOf(home);
    if (loop && !loops.contains(loop, target))
      return {};
    while (loops.loopOf(target) != loop)
      target = loops.preheader(loops.loopOf(target));
    return target != home && (guards[target] != guards[home] || isFree(instruction) || awaitsLoad[value]) ? target
                                                                                                          : Block();
  }

  Function& function;
  const DominatorTree& dominators;
  const LoopForest& loops;
  const bool scalarsAreScarce = loadsManyScalars(function);
  IndexMap<Block, Block> guards; ///< the nearest dominator that a branch may pass by
  IndexMap<Block, Value> fronts;
  IndexMap<Value, bool> awaitsLoad{function.valueCount()};
  IndexMap<Value, Block> usedIn; ///< the common dominator of the uses seen so far
  bool isWrittenBelow = false;   ///< in the block at hand
};

} // namespace

void hoistInvariants(Function& function) {
  const LoopForest& loops = loopsOf(function);
  if (!loops.headers().empty() && !hasWholeWaveCode(function))
    Hoisting(function, loops).run();
}

void sinkValues(Function& function) {
  if (function.blockCount() > 1 && !hasWholeWaveCode(function))
    Sinking(function).run();
}

} // namespace swell::opt
