#pragma once

#include "mir/function.h"
#include "support/buckets.h"

namespace swell::mir {

/// Which values are live at the borders of blocks, on whichever graph the function has at the time. The lists are
/// sorted, and the cost is that of their total length.
///
/// A phi's source is live out of its predecessor; its result is not live into its own block. On the wave's graph a
/// path may reach a use past the definition, with no lane active. Liveness does not follow such a path above the
/// definition, and the value is undefined along it.
class Liveness {
public:
  explicit Liveness(const Function& function);

  std::span<const Value> liveIn(BlockId block) const { return in[block.index]; }
  std::span<const Value> liveOut(BlockId block) const { return out[block.index]; }
  BlockId definingBlock(Value value) const { return definitions[value]; }

private:
  IndexMap<Value, BlockId> definitions;
  Buckets<Value> in;
  Buckets<Value> out;
};

} // namespace swell::mir
