#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace swell::schedule {

/// Counts at positions, which are never negative. Adding to a stretch and finding its peak take logarithmic time.
class PeakTree {
public:
  explicit PeakTree(std::span<const int32_t> counts) : width(std::bit_ceil(counts.size())), nodes(2 * width) {
    for (size_t position = 0; position < counts.size(); ++position)
      nodes[width + position].peak = counts[position];
    for (size_t node = width; --node > 0;)
      refresh(node);
  }

  int32_t peak() const { return nodes[1].peak; }
  /// Zero for an empty stretch.
  int32_t peak(uint32_t first, uint32_t end) const { return peakIn({1, 0, width}, first, end, 0); }
  void add(uint32_t first, uint32_t end, int32_t change) { addIn({1, 0, width}, first, end, change); }

private:
  struct Node {
    int32_t peak = 0;  ///< without what its ancestors have added
    int32_t added = 0; ///< to all below it
  };
  struct Part {
    size_t node;
    size_t first;
    size_t end;

    Part lower() const { return {2 * node, first, (first + end) / 2}; }
    Part upper() const { return {2 * node + 1, (first + end) / 2, end}; }
    bool misses(size_t from, size_t to) const { return std::max(first, from) >= std::min(end, to); }
    bool isInside(size_t from, size_t to) const { return from <= first && end <= to; }
  };

  void refresh(size_t node) {
    nodes[node].peak = nodes[node].added + std::max(nodes[2 * node].peak, nodes[2 * node + 1].peak);
  }

  int32_t peakIn(Part part, uint32_t first, uint32_t end, int32_t added) const {
    if (part.misses(first, end))
      return 0;
    if (part.isInside(first, end))
      return nodes[part.node].peak + added;
    added += nodes[part.node].added;
    return std::max(peakIn(part.lower(), first, end, added), peakIn(part.upper(), first, end, added));
  }

  void addIn(Part part, uint32_t first, uint32_t end, int32_t change) {
    if (part.misses(first, end))
      return;
    if (part.isInside(first, end)) {
      nodes[part.node].peak += change;
      nodes[part.node].added += change;
      return;
    }
    addIn(part.lower(), first, end, change);
    addIn(part.upper(), first, end, change);
    refresh(part.node);
  }

  size_t width;
  std::vector<Node> nodes; ///< a complete binary tree, from index 1
};

} // namespace swell::schedule
