// Vector registers are allocated on the lane's graph, so the two sides of a divergent branch share them. An instruction
// that ignores EXEC would overwrite the values of the waiting lanes; here it gets registers that never hold a value.
// This runs before the bank is assigned.

#include "regalloc/whole_wave.h"

#include "mir/effects.h"
#include "support/error.h"
#include "target/isa/opcode_info.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

namespace {

bool writesWholeWave(const Function& function, const Instruction& instruction, Bank bank) {
  return instruction.isReal() && instruction.resultCount && instruction.result().isValue() &&
         target::info(instruction.opcode).has(target::Flag::IgnoresExec) &&
         function.bankOf(instruction.result()) == bank;
}

/// The blocks in which an inactive lane may hold a vector value.
IndexMap<BlockId, bool> findSharedBlocks(const Function& function, Analyses& analyses) {
  if (function.kind == FunctionKind::Callable || isChain(function.convention))
    return IndexMap<BlockId, bool>(function.blocks.size(), true);
  const std::vector<unsigned> vectors =
      analyses.liveness().weighIns([&](Value value) { return unsigned(function.values[value].bank != Bank::Scalar); });
  IndexMap<BlockId, bool> holdsVectors(function.blocks.size());
  for (BlockId id : function.blockIds())
    holdsVectors[id] = !function.blocks[id].phis().empty() || vectors[id.index] > 0;

  IndexMap<BlockId, bool> shared(function.blocks.size());
  uint32_t apartUntil = 0;
  for (BlockId id : function.blockIds()) {
    const Block& block = function.blocks[id];
    if (block.divergentLoop)
      apartUntil = std::max(apartUntil, analyses.loops().latch(id).index + 1);
    shared[id] = id.index < apartUntil;
    if (shared[id] || block.terminator().is(Pseudo::BranchOnLanes))
      for (BlockId successor : block.successors)
        if (holdsVectors[successor])
          apartUntil = std::max(apartUntil, successor.index);
  }
  return shared;
}

void moveNamedVgprs(Function& function, unsigned distance) {
  for (Block& block : function.blocks)
    for (Instruction* instruction : block.instructions)
      for (Operand& operand : instruction->operands())
        if (operand.isRegister() && target::isVgpr(operand.code))
          operand.code += distance;
}

void isolate(Function& function, Block& block, Bank bank, target::OperandCode window, bool inPlace) {
  std::vector<Instruction*> rebuilt;
  for (Instruction* instruction : block.instructions) {
    if (!writesWholeWave(function, *instruction, bank)) {
      rebuilt.push_back(instruction);
      continue;
    }
    Operand result = instruction->result();
    Operand registers = Operand::registers(window, result.dwords);
    if (auto accumulator = matrixAccumulator(*instruction);
        inPlace && accumulator && instruction->source(*accumulator).isValue())
      result = result.tiedTo(*accumulator);
    if (result.isTied())
      rebuilt.push_back(
          function.create(Pseudo::Copy, registers, std::exchange(instruction->source(result.tiedSource), registers)));
    instruction->result() = registers;
    rebuilt.push_back(instruction);
    rebuilt.push_back(function.create(Pseudo::Copy, function.whole(result.value()), registers));
  }
  block.instructions = std::move(rebuilt);
}

} // namespace

RegisterMask isolateWholeWaveWrites(Function& function, Analyses& analyses, Bank bank, const RegisterMask& candidates) {
  IndexMap<BlockId, unsigned> widest(function.blocks.size());
  for (BlockId id : function.blockIds())
    for (const Instruction* instruction : function.blocks[id].instructions)
      if (writesWholeWave(function, *instruction, bank))
        widest[id] = std::max<unsigned>(widest[id], instruction->result().dwords);
  unsigned named = bank == Bank::Vector ? function.wholeWaveVgprs : 0;
  if (std::ranges::max(widest) == 0 && named == 0)
    return {};

  IndexMap<BlockId, bool> shared = findSharedBlocks(function, analyses);
  unsigned dwords = named;
  for (BlockId id : function.blockIds())
    dwords = std::max(dwords, shared[id] ? widest[id] : 0);
  if (dwords == 0)
    return {};
  // What the window leaves may be too little for a result and its factors. Then the window serves every block.
  constexpr unsigned widestFactors = 16;
  const unsigned widestAnywhere = std::ranges::max(widest);
  const bool cramped =
      widestAnywhere > widestFactors / 2 && candidates.count() < dwords + widestAnywhere + widestFactors;
  if (cramped)
    dwords = std::max(dwords, widestAnywhere);
  Register first = candidates.findRun(dwords, function.alignmentOf(bank, dwords));
  if (first == noRegister)
    fail("no registers are left for an instruction that ignores EXEC in divergent control flow");
  if (named)
    moveNamedVgprs(function, first);
  for (BlockId id : function.blockIds())
    if ((shared[id] || cramped) && widest[id])
      isolate(function, function.blocks[id], bank, firstCodeOf(bank) + first, cramped);
  RegisterMask window;
  window.add(first, dwords);
  return window;
}

} // namespace swell::regalloc
