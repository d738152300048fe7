#include "regalloc/planning/interference_matrix.h"

namespace swell::regalloc {

InterferenceMatrix::InterferenceMatrix(uint32_t positions) : leaves(positions + 1) {
  for (size_t count = leaves.size(); count > fanOut;) {
    count = llvm::divideCeil(count, fanOut);
    levels.emplace_back(count);
  }
}

void InterferenceMatrix::forEachPart(auto& matrix, uint32_t from, uint32_t until, auto leaf, auto inside, auto above) {
  if (from >= until)
    return;
  uint32_t first = from;
  uint32_t last = until - 1;
  // Leaves the whole groups of the range to the next level, if there is one.
  auto visitEnds = [&](auto& level, bool isTop, auto visit) {
    for (; from < until && (isTop || from % fanOut); ++from)
      visit(level[from]);
    for (; from < until && until % fanOut; --until)
      visit(level[until - 1]);
    from /= fanOut;
    until /= fanOut;
  };
  visitEnds(matrix.leaves, matrix.levels.empty(), leaf);
  for (auto& level : matrix.levels) {
    above(level[first /= fanOut]);
    above(level[last /= fanOut]);
    visitEnds(level, &level == &matrix.levels.back(), inside);
  }
}

void InterferenceMatrix::book(const RegisterMask& registers, uint32_t from, uint32_t until) {
  const RegisterMask added = registers;
  forEachPart(
      *this, from, until, [&](RegisterMask& leaf) { leaf = leaf | added; },
      [&](Node& inside) { inside = {inside.always | added, inside.ever | added}; },
      [&](Node& above) { above.ever = above.ever | added; });
}

RegisterMask InterferenceMatrix::booked(uint32_t from, uint32_t until) const {
  RegisterMask found;
  forEachPart(
      *this, from, until, [&](const RegisterMask& leaf) { found = found | leaf; },
      [&](const Node& inside) { found = found | inside.ever; },
      [&](const Node& above) { found = found | above.always; });
  return found;
}

} // namespace swell::regalloc
