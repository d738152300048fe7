// Decides what whole-wave mode computes where. A region repeats the expression behind its end, as far as that can be
// repeated there. A load, a phi or an operation across lanes under another EXEC cannot: it is computed in a region of
// its own, at its own place, and kept. It assumes legal IR with known divergence.

#include "select/wave/whole_wave_plan.h"

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/intrinsics.h"
#include "support/buckets.h"
#include "support/error.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace swell::select {
namespace {

using namespace ir;
using Keeping = WholeWavePlan::Keeping;
using Region = WholeWavePlan::Region;

/// Each region selects its expression again, so without a bound the code could grow with the square of the input.
constexpr unsigned maxExpressionSize = 2048;

bool crossesLanes(const Instruction& instruction) {
  return instruction.op == Op::Intrinsic && !instruction.type.isVoid() && !endsRegion(instruction) &&
         (instruction.traits() & (trait::Convergent | trait::Reads | trait::Writes)) == trait::Convergent;
}

bool onlyLoads(const Instruction& instruction) {
  return (instruction.op == Op::Load || instruction.op == Op::Intrinsic) && !instruction.type.isVoid() &&
         (instruction.traits() & (trait::Reads | trait::Writes)) == trait::Reads &&
         instruction.memory.space != AddressSpace::Private;
}

class Planner {
public:
  explicit Planner(const Function& function)
      : function(function), loops(loopsOf(function)), isFilled(function.valueCount()), isPartial(function.valueCount()),
        callsBefore(function.valueCount()), stretches(function.valueCount()) {}

  WholeWavePlan run() {
    survey();
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (endsRegion(function[value]))
          addRegion(value, function.operand(value, 0), value, function[value].is(Intrinsic::strict_wqm));
    while (!unplanned.empty()) {
      const auto [value, onlyQuads] = unplanned.pop_back_val();
      if (function.op(value) != Op::Phi) {
        addRegion(value, value, value, onlyQuads);
        continue;
      }
      for (auto [operand, from] : llvm::zip(function.operands(value), function[function[value].block].predecessors))
        addRegion(value, operand, function.terminator(from), onlyQuads);
    }
    return std::move(plan);
  }

private:
  /// Mesa puts a comment with a tied operand ahead of each lane read.
  bool isOpaqueCopy(const Instruction& instruction) const {
    if (instruction.op != Op::InlineAsm)
      return false;
    const InlineAsm& assembly = function.inlineAsms[instruction.immediate];
    const llvm::StringRef text = llvm::StringRef(assembly.text).trim();
    return (assembly.constraints == "=v,0" || assembly.constraints == "=s,0") &&
           (text.empty() || (text.starts_with(';') && !text.contains('\n')));
  }

  /// Whether the active lanes of `block` all come from one predecessor.
  bool isEnteredTogether(Block block) const {
    if (loops.isHeader(block))
      return true;
    for (Block predecessor : function[block].predecessors)
      for (Block loop = loops.loopOf(predecessor); loop && !loops.contains(loop, block); loop = loops.parent(loop))
        if (function[loop].divergentLoop)
          return false;
    return splitsBefore[block.index] == splitsBefore[dominatorsOf(function).parent(block).index];
  }

  /// Whether a region just ahead of `place` can compute `value` again.
  bool canRepeat(Value value, Value place) const {
    const Instruction& instruction = function[value];
    const bool isNear = stretches[value] == stretches[place] || instruction.is(Intrinsic::lds_param_load) ||
                        instruction.is(Intrinsic::partial_quads);
    return instruction.operandCount() > 0 &&
           (instruction.isPure() || isOpaqueCopy(instruction) || (isNear && crossesLanes(instruction)));
  }

  /// Whether `value` can be computed in all lanes where it stands.
  bool canWiden(Value value) const {
    const Instruction& instruction = function[value];
    return instruction.op == Op::Phi ? isEnteredTogether(instruction.block)
                                     : crossesLanes(instruction) || onlyLoads(instruction);
  }

  void survey() {
    uint32_t splits = 0;
    for (Block block : function.blocks()) {
      splitsBefore.push_back(splits);
      const Value last = function.terminator(block);
      splits += function.op(last) == Op::CondBr && function[function.operand(last, 0)].divergent;
    }
    std::vector<Buckets<Value>::Entry> uses;
    std::vector<Value> filled;
    std::vector<Value> partial;
    uint32_t calls = 0;
    uint32_t stretch = 0;
    for (Block block : function.blocks()) {
      ++stretch;
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        callsBefore[value] = calls += instruction.op == Op::Call;
        stretches[value] = stretch += instruction.is(Intrinsic::kill) || instruction.is(Intrinsic::keep_lanes);
        if (setsInactiveLanes(instruction))
          filled.push_back(value);
        else if (!endsRegion(instruction))
          for (Value operand : function.operands(value))
            uses.push_back({operand.index, value});
        if (instruction.divergent && !canRepeat(value, value) && !canWiden(value))
          partial.push_back(value);
      }
    }
    const Buckets<Value> users(function.valueCount(), uses);
    auto spread = [&](std::vector<Value>& pending, IndexMap<Value, bool>& marks, bool onlyDivergent) {
      while (!pending.empty()) {
        const Value value = pending.back();
        pending.pop_back();
        if (marks[value] || (onlyDivergent && !function[value].divergent))
          continue;
        marks[value] = true;
        llvm::append_range(pending, users[value.index]);
      }
    };
    spread(filled, isFilled, false);
    spread(partial, isPartial, true);
  }

