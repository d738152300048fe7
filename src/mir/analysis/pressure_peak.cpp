// Finds where in the source the most vector registers are live, for the report. It runs after scheduling, and changes
// nothing.

#include "mir/analysis/pressure_peak.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace swell::mir {

std::vector<uint32_t> findPressurePeak(const Function& function, const Liveness& liveness) {
  auto weigh = [&](Value value) {
    return function.values[value].bank == Bank::Scalar ? 0u : function.values[value].dwords;
  };
  const std::vector<unsigned> atExits = liveness.weighOuts(weigh);
  IndexMap<Value, BlockId> usedIn(function.values.size()); // the block in whose walk a use has made the value live
  std::vector<uint32_t> locations;
  unsigned peak = 0;
  for (BlockId block(function.blocks.size()); block.index-- > 0;) {
    unsigned pressure = atExits[block.index];
    auto isLive = [&](Value value) { return usedIn[value] == block || liveness.isLiveOut(value, block); };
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
        if (result.isValue() && isLive(result.value()))
          pressure -= weigh(result.value());
      for (const Operand& source : instruction->sources()) {
        if (source.isValue() && !isLive(source.value())) {
          usedIn[source.value()] = block;
          pressure += weigh(source.value());
        }
      }
    }
  }
  std::ranges::reverse(locations);
  return locations;
}

} // namespace swell::mir
