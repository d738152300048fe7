// Counts a loop's rounds by running the few instructions that its test depends on. So any recurrence will do, such as a
// halving. A number may also be an unknown start plus a known distance, as in `for (i = n; i < n + 4; ++i)`.

#include "opt/loops/trip_count.h"

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/fold.h"

#include <algorithm>

namespace swell::opt {

using namespace ir;

namespace {

constexpr size_t maxSliceSize = 24;
constexpr unsigned maxUndecidedRounds = 32;
constexpr unsigned maxTests = 4;
constexpr int64_t maxDistance = 1 << 30;
constexpr Flags noWrap = flag::NoSignedWrap | flag::NoUnsignedWrap;

/// A constant, or else `base` plus a distance. The flags say in which senses the sum is exact.
struct Number {
  Value base;
  int64_t distance = 0; ///< or the bits of the constant
  Flags flags = noWrap;
};
using MaybeNumber = std::optional<Number>;

class Simulation {
public:
  Simulation(const Function& function, KnownBitsAnalysis& known, Block header)
      : function(function), known(known), loops(loopsOf(function)), header(header),
        entryEdge(function.predecessorIndex(header, loops.preheader(header))) {}

  std::optional<TripCount> run(Block test, unsigned mostRounds) {
    const Value condition = function.operand(function.terminator(test), 0);
    TripCount count{test, !loops.contains(header, function[test].successors[0])};
    collectSlice(condition);
    numbers.assign(slice.size(), {});
    for (; count.lastRound < mostRounds && count.lastRound - count.sureRounds < maxUndecidedRounds; ++count.lastRound) {
      runRound(count.lastRound == 0 ? entryEdge : 1 - entryEdge);
      std::optional<uint64_t> outcome = constantOf(condition);
      if (outcome == count.leavesIf)
        return count;
      count.sureRounds += outcome && count.isExact();
    }
    return std::nullopt;
  }

private:
  bool isInLoop(Value value) const { return loops.contains(header, function[value].block); }
  bool isCounter(Value value) const { return function.op(value) == Op::Phi && function[value].block == header; }

  /// Lists what `root` depends on in the loop, each after its operands but for the phis of the header.
  void collectSlice(Value root) {
    slice.clear();
    add(root, 0);
    for (size_t index = 0; index < slice.size(); ++index)
      if (isCounter(slice[index]))
        add(function.operand(slice[index], 1 - entryEdge), 0);
  }

  void add(Value value, unsigned depth) {
    const Instruction& instruction = function[value];
    if (!isInLoop(value) || depth + slice.size() >= maxSliceSize || llvm::is_contained(slice, value) ||
        !instruction.type.isInteger() || instruction.type.isVector() || instruction.type.bits() > 64)
      return;
    if (instruction.isPure())
      for (Value operand : function.operands(value))
        add(operand, depth + 1);
    if (instruction.isPure() || isCounter(value))
      slice.push_back(value);
  }

  void runRound(unsigned edge) {
    llvm::SmallVector<MaybeNumber, maxSliceSize> next;
    for (Value value : slice)
      next.push_back(isCounter(value) ? numberOf(function.operand(value, edge)) : std::nullopt);
    numbers = next;
    for (auto [index, value] : llvm::enumerate(slice))
      if (!isCounter(value))
        numbers[index] = compute(value);
  }

  MaybeNumber numberOf(Value value) const {
    if (const Value* place = std::ranges::find(slice, value); place != slice.end())
      return numbers[place - slice.begin()];
    if (std::optional<uint64_t> bits = function.constantBits(value))
      return Number{{}, int64_t(*bits)};
    if (isInLoop(value) || function.op(value) == Op::Undef)
      return std::nullopt;
    MaybeNumber sum;
    if (isSum(value) && function.isConstant(function.operand(value, 1)))
      sum = advance({function.operand(value, 0)}, value, function[function.operand(value, 1)].immediate);
    return sum.value_or(Number{value});
  }

  std::optional<uint64_t> constantOf(Value value) const {
    MaybeNumber number = numberOf(value);
    return number && !number->base ? std::optional(uint64_t(number->distance)) : std::nullopt;
  }

  bool isSum(Value value) const { return function.op(value) == Op::Add || function.op(value) == Op::PtrAdd; }

  MaybeNumber advance(Number number, Value sum, uint64_t bits) const {
    const Instruction& instruction = function[sum];
    const int64_t step = signExtend(bits, instruction.type.bits());
    if (instruction.type.bits() < 32 || step <= -maxDistance || step >= maxDistance ||
        std::abs(number.distance + step) >= maxDistance)
      return std::nullopt;
    Flags flags = instruction.flags;
    if (instruction.op == Op::PtrAdd)
      flags = flags & noWrap ? flag::NoUnsignedWrap : 0;
    if (step < 0)
      flags &= ~flag::NoUnsignedWrap;
    return Number{number.base, number.distance + step, number.flags & flags};
  }

