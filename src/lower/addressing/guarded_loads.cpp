// A guarded load whose result is unpacked under the same guard must be awaited there, so a row of them, as at the
// border of an image, runs one at a time. This leaves only the load under the guard: what depends on it moves to the
// join and ends in a select, from where sinking takes it past the other loads.

#include "ir/builder.h"
#include "lower/addressing/addressing.h"

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

/// These then run whether the guard holds or not.
constexpr size_t mostDeferred = 12;

/// Finds the last load of a block and what depends on it, if all of that could run after the block.
bool findDependents(const Function& function, Block arm, llvm::SmallVectorImpl<Value>& dependents) {
  for (Value value : function.instructions(arm)) {
    const Instruction& instruction = function[value];
    auto depends = [&](Value operand) { return llvm::is_contained(dependents, operand); };
    auto isAvailable = [&](Value operand) { return depends(operand) || function[operand].block != arm; };
    if (std::ranges::any_of(function.operands(value), depends)) {
      if (!instruction.isSpeculatable() || dependents.size() > mostDeferred ||
          !std::ranges::all_of(function.operands(value), isAvailable))
        return false;
      dependents.push_back(value);
    } else if (instruction.op == Op::Load && instruction.divergent &&
               instruction.memory.space == AddressSpace::Global) {
      if (!dependents.empty())
        return false;
      dependents.push_back(value);
    }
  }
  return std::ranges::any_of(dependents, [&](Value each) {
    return function.op(each) != Op::Load && function.op(each) != Op::Extract && function.op(each) != Op::Bitcast;
  });
}

void deferUses(Function& function, Block head, unsigned side) {
  const Block arm = function[head].successors[side];
  const Block join = function[head].successors[1 - side];
  llvm::SmallVector<Value, 16> dependents;
  if (function[arm].predecessors.size() != 1 || function[arm].successors.size() != 1 ||
      function[arm].successors[0] != join || function[join].predecessors.size() != 2 || join < arm ||
      !findDependents(function, arm, dependents))
    return;
  const unsigned fromArm = function[join].predecessors[1] == arm;
  const Value load = dependents.front();
  const Value condition = function.operand(function.terminator(head), 0);
  const Value first = function.firstNonPhi(join);
  llvm::SmallVector<Value, 8> phis;
  for (Value phi : function.phis(join))
    if (function.operand(phi, fromArm) != load && llvm::is_contained(dependents, function.operand(phi, fromArm)))
      phis.push_back(phi);

  Builder builder(function, first);
  const Value loaded = builder.phi(join, function.type(load), {load, load});
  function.setOperand(loaded, 1 - fromArm, builder.undef(function.type(load)));
  function[loaded].divergent = true;
  for (Value value : llvm::drop_begin(dependents)) {
    for (unsigned index = 0; index < function[value].operandCount(); ++index)
      if (function.operand(value, index) == load)
        function.setOperand(value, index, loaded);
    function.insert(value, join, first);
  }
  for (Value phi : phis) {
    const Value taken = function.operand(phi, side ? 1 - fromArm : fromArm);
    const Value other = function.operand(phi, side ? fromArm : 1 - fromArm);
    function.replace(phi, builder.select(condition, taken, other));
  }
}

} // namespace

void deferGuardedUses(Function& function) {
  for (Block head : function.blocks())
    if (function[head].successors.size() == 2 && function[function.terminator(head)].divergent)
      for (unsigned side : {0, 1})
        deferUses(function, head, side);
}

} // namespace swell::lower
