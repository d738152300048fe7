#include "mir/pressure_peak.h"

#include "mir/liveness.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace swell::mir {

std::vector<uint32_t> findPressurePeak(const Function& function) {
  const Liveness liveness(function);
  IndexMap<Value, BlockId> liveIn(function.values.size()); // the block in whose walk the value is now live
  std::vector<uint32_t> locations;
  unsigned peak = 0;
  for (BlockId block(function.blocks.size()); block.index-- > 0;) {
    unsigned pressure = 0;
    auto setLive = [&](Value value, bool isLive) {
      const ValueInfo& info = function.values[value];
      if (info.bank == Bank::Scalar || (liveIn[value] == block) == isLive)
        return;
      liveIn[value] = isLive ? block : BlockId();
      pressure += isLive ? info.dwords : -info.dwords;
    };
    for (Value value : liveness.liveOut(block))
      setLive(value, true);
    for (const Instruction* instruction : llvm::reverse(function.blocks[block].instructions)) {
      if (instruction->is(Pseudo::Phi))
        break;
      if (instruction->location && pressure >= peak) {
        if (pressure > peak)
          locations.clear();
        peak = pressure;
        locations.push_back(instruction->location);
      }
      for (const Operand& result : instruction->results())
        if (result.isValue())
          setLive(result.value(), false);
      for (const Operand& source : instruction->sources())
        if (source.isValue())
          setLive(source.value(), true);
    }
  }
  std::ranges::reverse(locations);
  return locations;
}

} // namespace swell::mir
