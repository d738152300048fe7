// Strength reduction (Cocke and Kennedy, CACM 1977) of the one operation that is worth a register: a 32-bit multiply on
// the vector unit takes as long as four additions. Invariants have been hoisted. The arithmetic wraps, so it is exact.

#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "lower/addressing/addressing.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::lower {

using namespace ir;

namespace {

/// Each reduction holds a register or two all through its loop.
constexpr unsigned reductionsInLoop = 6;

/// `phi + offset`, where the phi grows by `step` in each round.
struct Induction {
  Value phi;
  Value step;
  Value offset;
};

class StrengthReducer {
public:
  explicit StrengthReducer(Function& function)
      : function(function), loops(loopsOf(function)), builder(function), reductions(function.blockCount()) {}

  void run() {
    for (Block block : function.blocks())
      if (Block loop = loops.loopOf(block))
        for (Value value : function.instructions(block))
          if (function.op(value) == Op::Mul && function[value].divergent && function.type(value) == i32)
            reductions[loop] +=
                reductions[loop] < reductionsInLoop && (reduce(value, 0, loop) || reduce(value, 1, loop));
  }

private:
  bool isInvariant(Value value, Block loop) const { return !loops.contains(loop, function[value].block); }
  unsigned backEdgeOf(Block loop) const { return function[loop].predecessors[1] == loops.latch(loop); }

  /// The two operands of a sum of a value and an invariant, in that order.
  std::pair<Value, Value> asSum(Value value, Block loop) const {
    if (function.op(value) == Op::Add || (function.op(value) == Op::Or && function[value].has(flag::Disjoint)))
      for (unsigned side : {0, 1})
        if (isInvariant(function.operand(value, 1 - side), loop))
          return {function.operand(value, side), function.operand(value, 1 - side)};
    return {};
  }

  Induction asInduction(Value value, Block loop) {
    auto [phi, offset] = asSum(value, loop);
    if (!phi)
      std::tie(phi, offset) = std::pair(value, builder.int32(0));
    if (function.op(phi) != Op::Phi || function[phi].block != loop)
      return {};
    auto [previous, step] = asSum(function.operand(phi, backEdgeOf(loop)), loop);
    return previous == phi ? Induction{phi, step, offset} : Induction();
  }

  /// Of `(uniform + invariant) * factor`, the scalar unit can do one product and the preheader the other.
  bool distribute(Value product, Value sum, Value factor, Block loop) {
    const auto [uniform, invariant] = asSum(sum, loop);
    if (!uniform || function[uniform].divergent || function[factor].divergent)
      return false;
    Value& hoisted = hoistedProducts[{loop.index, invariant.index, factor.index}];
    builder.insertAtEnd(loops.preheader(loop));
    hoisted = hoisted ? hoisted : builder.mul(invariant, factor);
    builder.insertBefore(product);
    function.replace(product, builder.add(builder.mul(uniform, factor), hoisted));
    return true;
  }

  bool reduce(Value product, unsigned side, Block loop) {
    const Value factor = function.operand(product, 1 - side);
    const auto [phi, step, offset] = asInduction(function.operand(product, side), loop);
    if (!isInvariant(factor, loop))
      return false;
    if (!phi)
      return distribute(product, function.operand(product, side), factor, loop);
    const unsigned backEdge = backEdgeOf(loop);
    builder.insertAtEnd(loops.preheader(loop));
    const Value first = builder.mul(builder.add(function.operand(phi, 1 - backEdge), offset), factor);
    const Value stride = builder.mul(step, factor);
    const Value reduced = builder.phi(loop, i32, {first, first});
    function[reduced].divergent = true;
    builder.insertAtEnd(loops.latch(loop));
    function.setOperand(reduced, backEdge, builder.add(reduced, stride));
    function.replace(product, reduced);
    return true;
  }

  Function& function;
  const LoopForest& loops;
  Builder builder;
  IndexMap<Block, unsigned> reductions;
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint32_t>, Value> hoistedProducts;
};

} // namespace

void reduceStrength(Function& function) {
  if (!loopsOf(function).headers().empty())
    StrengthReducer(function).run();
}

} // namespace swell::lower
