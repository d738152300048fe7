// Replaces the lanes' atomic operations on one address by a single one for the wave, and works out what each lane would
// have seen. It asks for divergence only in a function that has atomics.

#include "ir/analysis/divergence.h"
#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "lower/expand/expand.h"

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

struct Combination {
  AtomicOp atomic;
  Op op;
};

constexpr Combination combinations[] = {
    {AtomicOp::Add, Op::Add},   {AtomicOp::Sub, Op::Sub},   {AtomicOp::Xor, Op::Xor},
    {AtomicOp::And, Op::And},   {AtomicOp::Or, Op::Or},     {AtomicOp::SMax, Op::SMax},
    {AtomicOp::SMin, Op::SMin}, {AtomicOp::UMax, Op::UMax}, {AtomicOp::UMin, Op::UMin},
};

const Combination* combinationFor(const Function& function, Value value) {
  const Instruction& atomic = function[value];
  if (atomic.op != Op::AtomicRmw || atomic.memory.has(access::Volatile) || (atomic.type != i32 && atomic.type != i64) ||
      (atomic.memory.space != AddressSpace::Global && atomic.memory.space != AddressSpace::Local))
    return nullptr;
  const Combination* found = std::ranges::find(combinations, atomic.memory.atomicOp, &Combination::atomic);
  return found == std::end(combinations) ? nullptr : found;
}

/// Loops are not closed yet, so a value from inside one may differ between the lanes that have left it.
bool hasUniformOperands(const Function& function, const LoopForest& loops, Value user) {
  return std::ranges::all_of(function.operands(user), [&](Value operand) {
    Block loop = function[operand].block ? loops.loopOf(function[operand].block) : Block();
    return !function[operand].divergent && (!loop || loops.contains(loop, function[user].block));
  });
}

/// Whether the branch that leads to `block` lets only one work-item of a row through, as `if (id == 0)` does.
bool admitsOneLane(const Function& function, Block block) {
  if (function[block].predecessors.size() != 1)
    return false;
  Block from = function[block].predecessors[0];
  if (function[from].successors.size() != 2)
    return false;
  Value condition = function.operand(function.terminator(from), 0);
  Predicate wanted = function[from].successors[0] == block ? Predicate::Eq : Predicate::Ne;
  if (function.op(condition) != Op::ICmp || function[condition].predicate() != wanted ||
      function[function.operand(condition, 1)].divergent)
    return false;
  const Instruction& position = function[function.operand(condition, 0)];
  return position.is(Intrinsic::workitem_id_x) || position.is(Intrinsic::mbcnt_lo) || position.is(Intrinsic::mbcnt_hi);
}

/// What `count` lanes with the same `operand` amount to, for an operation where the number matters.
Value repeated(Builder& builder, Op op, Value operand, Value count) {
  return builder.mul(operand, builder.zext(builder.type(operand), op == Op::Xor ? builder.bitAnd(count, 1) : count));
}

Value readFirstLane(Builder& builder, Value value) {
  llvm::SmallVector<Value, 2> dwords;
  for (unsigned index = 0; index < builder.type(value).dwords(); ++index)
    dwords.push_back(builder.intrinsic(Intrinsic::readfirstlane, i32, {builder.dword(value, index)}));
  return builder.bitcast(builder.type(value), builder.buildVector(dwords));
}

void combine(Function& function, Value atomic, Op op) {
  Builder builder(function, atomic);
  Type type = function.type(atomic);
  Type maskType = Type::integer(function.subtarget.waveSize);
  Value operand = function.operand(atomic, 1);
  Value active = builder.intrinsic(Intrinsic::ballot, maskType, {builder.boolean(true)});
  Value rank = builder.intrinsic(Intrinsic::mbcnt_lo, i32, {builder.low(active), builder.int32(0)});
  if (!function.subtarget.isWave32())
    rank = builder.intrinsic(Intrinsic::mbcnt_hi, i32, {builder.high(active), rank});
  Value isFirst = builder.icmp(Predicate::Eq, rank, 0);
  bool counts = op == Op::Add || op == Op::Sub || op == Op::Xor;

  Block head = function[atomic].block;
  Block tail = function.splitBlock(atomic);
  Block single = function.addBlock();
  builder.insertAtEnd(head);
  builder.condBr(isFirst, single, tail);

  builder.insertAtEnd(single);
  Value total =
      counts ? repeated(builder, op, operand, builder.trunc(i32, builder.unary(Op::PopCount, active))) : operand;
  Value done = builder.append(function[atomic], {function.operand(atomic, 0), total});
  builder.br(tail);

  // Each lane sees what it would have if the lanes had taken turns.
  builder.insertBefore(atomic);
  Value old = readFirstLane(builder, builder.phi(tail, type, {builder.undef(type), done}));
  function.replace(atomic, counts ? builder.binary(op, old, repeated(builder, op, operand, rank))
                                  : builder.select(isFirst, old, builder.binary(op, old, operand)));
}

bool hasAtomics(const Function& function) {
  for (Value value(0); value.index < function.valueCount(); ++value.index)
    if (function.op(value) == Op::AtomicRmw)
      return true;
  return false;
}

} // namespace

opt::ChangedControlFlow combineAtomics(Function& function) {
  // A pixel shader's helper lanes are active but must not count.
  if (isShader(function.signature.convention) || !hasAtomics(function))
    return false;
  analyzeDivergence(function);
  const LoopForest& loops = loopsOf(function);
  const DominatorTree& dominators = dominatorsOf(function);
  IndexMap<Block, uint8_t> hasOneLane(function.blockCount());
  std::vector<Value> found;
  for (Block block : function.blocks()) {
    hasOneLane[block] = hasOneLane[dominators.parent(block)] || admitsOneLane(function, block);
    for (Value value : function.reversedInstructions(block))
      if (!hasOneLane[block] && combinationFor(function, value) && hasUniformOperands(function, loops, value))
        found.push_back(value);
  }
  for (Value atomic : found)
    combine(function, atomic, combinationFor(function, atomic)->op);
  return !found.empty();
}

} // namespace swell::lower
