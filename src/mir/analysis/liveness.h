#pragma once

#include "ir/analysis/loops.h"
#include "mir/function.h"
#include "support/buckets.h"
#include "support/shared_sets.h"

namespace swell::mir {

using ir::LoopForest;

/// Which values are live at the borders of blocks, on whichever graph the function has at the time.
///
/// A phi's source is live out of its predecessor; its result is not live into its own block. On the wave's graph a
/// path may reach a use past the definition, with no lane active. Liveness does not follow such a path above the
/// definition, and the value is undefined along it.
///
/// Listing the live values of every block would cost values times blocks, so users ask about one value, or for sums.
class Liveness {
public:
  Liveness(const Function& function, const LoopForest& loops);

  bool isLiveIn(Value value, BlockId block) const { return holds(ins[block.index], value); }
  bool isLiveOut(Value value, BlockId block) const { return holds(outs[block.index], value); }
  BlockId definingBlock(Value value) const { return definitions[value]; }

  /// For each block, the sum of `weigh(value)` over the values that are live into it.
  template <typename Weigh>
  auto weighIns(Weigh weigh) const {
    return sets.sums(ins, [&](uint32_t number) { return weigh(numbered[number]); });
  }
  template <typename Weigh>
  auto weighOuts(Weigh weigh) const {
    return sets.sums(outs, [&](uint32_t number) { return weigh(numbered[number]); });
  }

  /// Each value that is live out of some block, with the last such block.
  std::vector<std::pair<Value, BlockId>> lastLiveOuts() const;

  /// Calls `visit` with the values that are live into a block, for as long as it returns true.
  template <typename Visit>
  void forEachLiveInWhile(BlockId block, Visit visit) const {
    sets.forEachWhile(ins[block.index], [&](uint32_t number) { return visit(numbered[number]); });
  }

  /// Calls `visit` with each value that is live either out of `from` or into `to`, and with whether it is the latter.
  template <typename Visit>
  void forEachChange(BlockId from, BlockId to, Visit visit) const {
    sets.forEachChange(outs[from.index], ins[to.index],
                       [&](uint32_t number, bool isIn) { visit(numbered[number], isIn); });
  }

private:
  static constexpr uint32_t unnumbered = UINT32_MAX;

  bool holds(SharedSets::Set set, Value value) const {
    return numbers[value] != unnumbered && sets.contains(set, numbers[value]);
  }
  std::vector<uint32_t> numberValues(std::span<const Buckets<Value>::Entry> needs, uint32_t blockCount);
  void extendThroughLoops(const Function& function, const LoopForest& loops);

  IndexMap<Value, BlockId> definitions;
  /// Only values that cross a border have a number. The numbers follow the order of the defining blocks.
  IndexMap<Value, uint32_t> numbers;
  std::vector<Value> numbered;
  SharedSets sets;
  std::vector<SharedSets::Set> ins;
  std::vector<SharedSets::Set> outs;
};

} // namespace swell::mir
