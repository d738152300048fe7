#pragma once

#include "finish/issue.h"

#include <bit>
#include <vector>

namespace swell::finish {

/// An issue that a pass compares with many others. A digest of its registers settles most of those comparisons.
class Movable : public Issue {
public:
  Movable(const target::Subtarget& subtarget, const CodeInstruction* instructions)
      : Issue(subtarget, instructions), isPinned(isBarrier()), readDigest(digestOf(reads)),
        writeDigest(digestOf(writes)) {}

  /// Whether it reads or overwrites a result of `earlier`.
  bool needs(const Movable& earlier) const {
    return (readDigest | writeDigest) & earlier.writeDigest &&
           (reads.overlaps(earlier.writes) || writes.overlaps(earlier.writes));
  }
  /// Whether their registers forbid them to change places.
  bool mustFollow(const Movable& earlier) const {
    return needs(earlier) || (writeDigest & earlier.readDigest && writes.overlaps(earlier.reads));
  }

  bool isPinned; ///< what `isBarrier` says

private:
  /// A bit for each register, modulo 64.
  static uint64_t digestOf(const Ranges& ranges) {
    uint64_t bits = 0;
    for (Range range : ranges)
      bits |= std::rotl((uint64_t(1) << range.count) - 1, range.first % 64);
    return bits;
  }

  uint64_t readDigest;
  uint64_t writeDigest;
};

/// The issues of a block, for a pass that changes their order. `Entry` extends `Movable`.
template <typename Entry>
class BlockOrder {
public:
  std::span<Entry*> read(const target::Subtarget& subtarget, const mir::CodeBlock& block) {
    entries.clear();
    entries.reserve(block.instructions.size());
    order.clear();
    for (size_t index = 0; index < block.instructions.size(); index += entries.back().instructions.size())
      order.push_back(&entries.emplace_back(subtarget, &block.instructions[index]));
    return order;
  }

  /// Gives the block the order that the result of `read` now has.
  void write(mir::CodeBlock& block) {
    for (std::span<Entry* const> rest = order; !rest.empty();) {
      // Only the stretches in which something has moved are copied.
      const Entry* first = &entries[entries.size() - rest.size()];
      size_t count = 0;
      for (const Entry* furthest = first; first + count <= furthest; ++count)
        furthest = std::max<const Entry*>(furthest, rest[count]);
      if (count > 1) {
        moved.clear();
        for (const Entry* entry : rest.first(count))
          entry->appendTo(moved);
        std::ranges::copy(moved, block.instructions.begin() + (&first->instruction() - block.instructions.data()));
      }
      rest = rest.subspan(count);
    }
  }

private:
  std::vector<Entry> entries;
  std::vector<Entry*> order;
  std::vector<CodeInstruction> moved;
};

} // namespace swell::finish
