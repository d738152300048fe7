// Folds, rewrites and numbers values in one walk of a shaped function. What a rule builds is visited at once, so
// nothing repeats to a fixed point. Value numbering is dominator-based (Briggs, Cooper and Simpson, 1997).

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"
#include "ir/fold.h"
#include "ir/intrinsics.h"
#include "opt/rules/rewriter.h"

#include <algorithm>
#include <bit>

namespace swell::opt {

using namespace ir;

namespace {

/// The latest instruction seen for each computation, by open addressing.
class ValueTable {
public:
  explicit ValueTable(const Function& function)
      : function(function), entries(std::bit_ceil(function.valueCount() * 2)) {}

  /// The entry of an instruction like `value`, or else an empty one that now stands for it.
  Value& entryFor(Value value) {
    if (++insertions * 4 > entries.size() * 3)
      grow();
    uint32_t hash = hashOf(value);
    for (size_t slot = hash;; ++slot) {
      Entry& entry = entries[slot & (entries.size() - 1)];
      if (!entry.value)
        entry.hash = hash;
      if (!entry.value || (entry.hash == hash && areAlike(entry.value, value)))
        return entry.value;
    }
  }

private:
  struct Entry {
    Value value;
    uint32_t hash = 0;
  };

  uint32_t hashOf(Value value) const {
    constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
    const Instruction& instruction = function[value];
    uint64_t hash =
        (instruction.immediate * multiplier + instruction.type.key()) * multiplier + unsigned(instruction.op);
    uint64_t step = traitsOf(instruction.op) & trait::Commutative ? 1 : multiplier;
    for (Value operand : function.operands(value))
      hash = hash * step + (operand.index * multiplier ^ operand.index * multiplier >> 29);
    return uint32_t(hash * multiplier >> 32);
  }

  bool areAlike(Value a, Value b) const {
    const Instruction& first = function[a];
    const Instruction& second = function[b];
    // Floating-point permissions are not shared, lest a fast operation lose them to a careful one.
    constexpr Flags distinguishing = flag::FastMath | flag::ZeroIsPoison | flag::KeepsDenormals;
    if (first.op != second.op || first.type != second.type || first.immediate != second.immediate ||
        first.memory != second.memory || first.accuracy != second.accuracy ||
        (first.flags ^ second.flags) & distinguishing)
      return false;
    std::span<const Value> left = function.operands(a);
    std::span<const Value> right = function.operands(b);
    return std::ranges::equal(left, right) ||
           (traitsOf(first.op) & trait::Commutative && left[0] == right[1] && left[1] == right[0]);
  }

  void grow() {
    std::vector<Entry> larger(entries.size() * 2);
    for (Entry entry : entries) {
      size_t slot = entry.hash;
      while (entry.value && larger[slot & (larger.size() - 1)].value)
        ++slot;
      if (entry.value)
        larger[slot & (larger.size() - 1)] = entry;
    }
    entries = std::move(larger);
  }

  const Function& function;
  std::vector<Entry> entries;
  size_t insertions = 0;
};

class Simplifier {
public:
  Simplifier(Function& function, const RuleIndex& rules)
      : function(function), rules(rules), rewriter(function), dominators(dominatorsOf(function)),
        loops(loopsOf(function)), table(function), valueLimit(function.valueCount() * 8 + 1000) {}

  void run() {
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        pending.push_back(value);
        while (!pending.empty())
          visit(pending.pop_back_val());
      }
    }
  }

private:
  void visit(Value value) {
    if (!function[value].block || rewriter.removeIfDead(value))
      return;
    uint32_t firstNew = function.valueCount();
    Value replacement = function.op(value) == Op::Phi ? onlyIncomingValue(value) : Value();
    replacement = replacement ? replacement : rewrite(value);
    rewriter.countNewUses();
    if (replacement && replacement != value)
      rewriter.replace(value, replacement);
    else
      mergeWithEqual(value);
    for (uint32_t index = function.valueCount(); index-- > firstNew;)
      pending.push_back(Value(index));
  }

  Value rewrite(Value value) {
    const Instruction& instruction = function[value];
    if (function.valueCount() > valueLimit)
      return {};
    rewriter.builder.insertBefore(value);
    std::span<const Value> operands = function.operands(value);
    // The builder puts a constant on the right.
    const bool maySwap = traitsOf(instruction.op) & trait::Commutative || instruction.op == Op::ICmp;
    if (maySwap && function.isConstant(operands[0]) && !function.isConstant(operands[1]))
      return rewriter.builder.emit(instruction, operands);
    if (Value folded = fold(rewriter.builder, instruction, operands))
      return folded;
    const bool isPlain = !instruction.type.isVector() && instruction.type.bits() <= 64;
    for (const Rule& rule : rules[instruction.op])
      if (Value result = isPlain || rule.takesAnyType ? rule.apply(rewriter, value) : Value())
        return result;
    return {};
  }

