#pragma once

#include "regalloc/register_mask.h"

#include <vector>

namespace swell::regalloc {

/// Which registers are booked at which positions: a segment tree, so a range of any length takes logarithmic time.
class InterferenceMatrix {
public:
  explicit InterferenceMatrix(uint32_t positions) : leaves(std::bit_ceil(positions + 1)), nodes(2 * leaves) {}

  /// Books `registers` from position `from` up to, but without, `until`.
  void book(const RegisterMask& registers, uint32_t from, uint32_t until) {
    forEachNode(
        from, until,
        [&](uint32_t inside) { nodes[inside] = {nodes[inside].always | registers, nodes[inside].ever | registers}; },
        [&](uint32_t above) { nodes[above].ever = nodes[above].ever | registers; });
  }

  /// The registers that are booked at some position of such a range.
  RegisterMask booked(uint32_t from, uint32_t until) const {
    RegisterMask found;
    forEachNode(
        from, until, [&](uint32_t inside) { found = found | nodes[inside].ever; },
        [&](uint32_t above) { found = found | nodes[above].always; });
    return found;
  }

private:
  struct Node {
    RegisterMask always; ///< booked for all of the node's range at once
    RegisterMask ever;   ///< booked at this node or below it
  };

  /// Visits the nodes that make up the range, and those above its two ends.
  template <typename Inside, typename Above>
  void forEachNode(uint32_t from, uint32_t until, Inside inside, Above above) const {
    if (from >= until)
      return;
    for (uint32_t low = from + leaves, high = until + leaves; low < high; low /= 2, high /= 2) {
      if (low % 2)
        inside(low++);
      if (high % 2)
        inside(--high);
    }
    for (uint32_t low = (from + leaves) / 2, high = (until - 1 + leaves) / 2; low > 0; low /= 2, high /= 2) {
      above(low);
      if (high != low)
        above(high);
    }
  }

  uint32_t leaves;
  std::vector<Node> nodes;
};

} // namespace swell::regalloc