  MaybeNumber compute(Value value) {
    std::optional<uint64_t> bits = evaluate(function, value, [&](Value operand) { return constantOf(operand); });
    if (!bits && function.op(value) == Op::ICmp)
      bits = compare(value);
    if (bits)
      return Number{{}, int64_t(*bits)};
    if (!isSum(value))
      return std::nullopt;
    for (unsigned side : {0, 1}) {
      MaybeNumber number = numberOf(function.operand(value, side));
      std::optional<uint64_t> step = constantOf(function.operand(value, 1 - side));
      if (number && step && (side == 0 || function.op(value) == Op::Add))
        return advance(*number, value, *step);
    }
    return std::nullopt;
  }

  std::optional<uint64_t> compare(Value comparison) {
    const Predicate predicate = function[comparison].predicate();
    const MaybeNumber a = numberOf(function.operand(comparison, 0));
    const MaybeNumber b = numberOf(function.operand(comparison, 1));
    const unsigned bits = function.type(function.operand(comparison, 0)).bits();
    if (!a || !b || !a->base || bits < 32 || bits > 64)
      return std::nullopt;
    if (a->base == b->base) {
      const Flags needed = isSigned(predicate) ? flag::NoSignedWrap : flag::NoUnsignedWrap;
      // Distances within the low zeros of the start cannot carry.
      const bool cannotCarry =
          std::bit_width(uint64_t(a->distance | b->distance)) <= std::min(known(a->base).trailingZeros(), 31u);
      if (!isEquality(predicate) && !(a->flags & b->flags & needed) && !cannotCarry)
        return std::nullopt;
      return evaluateComparison(predicate, a->distance + maxDistance, b->distance + maxDistance, 64);
    }
    // A small start, such as a work-item's id, leaves only a few rounds in doubt.
    const KnownBits start = known(a->base);
    if (b->base || isEquality(predicate) || start.maybeOnes() >= maxDistance || a->distance < 0)
      return std::nullopt;
    const bool atLeast = evaluateComparison(predicate, start.ones + a->distance, b->distance, bits);
    const bool atMost = evaluateComparison(predicate, start.maybeOnes() + a->distance, b->distance, bits);
    return atLeast == atMost ? std::optional(atLeast) : std::nullopt;
  }

  const Function& function;
  KnownBitsAnalysis& known;
  const LoopForest& loops;
  Block header;
  unsigned entryEdge;
  llvm::SmallVector<Value, maxSliceSize> slice;
  llvm::SmallVector<MaybeNumber, maxSliceSize> numbers; ///< of the slice, in the current round
};

/// A strict order that implies `predicate`, for a counter that goes up or down to its bound.
std::optional<Predicate> orderImplying(Predicate predicate, bool goesUp) {
  using enum Predicate;
  constexpr std::pair<Predicate, Predicate> upwards[] = {{Ne, Ult}, {Ult, Ult}, {Ule, Ult}, {Slt, Slt}, {Sle, Slt}};
  for (auto [implied, order] : upwards)
    if (predicate == (goesUp ? implied : swapped(implied)))
      return goesUp ? order : swapped(order);
  return std::nullopt;
}

} // namespace

std::optional<TripCount> findTripCount(const Function& function, KnownBitsAnalysis& known, Block header,
                                       unsigned mostRounds) {
  const LoopForest& loops = loopsOf(function);
  auto isOutside = [&](Block block) { return !loops.contains(header, block); };
  Simulation simulation(function, known, header);
  std::optional<TripCount> best;
  unsigned tests = 0;
  for (Block block : loops.blocks(header)) {
    if (loops.loopOf(block) != header || std::ranges::none_of(function[block].successors, isOutside) ||
        !dominatorsOf(function).dominates(block, loops.latch(header)) || ++tests > maxTests)
      continue;
    if (std::optional<TripCount> count = simulation.run(block, best ? best->lastRound : mostRounds))
      best = count;
  }
  return best;
}

std::optional<Counter> findCounter(const Function& function, Block header) {
  const LoopForest& loops = loopsOf(function);
  const Block latch = loops.latch(header);
  const Value test = function[latch].successors.size() == 2 ? function.operand(function.terminator(latch), 0) : Value();
  if (!test || function.op(test) != Op::ICmp)
    return std::nullopt;
  const bool isBoundFirst = !loops.contains(header, function[function.operand(test, 0)].block);
  const Value next = function.operand(test, isBoundFirst);
  const Value bound = function.operand(test, !isBoundFirst);
  if ((function.op(next) != Op::Add && function.op(next) != Op::PtrAdd) ||
      (function.type(next) != i32 && function.type(next) != i64) || loops.contains(header, function[bound].block))
    return std::nullopt;
  const Value phi = function.operand(next, 0);
  const int64_t step = function.signedConstant(function.operand(next, 1)).value_or(0);
  constexpr int64_t maxStep = 1 << 24;
  if (function.op(phi) != Op::Phi || function[phi].block != header || step == 0 || step > maxStep || step < -maxStep ||
      function.operand(phi, function.predecessorIndex(header, latch)) != next)
    return std::nullopt;
  Predicate stays =
      function[latch].successors[0] == header ? function[test].predicate() : inverse(function[test].predicate());
  stays = isBoundFirst ? swapped(stays) : stays;
  const std::optional<Predicate> order = orderImplying(stays, step > 0);
  return order ? std::optional(Counter{phi, step, bound, *order}) : std::nullopt;
}

} // namespace swell::opt
