#include "schedule/accumulators.h"

#include "mir/loops.h"
#include "target/opcode_info.h"

#include <llvm/ADT/IntEqClasses.h>

#include <algorithm>

namespace swell::schedule {

using namespace mir;

namespace {

constexpr unsigned accumulatorSource = 2;

bool isMatrix(const Instruction& instruction) {
  return instruction.isReal() && target::info(instruction.opcode).has(target::Flag::Matrix);
}

/// The operand through which a matrix instruction reads its accumulator, or null.
const Operand* accumulatorOf(const Instruction& instruction) {
  if (!isMatrix(instruction))
    return nullptr;
  const Operand& result = instruction.result();
  return &instruction.source(result.isTied() ? result.tiedSource : accumulatorSource);
}

/// Whether the operand may be in accumulation registers as it stands.
bool takesAccumulators(const Instruction& instruction, const Operand& operand) {
  if (isMatrix(instruction))
    return &operand == &instruction.result() || &operand == accumulatorOf(instruction);
  return instruction.is(Pseudo::Phi) || instruction.is(Pseudo::Copy) || instruction.is(Pseudo::Join);
}

/// The values that matrix instructions and phis hand on to each other. They must all be in one bank.
struct Web {
  uint64_t copies = 0; ///< that moving it would cost, weighted by loop depth
  unsigned dwords = 0; ///< of its widest matrix result
  bool relevant = false;
  bool moved = false;
};

class AccumulatorMover {
public:
  explicit AccumulatorMover(Function& function) : function(function), classes(function.values.size()) {
    for (const Block& block : function.blocks)
      for (const Instruction* instruction : block.instructions)
        for (const Operand& source : instruction->sources())
          if (source.isValue() && (instruction->is(Pseudo::Phi) || &source == accumulatorOf(*instruction)))
            classes.join(source.payload, instruction->result().payload);
    classes.compress();
    webs.resize(classes.getNumClasses());
  }

  unsigned run(const Liveness& liveness, BlockId crowded, unsigned wanted, unsigned most) {
    weigh(crowded);
    for (Value value : liveness.liveIn(crowded))
      webOf(value).relevant = true;
    std::vector<Web*> candidates;
    for (Web& web : webs)
      if (web.dwords && web.relevant)
        candidates.push_back(&web);
    std::ranges::stable_sort(candidates, {}, [](const Web* web) { return web->copies / web->dwords; });

    unsigned moved = 0;
    for (Web* web : candidates) {
      web->moved = moved < wanted && moved + web->dwords <= most;
      moved += web->moved ? web->dwords : 0;
    }
    for (Value value : function.valueIds())
      if (webOf(value).moved)
        function.values[value].bank = Bank::Accumulator;
    for (Block& block : function.blocks)
      insertCopies(block);
    return moved;
  }

private:
  Web& webOf(Value value) { return webs[classes[value.index]]; }

  void weigh(BlockId crowded) {
    LoopNest loops(function);
    for (BlockId id : function.blockIds()) {
      uint64_t frequency = uint64_t(1) << std::min(4 * loops.depth(id), 32u);
      for (const Instruction* instruction : function.blocks[id].instructions) {
        for (const Operand& operand : instruction->operands())
          if (operand.isValue() && !takesAccumulators(*instruction, operand))
            webOf(operand.value()).copies += frequency * operand.dwords;
        if (isMatrix(*instruction) && function.bankOf(instruction->result()) == Bank::Vector) {
          Web& web = webOf(instruction->result().value());
          web.dwords = std::max<unsigned>(web.dwords, instruction->result().dwords);
          web.relevant |= id == crowded;
        }
      }
    }
  }

  void insertCopies(Block& block) {
    std::vector<Instruction*> rebuilt;
    for (Instruction* instruction : block.instructions) {
      // Gives the operand a VGPR of its own, and returns the copy between that and the accumulator.
      auto detach = [&](Operand& operand, bool isResult) {
        Operand accumulator = Operand::of(operand.value(), operand.dwords, operand.offset);
        Operand vector = function.newValue(Bank::Vector, operand.dwords);
        operand.payload = vector.payload;
        operand.offset = 0;
        return isResult ? function.create(Pseudo::Copy, accumulator, vector) : function.create(Pseudo::Copy, vector, accumulator);
      };
      auto mustDetach = [&](const Operand& operand) {
        return operand.isValue() && webOf(operand.value()).moved && !takesAccumulators(*instruction, operand);
      };
      for (Operand& source : instruction->sources())
        if (mustDetach(source))
          rebuilt.push_back(detach(source, false));
      rebuilt.push_back(instruction);
      for (Operand& result : instruction->results())
        if (mustDetach(result))
          rebuilt.push_back(detach(result, true));
    }
    block.instructions = std::move(rebuilt);
  }

  Function& function;
  llvm::IntEqClasses classes;
  std::vector<Web> webs;
};

} // namespace

unsigned moveToAccumulators(Function& function, const Liveness& liveness, BlockId block, unsigned wanted, unsigned most) {
  return AccumulatorMover(function).run(liveness, block, wanted, most);
}

} // namespace swell::schedule
