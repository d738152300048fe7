#pragma once

#include "regalloc/register_mask.h"

#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace swell::regalloc {

/// Which registers are booked at which positions: a wide segment tree, so a range of any length takes logarithmic time
/// and a short one touches little memory.
class InterferenceMatrix {
public:
  explicit InterferenceMatrix(uint32_t positions);

  /// Books `registers` from position `from` up to, but without, `until`.
  void book(const RegisterMask& registers, uint32_t from, uint32_t until);

  /// The registers that are booked at some position of such a range.
  RegisterMask booked(uint32_t from, uint32_t until) const;

private:
  struct Node {
    RegisterMask always; ///< booked for all of the node's range at once
    RegisterMask ever;   ///< booked at this node or below it
  };
  static constexpr unsigned fanOut = 8;

  /// Visits the leaves and nodes that make up the range, and the nodes above its two ends.
  static void forEachPart(auto& matrix, uint32_t from, uint32_t until, auto leaf, auto inside, auto above);

  std::vector<RegisterMask> leaves;
  llvm::SmallVector<std::vector<Node>, 8> levels;
};

} // namespace swell::regalloc