  /// Whether `block` may use `value`. What a loop computes stays in it, since a phi may have to carry it out.
  bool isAvailable(Value value, Block block) const {
    Block home = function[value].block;
    return dominators.dominates(home, block) && (!loops.loopOf(home) || loops.contains(loops.loopOf(home), block));
  }

  Value onlyIncomingValue(Value phi) const {
    Value only;
    Value undefined;
    for (Value operand : function.operands(phi)) {
      if (function.op(operand) == Op::Undef)
        undefined = operand;
      else if (only && operand != only && operand != phi)
        return {};
      else if (operand != phi)
        only = operand;
    }
    if (!only || function.isConstant(only))
      return only ? only : undefined;
    Block block = function[phi].block;
    Block home = function[only].block;
    bool staysInLoops = !function[phi].divergent && dominators.dominates(home, block);
    bool isMoreDivergent = function[only].divergent && !function[phi].divergent;
    return home != block && !isMoreDivergent && (staysInLoops || isAvailable(only, block)) ? only : Value();
  }

  /// Moves `value` out of one side of a branch, for the sake of an equal one in `block`: on the other side or at the
  /// join, or anywhere if the branch is divergent, since a wave seldom skips a side of that.
  bool hoistFor(Value value, Block block) {
    constexpr unsigned reach = 12; // in blocks, through which the value then holds a register
    const Instruction& instruction = function[value];
    const Block head = dominators.parent(instruction.block);
    auto isThere = [&](Value operand) {
      return !function[operand].block || dominators.dominates(function[operand].block, head);
    };
    if (function.analyses.form < Form::LoopClosed || !instruction.isSpeculatable() ||
        block.index - head.index > reach ||
        !(dominators.parent(block) == head || function[function.terminator(head)].divergent) ||
        !dominators.dominates(head, block) || loops.loopOf(head) != loops.loopOf(block) ||
        loops.loopOf(head) != loops.loopOf(instruction.block) ||
        !std::ranges::all_of(function.operands(value), isThere))
      return false;
    function.insert(value, head, function.terminator(head));
    return true;
  }

  void mergeWithEqual(Value value) {
    const Instruction& instruction = function[value];
    // Within a block the same lanes are active, up to a kill.
    if (instruction.is(Intrinsic::kill) || instruction.is(Intrinsic::wqm_demote) ||
        instruction.is(Intrinsic::keep_lanes))
      losesLanes = instruction.block;
    bool isLocal = instruction.op == Op::Intrinsic && instruction.block != losesLanes && !instruction.type.isVoid() &&
                   (instruction.traits() & ~(trait::Uniform | trait::Divergent)) == trait::Convergent;
    if ((!instruction.isPure() && !isStableLoad(instruction) && !isLocal) || instruction.type.isVoid())
      return;
    Value& earlier = table.entryFor(value);
    if (!earlier || !function[earlier].block || function[earlier].divergent > instruction.divergent ||
        !(isLocal ? function[earlier].block == instruction.block
                  : isAvailable(earlier, instruction.block) || hoistFor(earlier, instruction.block))) {
      earlier = value;
      return;
    }
    Instruction& kept = function[earlier];
    if (kept.flags & ~instruction.flags || kept.knownLeadingZeros > instruction.knownLeadingZeros)
      rewriter.known.forgetAll();
    kept.flags &= instruction.flags;
    kept.knownLeadingZeros = std::min(kept.knownLeadingZeros, instruction.knownLeadingZeros);
    rewriter.replace(value, earlier);
  }

  Function& function;
  const RuleIndex& rules;
  Block losesLanes; ///< the last block in which a kill was seen
  Rewriter rewriter;
  const DominatorTree& dominators;
  const LoopForest& loops;
  ValueTable table;
  uint32_t valueLimit; ///< ends the rewriting, however the rules may feed each other
  llvm::SmallVector<Value> pending;
};

} // namespace

RuleIndex::RuleIndex(std::initializer_list<std::span<const Rule>> groups) {
  for (std::span<const Rule> group : groups)
    for (const Rule& rule : group)
      rules[size_t(rule.root)].push_back(rule);
}

void applyRules(Function& function, const RuleIndex& rules) {
  Simplifier(function, rules).run();
}

} // namespace swell::opt
