// Software pipelining of loads (Mowry, Lam and Gupta, ASPLOS 1992), for loops of one block. A load that fills LDS
// ahead of a barrier is made a round early, so that it arrives while the work-group computes on the present tile.
//
// No new address is touched: the first round's load moves to the preheader, and the last round loads its own again.

#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "lower/addressing/addressing.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

/// What is loaded early holds its registers all through the loop.
constexpr unsigned mostDwords = 16;
/// How deep the computation of an address, or of the loop's condition, is followed.
constexpr unsigned maxDepth = 10;

class Prefetcher {
public:
  Prefetcher(Function& function, Block loop, Block preheader)
      : function(function), builder(function), loop(loop), preheader(preheader),
        backEdge(function[loop].predecessors[1] == loop), condition(function.operand(function.terminator(loop), 0)) {}

  void run() {
    survey();
    if (wanted.empty() || !isPredictable(condition, 0))
      return;
    unsigned dwords = 0;
    for (Value load : wanted)
      if (isPredictable(function.operand(load, 0), 0) && (dwords += function.type(load).dwords()) <= mostDwords)
        prefetch(load);
  }

private:
  using Copies = llvm::SmallDenseMap<uint32_t, Value, 16>;

  bool isInside(Value value) const { return function[value].block == loop; }

  void wantLoadsBehind(Value value, unsigned depth) {
    if (!isInside(value) || depth > maxDepth || !seen.insert(value.index).second)
      return;
    if (isStableLoad(function[value]) && !isSegment(function[value].memory.space))
      wanted.push_back(value);
    else if (function[value].isPure() && function.op(value) != Op::Phi)
      for (Value operand : function.operands(value))
        wantLoadsBehind(operand, depth + 1);
  }

  void survey() {
    llvm::SmallVector<Value, 8> stored;
    for (Value value : function.instructions(loop)) {
      const Instruction& instruction = function[value];
      if (instruction.op == Op::Store && instruction.memory.space == AddressSpace::Local)
        stored.push_back(function.operand(value, 1));
      else if (instruction.is(Intrinsic::s_barrier))
        for (Value data : std::exchange(stored, {}))
          wantLoadsBehind(data, 0);
    }
  }

  /// Whether the value follows from induction variables and invariants alone, and so is known a round ahead.
  bool isPredictable(Value value, unsigned depth) {
    if (!isInside(value))
      return true;
    if (auto known = predictable.find(value.index); known != predictable.end())
      return known->second;
    if (function.op(value) == Op::Phi)
      predictable[value.index] = true; // until its next value proves otherwise
    auto follows = [&](Value operand) { return isPredictable(operand, depth + 1); };
    const bool result = depth < maxDepth &&
                        (function.op(value) == Op::Phi ? follows(function.operand(value, backEdge))
                                                       : function[value].isSpeculatable() &&
                                                             std::ranges::all_of(function.operands(value), follows));
    return predictable[value.index] = result;
  }

  /// Computes `value` again, from what `valueOfPhi` gives for each phi.
  Value recompute(Value value, Copies& copies, llvm::function_ref<Value(Value)> valueOfPhi) {
    if (!isInside(value))
      return value;
    if (Value copy = copies.lookup(value.index))
      return copy;
    if (function.op(value) == Op::Phi)
      return copies[value.index] = valueOfPhi(value);
    llvm::SmallVector<Value, 3> operands;
    for (Value operand : function.operands(value))
      operands.push_back(recompute(operand, copies, valueOfPhi));
    return copies[value.index] = builder.emit(function[value], operands);
  }

  void prefetch(Value load) {
    builder.insertAtEnd(preheader);
    builder.location = function[load].location;
    const Value first = recompute(load, firstRound, [&](Value phi) { return function.operand(phi, 1 - backEdge); });
    builder.insertAtEnd(loop);
    builder.location = function[load].location;
    const Value next = recompute(load, nextRound, [&](Value phi) {
      const Value later = function.operand(phi, backEdge);
      return function[loop].successors[0] == loop ? builder.select(condition, later, phi)
                                                  : builder.select(condition, phi, later);
    });
    const Value carried = builder.phi(loop, function.type(load), {first, first});
    function.setOperand(carried, backEdge, next);
    function[carried].divergent = function[next].divergent;
    function.replace(load, carried);
  }

  Function& function;
  Builder builder;
  const Block loop;
  const Block preheader;
  const unsigned backEdge;
  const Value condition;
  llvm::SmallVector<Value, 8> wanted;
  llvm::SmallDenseSet<uint32_t, 16> seen;
  llvm::SmallDenseMap<uint32_t, bool, 16> predictable;
  Copies firstRound;
  Copies nextRound;
};

} // namespace

void prefetchLoads(Function& function) {
  const LoopForest& loops = loopsOf(function);
  for (Block loop : loops.headers())
    if (loops.latch(loop) == loop && function[loop].successors.size() == 2)
      Prefetcher(function, loop, loops.preheader(loop)).run();
}

} // namespace swell::lower
