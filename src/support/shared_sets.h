#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace swell {

/// Immutable sets of the numbers below a limit, as tries over bit words. A set shares all that it can with those it was
/// made from, so many large sets that differ little cost only their differences, in time and in memory.
class SharedSets {
public:
  using Set = uint32_t;
  static constexpr Set empty = 0;

  explicit SharedSets(uint32_t limit = 0);

  bool contains(Set set, uint32_t number) const {
    for (unsigned level = height; level > 0; --level)
      set = branches[set][number / widthOf(level - 1) % fanOut];
    return leaves[set] >> number % leafBits & 1;
  }

  Set unite(Set one, Set other) { return unite(one, other, height); }
  /// `set` together with `numbers`, which are sorted.
  Set with(Set set, std::span<const uint32_t> numbers) { return with(set, numbers, height); }
  /// The members that are less than `limit`.
  Set below(Set set, uint32_t limit) { return below(set, limit, height); }

  /// The members that are more than `limit`.
  Set above(Set set, uint32_t limit) { return above(set, limit, height); }
  /// The lowest member of a set that is not empty.
  uint32_t first(Set set) const;

  /// Calls `visit` with each member in order, for as long as it returns true.
  template <typename Visit>
  void forEachWhile(Set set, Visit visit) const {
    forEachWhile(root(set), visit);
  }

  /// Calls `visit` with each number that just one of two sets holds, and with whether that is `after`.
  template <typename Visit>
  void forEachChange(Set before, Set after, Visit visit) const {
    forEachChange(root(before), root(after), visit);
  }

  /// For each set, the sum of `weigh(member)`.
  template <typename Weigh, typename Weight = std::invoke_result_t<Weigh, uint32_t>>
  std::vector<Weight> sums(std::span<const Set> sets, Weigh weigh) const {
    std::vector<std::optional<Weight>> known(leaves.size() + branches.size());
    std::vector<Weight> results;
    results.reserve(sets.size());
    for (Set set : sets)
      results.push_back(sum(root(set), weigh, known));
    return results;
  }

  /// For each number, the position of the last set that holds it, or `UINT32_MAX`.
  std::vector<uint32_t> lastHolders(std::span<const Set> sets) const;

private:
  static constexpr unsigned leafBits = 64;
  static constexpr unsigned fanOut = 8;
  using Branch = std::array<Set, fanOut>;

  /// A part of a set: a leaf at level 0, and above that a branch.
  struct Node {
    Set set;
    unsigned level;
    uint32_t first; ///< the lowest number that it has room for
  };

  static uint64_t widthOf(unsigned level) { return uint64_t(leafBits) << std::countr_zero(fanOut) * level; }
  Node root(Set set) const { return {set, height, 0}; }
  Node child(Node node, unsigned index) const {
    return {branches[node.set][index], node.level - 1, uint32_t(node.first + index * widthOf(node.level - 1))};
  }
  size_t idOf(Node node) const { return node.level ? leaves.size() + node.set : node.set; }

  Set unite(Set one, Set other, unsigned level);
  Set with(Set set, std::span<const uint32_t> numbers, unsigned level);
  Set below(Set set, uint32_t limit, unsigned level);
  Set above(Set set, uint32_t limit, unsigned level);

  template <typename Visit>
  bool forEachWhile(Node node, Visit& visit) const {
    for (uint64_t bits = node.level ? 0 : leaves[node.set]; bits; bits &= bits - 1)
      if (!visit(node.first + std::countr_zero(bits)))
        return false;
    for (unsigned index = 0; node.level && node.set != empty && index < fanOut; ++index)
      if (!forEachWhile(child(node, index), visit))
        return false;
    return true;
  }

  template <typename Visit>
  void forEachChange(Node before, Node after, Visit& visit) const {
    for (uint64_t bits = after.level ? 0 : leaves[before.set] ^ leaves[after.set]; bits; bits &= bits - 1)
      visit(after.first + std::countr_zero(bits), bool(leaves[after.set] >> std::countr_zero(bits) & 1));
    for (unsigned index = 0; after.level && before.set != after.set && index < fanOut; ++index)
      forEachChange(child(before, index), child(after, index), visit);
  }

  template <typename Weigh, typename Weight>
  Weight sum(Node node, Weigh& weigh, std::vector<std::optional<Weight>>& known) const {
    if (node.set == empty || known[idOf(node)])
      return known[idOf(node)].value_or(Weight());
    Weight total{};
    for (uint64_t bits = node.level ? 0 : leaves[node.set]; bits; bits &= bits - 1)
      total += weigh(node.first + std::countr_zero(bits));
    for (unsigned index = 0; node.level && index < fanOut; ++index)
      total += sum(child(node, index), weigh, known);
    return known[idOf(node)].emplace(total);
  }

  uint32_t numberCount;
  unsigned height = 0;
  std::vector<uint64_t> leaves{0};
  std::vector<Branch> branches{Branch{}};
};

} // namespace swell
