// Turns a switch into two-way branches. There is no jump table, since the lanes of a wave may each go their own way.

#include "ir/builder.h"
#include "opt/control_flow/shape.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <utility>

namespace swell::opt {

using namespace ir;

namespace {

/// Consecutive case values with one target.
struct CaseRange {
  uint64_t low;
  uint64_t high;
  Block target;
};

/// Builds a balanced tree of unsigned comparisons, whose leaves test a few ranges in turn.
class SwitchLowering {
public:
  SwitchLowering(Function& function, Block block)
      : function(function), builder(function, function.terminator(block)), block(block),
        terminator(function.terminator(block)), selector(function.operand(terminator, 0)),
        targets(std::exchange(function[block].successors, {})), fallback(targets[0]) {}

  void run() {
    for (Block target : targets)
      detach(target);
    function.remove(terminator);
    if (function.type(selector).bits() > 64)
      return buildWideChain();
    std::vector<CaseRange> ranges = collectRanges();
    buildTree(block, ranges, 0, lowBitMask(function.type(selector).bits()));
  }

private:
  static constexpr size_t maxRangesInLeaf = 3;

  /// Removes one of the switch's edges to `target`, and keeps what the phis took from it.
  void detach(Block target) {
    const unsigned index = function.predecessorIndex(target, block);
    if (auto [entry, isNew] = phiOperands.try_emplace(target.index); isNew)
      for (Value phi : function.phis(target))
        entry->second.emplace_back(phi, function.operand(phi, index));
    function.removePredecessor(target, index);
  }

  void completePhis(Block target) {
    if (auto entry = phiOperands.find(target.index); entry != phiOperands.end())
      for (auto [phi, operand] : entry->second)
        function.addOperand(phi, operand);
  }

  void jump(Block target) {
    builder.br(target);
    completePhis(target);
  }

  void branch(Value condition, Block ifTrue, Block ifFalse) {
    builder.condBr(condition, ifTrue, ifFalse);
    completePhis(ifTrue);
    completePhis(ifFalse);
  }

  bool isFallbackUnreachable() const {
    Value first = function[fallback].first;
    return first && function.op(first) == Op::Unreachable;
  }

  std::vector<CaseRange> collectRanges() const {
    std::vector<CaseRange> cases;
    for (unsigned index = 1; index < targets.size(); ++index) {
      uint64_t value = function[function.operand(terminator, index)].immediate;
      if (targets[index] != fallback)
        cases.push_back({value, value, targets[index]});
    }
    std::ranges::sort(cases, {}, &CaseRange::low);
    std::vector<CaseRange> ranges;
    for (CaseRange next : cases) {
      if (!ranges.empty() && ranges.back().target == next.target && ranges.back().high + 1 == next.low)
        ranges.back().high = next.high;
      else
        ranges.push_back(next);
    }
    return ranges;
  }

  /// Fills `from`, where the selector is known to lie from `low` to `high`. The recursion halves `ranges`.
  void buildTree(Block from, std::span<const CaseRange> ranges, uint64_t low, uint64_t high) {
    builder.insertAtEnd(from);
    if (ranges.size() <= maxRangesInLeaf)
      return buildLeaf(ranges, low, high);
    size_t middle = ranges.size() / 2;
    uint64_t pivot = ranges[middle].low;
    Block below = function.addBlock();
    Block above = function.addBlock();
    builder.condBr(builder.icmp(Predicate::Ult, selector, pivot), below, above);
    buildTree(below, ranges.first(middle), low, pivot - 1);
    buildTree(above, ranges.subspan(middle), pivot, high);
  }

  void buildLeaf(std::span<const CaseRange> ranges, uint64_t low, uint64_t high) {
    llvm::SmallVector<CaseRange, maxRangesInLeaf> tests(ranges.begin(), ranges.end());
    bool coversAll = !ranges.empty() && ranges.front().low == low && ranges.back().high == high;
    for (size_t index = 1; index < ranges.size(); ++index)
      coversAll &= ranges[index - 1].high + 1 == ranges[index].low;
    Block last = !ranges.empty() && (coversAll || isFallbackUnreachable()) ? ranges.back().target : fallback;
    auto dropTestsFor = [&](Block target) {
      tests.erase(std::ranges::remove(tests, target, &CaseRange::target).begin(), tests.end());
    };

    dropTestsFor(last);
    if (tests.empty())
      jump(last);
    while (!tests.empty()) {
      Block target = tests.front().target;
      Value condition = builder.boolean(false);
      for (CaseRange range : tests)
        if (range.target == target)
          condition = builder.bitOr(condition, isWithin(range));
      dropTestsFor(target);
      Block next = tests.empty() ? last : function.addBlock();
      branch(condition, target, next);
      builder.insertAtEnd(next);
    }
  }

  Value isWithin(CaseRange range) {
    if (range.low == range.high)
      return builder.icmp(Predicate::Eq, selector, range.low);
    return builder.icmp(Predicate::Ule, builder.add(selector, -range.low), range.high - range.low);
  }

  void buildWideChain() {
    builder.insertAtEnd(block);
    for (unsigned index = 1; index < targets.size(); ++index) {
      Block next = function.addBlock();
      branch(builder.icmp(Predicate::Eq, selector, function.operand(terminator, index)), targets[index], next);
      builder.insertAtEnd(next);
    }
    jump(fallback);
  }

  Function& function;
  Builder builder;
  Block block;
  Value terminator;
  Value selector;
  llvm::SmallVector<Block, 2> targets;
  Block fallback;
  llvm::DenseMap<uint32_t, llvm::SmallVector<std::pair<Value, Value>, 2>> phiOperands;
};

} // namespace

void lowerSwitch(Function& function, Block block) {
  SwitchLowering(function, block).run();
}

} // namespace swell::opt
