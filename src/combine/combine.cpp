// Runs the folds that depend on what became of an instruction's neighbours, each once, on machine SSA in the order that
// selection left. Dead code goes first, since the folds count uses.

#include "combine/combine.h"

#include "mir/dead_code.h"

namespace swell::combine {

ValueFacts::ValueFacts(const mir::Function& function) : entries(function.values.size()) {
  for (mir::BlockId block : function.blockIds()) {
    for (mir::Instruction* instruction : function.blocks[block].instructions) {
      for (const mir::Operand& source : instruction->sources())
        if (source.isValue())
          ++entries[source.value()].uses;
      for (const mir::Operand& result : instruction->results()) {
        if (result.isValue()) {
          entries[result.value()].definition = instruction;
          entries[result.value()].block = block;
        }
      }
    }
  }
}

void combineInstructions(mir::Function& function) {
  mir::removeDeadCode(function);
  std::optional<ValueFacts> facts;
  for (auto step : {foldLanePermutations, foldHalfLoads, foldSubdwords}) {
    if (!facts)
      facts.emplace(function);
    if (step(function, *facts)) {
      mir::removeDeadCode(function);
      facts.reset();
    }
  }
  pairLocalAccesses(function);
}

} // namespace swell::combine
