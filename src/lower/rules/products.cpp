// The vector unit makes both halves of a product in the time of one, as Philox and multiword arithmetic need them. This
// pass joins a low and a high product of the same factors in one block. It assumes legal IR and known divergence.

#include "lower/rules/rules.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::lower {

using namespace ir;

void pairProducts(Function& function) {
  for (Block block : function.blocks()) {
    llvm::SmallDenseMap<std::pair<uint32_t, uint32_t>, Value, 8> unpaired;
    for (Value second : function.instructions(block)) {
      const Op op = function.op(second);
      if ((op != Op::Mul && op != Op::MulHiU && op != Op::MulHiS) || !function[second].divergent ||
          function.type(second) != i32)
        continue;
      const Value a = function.operand(second, 0);
      const Value b = function.operand(second, 1);
      Value& first = unpaired[std::minmax(a.index, b.index)];
      if (!first || (function.op(first) == Op::Mul) == (op == Op::Mul)) {
        first = second;
        continue;
      }
      const auto [low, high] = op == Op::Mul ? std::pair(second, first) : std::pair(first, second);
      Builder builder(function, std::exchange(first, {}));
      const Value wide = builder.emit(function.op(high) == Op::MulHiU ? Op::MulWideU : Op::MulWideS, i64, {a, b});
      const Value halves = builder.bitcast(v2i32, wide);
      const Value parts[] = {builder.extract(halves, 0), builder.extract(halves, 1)};
      function.replace(low, parts[0]);
      function.replace(high, parts[1]);
    }
  }
}

} // namespace swell::lower
