#include "support/shared_sets.h"

#include <algorithm>
#include <utility>

namespace swell {
namespace {

/// A node with these contents. Giving back one that it was made from, where that will do, is what keeps sets shared.
template <typename Contents>
SharedSets::Set store(std::vector<Contents>& nodes, const Contents& contents, SharedSets::Set one,
                      SharedSets::Set other = SharedSets::empty) {
  if (nodes[one] == contents)
    return one;
  if (nodes[other] == contents)
    return other;
  nodes.push_back(contents);
  return nodes.size() - 1;
}

} // namespace

SharedSets::SharedSets(uint32_t limit) : numberCount(limit) {
  while (widthOf(height) < limit)
    ++height;
}

SharedSets::Set SharedSets::unite(Set one, Set other, unsigned level) {
  if (one == other || one == empty || other == empty)
    return one == empty ? other : one;
  if (level == 0)
    return store(leaves, leaves[one] | leaves[other], one, other);
  Branch branch;
  for (unsigned index = 0; index < fanOut; ++index)
    branch[index] = unite(branches[one][index], branches[other][index], level - 1);
  return store(branches, branch, one, other);
}

SharedSets::Set SharedSets::with(Set set, std::span<const uint32_t> numbers, unsigned level) {
  if (level == 0) {
    uint64_t bits = leaves[set];
    for (uint32_t number : numbers)
      bits |= uint64_t(1) << number % leafBits;
    return store(leaves, bits, set);
  }
  auto indexOf = [&](uint32_t number) { return number / widthOf(level - 1) % fanOut; };
  Branch branch = branches[set];
  while (!numbers.empty()) {
    unsigned index = indexOf(numbers.front());
    size_t count = std::ranges::upper_bound(numbers, index, {}, indexOf) - numbers.begin();
    branch[index] = with(branch[index], numbers.first(count), level - 1);
    numbers = numbers.subspan(count);
  }
  return store(branches, branch, set);
}

SharedSets::Set SharedSets::below(Set set, uint32_t limit, unsigned level) {
  if (set == empty || limit >= widthOf(level))
    return set;
  if (level == 0)
    return store(leaves, leaves[set] & ((uint64_t(1) << limit) - 1), set);
  unsigned index = limit / widthOf(level - 1);
  Branch branch = branches[set];
  branch[index] = below(branch[index], limit % widthOf(level - 1), level - 1);
  std::fill(branch.begin() + index + 1, branch.end(), empty);
  return store(branches, branch, set);
}

SharedSets::Set SharedSets::above(Set set, uint32_t limit, unsigned level) {
  if (set == empty)
    return set;
  if (level == 0)
    return store(leaves, leaves[set] & ~uint64_t(1) << limit, set);
  unsigned index = limit / widthOf(level - 1);
  Branch branch = branches[set];
  branch[index] = above(branch[index], limit % widthOf(level - 1), level - 1);
  std::fill_n(branch.begin(), index, empty);
  return store(branches, branch, set);
}

uint32_t SharedSets::first(Set set) const {
  uint32_t found = 0;
  forEachWhile(set, [&](uint32_t number) {
    found = number;
    return false;
  });
  return found;
}

std::vector<uint32_t> SharedSets::lastHolders(std::span<const Set> sets) const {
  std::vector<uint32_t> holders(numberCount, UINT32_MAX);
  std::vector<uint64_t> found(numberCount / leafBits + 1);
  std::vector<uint8_t> isVisited(leaves.size() + branches.size());
  std::vector<Node> pending;
  for (uint32_t position = sets.size(); position-- > 0;) {
    for (pending.push_back(root(sets[position])); !pending.empty();) {
      Node node = pending.back();
      pending.pop_back();
      if (node.set == empty || std::exchange(isVisited[idOf(node)], 1))
        continue;
      for (unsigned index = 0; node.level && index < fanOut; ++index)
        pending.push_back(child(node, index));
      if (node.level)
        continue;
      uint64_t& word = found[node.first / leafBits];
      for (uint64_t bits = leaves[node.set] & ~word; bits; bits &= bits - 1)
        holders[node.first + std::countr_zero(bits)] = position;
      word |= leaves[node.set];
    }
  }
  return holders;
}

} // namespace swell
