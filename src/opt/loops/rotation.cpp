// Turns `while` loops into guarded `do` loops, by copying the header into the preheader. A round then takes one branch,
// and the body is sure to run once the loop is entered. It assumes a shaped function.

#include "ir/analysis/loops.h"
#include "opt/control_flow/duplication.h"
#include "opt/cost.h"
#include "opt/passes.h"

namespace swell::opt {

using namespace ir;

ChangedControlFlow rotateLoops(Function& function) {
  constexpr uint64_t maxHeaderCost = 24;
  const LoopForest& loops = loopsOf(function);
  std::optional<Duplication> duplication;
  for (Block header : loops.headers()) {
    const auto successors = function[header].successors;
    if (successors.size() != 2 || loops.contains(header, successors[0]) == loops.contains(header, successors[1]) ||
        function[loops.latch(header)].successors.size() != 1 || costOf(function, header) > maxHeaderCost ||
        hasConvergentCode(function, header))
      continue;
    const Block body = successors[loops.contains(header, successors[1])];
    function[body].unrollCount = std::exchange(function[header].unrollCount, 0);
    if (!duplication)
      duplication.emplace(function);
    duplication->select(header, header);
    duplication->copy(duplication->cut(loops.preheader(header)));
  }
  if (duplication)
    duplication->finish();
  return duplication.has_value();
}

} // namespace swell::opt