  /// A callee may overwrite the registers in which values are kept.
  bool outlivesCall(Value value, Value place) const {
    const Block loop = loops.outermostLoopLeft(function[place].block, function[value].block);
    return callsBefore[loop ? function.terminator(loops.latch(loop)) : place] != callsBefore[value];
  }

  std::span<const Value> widenedOperands(Value value) const {
    if (function[value].is(Intrinsic::set_inactive_chain_arg))
      return {};
    return function.operands(value).subspan(setsInactiveLanes(function[value]));
  }

  /// Plans how `owner` gets `root`, just ahead of `place`.
  void addRegion(Value owner, Value root, Value place, bool onlyQuads) {
    Region region{root, onlyQuads};
    std::vector<Value> inputs;
    llvm::DenseSet<uint32_t> reached;
    llvm::SmallVector<std::pair<Value, bool>, 16> pending{{root, false}};
    while (!pending.empty()) {
      const auto [value, isExpanded] = pending.pop_back_val();
      if (isExpanded)
        region.members.push_back(value);
      if (isExpanded || !function[value].block || !reached.insert(value.index).second)
        continue;
      if (reached.size() > maxExpressionSize)
        fail("an expression in whole-wave mode has more than ", maxExpressionSize, " instructions");
      if (value != place && !canRepeat(value, place)) {
        inputs.push_back(value);
        continue;
      }
      pending.emplace_back(value, true);
      for (Value operand : widenedOperands(value))
        pending.emplace_back(operand, false);
    }

    llvm::DenseSet<uint32_t> seenByOthers;
    if (!endsRegion(function[owner]))
      seenByOthers.insert(root.index);
    for (Value member : llvm::reverse(region.members)) {
      if (isOpaqueCopy(function[member]))
        plan.copies.insert(member.index);
      if (function[member].is(Intrinsic::set_inactive_chain_arg))
        plan.kept[chainArgumentOf(function, member).index] = Keeping::AllLanes;
      if (crossesLanes(function[member]) || seenByOthers.contains(member.index))
        for (Value operand : widenedOperands(member))
          seenByOthers.insert(operand.index);
    }
    for (Value input : inputs) {
      if (keep(input, place, onlyQuads, seenByOthers.contains(input.index)))
        region.keptInputs.push_back(input);
      else if (!function[input].divergent)
        region.uniformInputs.push_back(input);
    }
    plan.regions[owner.index].push_back(std::move(region));
  }

  /// Keeps `input` if its inactive lanes can matter, and says whether it is kept.
  bool keep(Value input, Value place, bool onlyQuads, bool isSeenByOthers) {
    const Instruction& instruction = function[input];
    const bool canKeep = instruction.type != i1 && !outlivesCall(input, place);
    const bool needsAllLanes = isFilled[input] || (instruction.divergent && crossesLanes(instruction));
    if (needsAllLanes && (!canKeep || !canWiden(input)) && (isFilled[input] || onlyQuads))
      fail("whole-wave mode is not supported across a call, a write of memory or the end of a divergent branch");
    if (!canKeep || (!needsAllLanes && (!instruction.divergent || !isSeenByOthers)))
      return false;
    if (canWiden(input) && (needsAllLanes || !isPartial[input])) {
      if (plan.kept.try_emplace(input.index, instruction.op == Op::Phi ? Keeping::Merged : Keeping::Computed).second)
        unplanned.emplace_back(input, onlyQuads);
    } else if (stretches[input] != stretches[place]) {
      // Lanes that have computed it may have been turned off since.
      plan.kept.try_emplace(input.index, Keeping::ActiveLanes);
    }
    return plan.kept.contains(input.index);
  }

  const Function& function;
  const LoopForest& loops;
  WholeWavePlan plan;
  llvm::SmallVector<std::pair<Value, bool>> unplanned; ///< kept values without their regions, and `onlyQuads`
  IndexMap<Value, bool> isFilled;                      ///< depends on what the program has put into inactive lanes
  IndexMap<Value, bool> isPartial;                     ///< depends on something that inactive lanes lack
  IndexMap<Value, uint32_t> callsBefore;               ///< itself included
  IndexMap<Value, uint32_t> stretches;                 ///< numbers the runs of code in which EXEC stays the same
  std::vector<uint32_t> splitsBefore;                  ///< the divergent branches ahead of each block
};

} // namespace

bool endsRegion(const Instruction& instruction) {
  return instruction.is(Intrinsic::strict_wwm) || instruction.is(Intrinsic::wwm) ||
         instruction.is(Intrinsic::strict_wqm);
}

bool setsInactiveLanes(const Instruction& instruction) {
  return instruction.is(Intrinsic::set_inactive) || instruction.is(Intrinsic::set_inactive_chain_arg);
}

Value chainArgumentOf(const Function& function, Value call) {
  Value argument = function.operand(call, 1);
  while (llvm::is_contained({Op::Bitcast, Op::AnyExt, Op::Trunc}, function.op(argument)))
    argument = function.operand(argument, 0);
  if (function.op(argument) != Op::Input || !function[argument].divergent)
    fail("the second operand of llvm.amdgcn.set.inactive.chain.arg must be an argument in a VGPR");
  return argument;
}

WholeWavePlan planWholeWave(const Function& function) {
  for (Value value(0); value.index < function.valueCount(); ++value.index)
    if (endsRegion(function[value]))
      return Planner(function).run();
  return WholeWavePlan();
}

} // namespace swell::select
