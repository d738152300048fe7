// What comes before the assignment of a bank: it keeps back the registers that the ABI and the later expansions need,
// so that nothing is scavenged afterwards, and adds the copies that spare assignment some cases.

#include "regalloc/regalloc.h"

#include "mir/edges.h"
#include "regalloc/assigner.h"
#include "regalloc/budgets.h"
#include "regalloc/phi_copies.h"
#include "regalloc/whole_wave.h"
#include "support/error.h"
#include "target/abi/shaders.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;
using target::Feature;

namespace {

/// Removes from `registers` the highest `count` aligned runs of `dwords` that are among `eligible`. Returns
/// how many it did not find.
unsigned keepBack(RegisterMask& registers, const RegisterMask& eligible, unsigned count, unsigned dwords) {
  for (int first = RegisterMask::capacity - dwords; first >= 0 && count > 0; first -= dwords) {
    if ((registers & eligible).hasAll(first, dwords)) {
      registers.remove(first, dwords);
      --count;
    }
  }
  return count;
}

/// The registers of a bank that operands insist on.
RegisterMask fixedRegisters(const Function& function, Bank bank) {
  RegisterMask fixed;
  for (const Block& block : function.blocks)
    for (const Instruction* instruction : block.instructions)
      if (!instruction->isReal())
        for (const Operand& operand : instruction->operands())
          if (operand.isFixed() && function.bankOf(operand) == bank)
            fixed.add(operand.code - firstCodeOf(bank), operand.dwords);
  return fixed;
}

/// With one predecessor there is no edge to put moves on, and a copy does as well.
void replaceTrivialPhis(Function& function, Bank bank) {
  for (Block& block : function.blocks) {
    if (block.predecessors.size() != 1)
      continue;
    auto end = block.instructions.begin() + block.phis().size();
    auto first = std::stable_partition(block.instructions.begin(), end,
                                       [&](const Instruction* phi) { return function.bankOf(phi->result()) != bank; });
    for (Instruction* phi : std::span(first, end))
      phi->pseudo = Pseudo::Copy;
  }
}

/// Code on one edge of a divergent branch needs an EXEC of its own. A constant is cheaper to set before the branch.
void setPhiConstantsEarly(Function& function, const LoopForest& loops, Bank bank) {
  for (BlockId id : function.blockIds()) {
    // A block may be its own predecessor, and then grows.
    for (Instruction* phi : llvm::to_vector<16>(function.blocks[id].phis())) {
      for (unsigned index = 0; index < phi->sourceCount && function.bankOf(phi->result()) == bank; ++index) {
        BlockId from = function.blocks[id].predecessors[index];
        Operand& source = phi->source(index);
        if (!source.isConstant() || !function.blocks[from].terminator().is(Pseudo::BranchOnLanes) ||
            loops.outermostLoopLeft(from, id))
          continue;
        Operand constant = std::exchange(source, function.newValue(bank, source.dwords));
        insertAtEnd(function.blocks[from], function.create(Pseudo::Copy, source, constant));
      }
    }
  }
}

/// A join reads all its sources at once, and a small scalar file may not hold them.
void copyScalarsBeforeWideJoins(Function& function, Bank bank) {
  for (Block& block : function.blocks) {
    for (size_t index = 0; index < block.instructions.size(); ++index) {
      Instruction& join = *block.instructions[index];
      if (!join.is(Pseudo::Join) || function.bankOf(join.result()) != bank ||
          2 * join.result().dwords < function.limits.sgprs)
        continue;
      for (Operand& source : join.sources()) {
        if (!source.isValue() || function.bankOf(source) != Bank::Scalar)
          continue;
        Operand scalar = std::exchange(source, function.newValue(bank, source.dwords));
        block.instructions.insert(block.instructions.begin() + index++, function.create(Pseudo::Copy, source, scalar));
      }
    }
  }
}

/// The VGPRs whose lanes will probably hold spilled scalars. If they are too few, the rest goes to memory.
unsigned laneRegistersNeeded(const Function& function) {
  unsigned lanes = std::max<int>(0, function.scalarPressure + budgets::scalarsAddedLater - function.limits.sgprs);
  if (function.kind == FunctionKind::Callable || function.frame.hasCalls)
    lanes += function.subtarget.waveSize;
  return std::min<unsigned>(llvm::divideCeil(lanes, function.subtarget.waveSize),
                            function.limits.vgprs / budgets::laneShareOfFile);
}

void reserveAccumulators(Function& function, Analyses& analyses, BankUse& use) {
  unsigned total = function.limits.vgprs;
  use.allowed = RegisterMask::below(function.subtarget.has(Feature::UnifiedRegisterFile) ? total - total / 4 : total);
  RegisterMask unfixed = use.allowed - fixedRegisters(function, Bank::Accumulator);
  use.wholeWave = isolateWholeWaveWrites(function, analyses, Bank::Accumulator, unfixed);
  use.usable = use.allowed - use.wholeWave;
}

void reserveVectors(Function& function, Analyses& analyses, Allocation& allocation) {
  BankUse& use = allocation.vector;
  use.allowed = RegisterMask::below(allocation.vgprsLeft(function.subtarget, function.limits.vgprs));
  RegisterMask unfixed = use.allowed - fixedRegisters(function, Bank::Vector);
  use.wholeWave = isolateWholeWaveWrites(function, analyses, Bank::Vector, unfixed);
  use.usable = use.allowed - use.wholeWave;
  if (function.frame.hasCalls)
    unfixed = unfixed & preservedBy(function.subtarget, target::CallingConvention::Function, Bank::Vector);
  keepBack(use.usable, unfixed, laneRegistersNeeded(function), 1);
}

/// The start of a chain makes the resource for the later parts. Those need it to save registers.
bool chainNeedsResource(const Function& function, const Allocation& allocation) {
  if (std::ranges::none_of(function.blocks, [](const Block& block) { return block.terminator().is(Pseudo::TailCall); }))
    return false;
  return function.convention != target::CallingConvention::Chain || allocation.vector.wholeWave.count() ||
         laneRegistersNeeded(function);
}

/// A shader that has no scratch resource in s[0:3] moves what it has in those registers aside, if it needs one.
void makeRoomForResource(Function& function, const Allocation& allocation) {
  Frame& frame = function.frame;
  if (frame.scratchSetUp.empty() || !target::abi::isDisplaced(frame.scratchSetUp[0].results[0].code))
    return;
  const bool spills =
      allocation.vector.slotDwords || allocation.accumulator.slotDwords ||
      function.scalarPressure > function.limits.sgprs + laneRegistersNeeded(function) * function.subtarget.waveSize;
  const bool isNeeded =
      spills || frame.objectBytes || frame.usesFramePointer() || chainNeedsResource(function, allocation);
  if (isNeeded || isChain(function.convention))
    function.limits.sgprs = std::max<unsigned>(function.limits.sgprs, target::abi::chainCallee + 2);
  if (!isNeeded)
    return frame.scratchSetUp.clear();
  // With a frame, however small, the set-up is sure to run.
  frame.objectBytes = std::max(frame.objectBytes, frame.usesFramePointer() ? 0u : 4u);
  for (Block& block : function.blocks)
    for (Instruction* instruction : block.instructions)
      if (isInterface(*instruction))
        for (Operand& operand : instruction->operands())
          operand.code = target::abi::displaced(operand.code);
}

/// The stack pointers are set ahead of a shader's code, and keep their registers to its end.
void checkShaderRegisters(const Function& function) {
  for (const Block& block : function.blocks)
    for (const Instruction* instruction : block.instructions)
      if (isInterface(*instruction))
        for (const Operand& operand : instruction->operands())
          if (operand.code == Frame::stackPointer || operand.code == Frame::framePointer)
            fail("a shader with a stack cannot take or return a value in s32 or s33");
}

void reserveScalars(Function& function, BankUse& use) {
  const Frame& frame = function.frame;
  bool callable = function.kind == FunctionKind::Callable;
  use.allowed = RegisterMask::below(function.limits.sgprs);
  const bool hasResource = !function.subtarget.has(Feature::FlatScratchInstructions);
  if (hasResource && (callable || frame.hasCalls || !frame.scratchSetUp.empty()))
    use.allowed.remove(Frame::resource, 4);
  else if (hasResource && isChain(function.convention))
    use.allowed.remove(target::abi::displacedInputs, 4);
  if (function.kind == FunctionKind::Shader && frame.usesFramePointer())
    checkShaderRegisters(function);
  if (callable || frame.usesFramePointer())
    use.allowed.remove(Frame::stackPointer, 2);
  if (callable && frame.isRealigned())
    use.allowed.remove(Frame::basePointer);

  // The epilogue restores preserved registers, so the return address must not wait in one.
  for (Block& block : function.blocks)
    if (callable && block.terminator().is(Pseudo::Return))
      block.terminator().source(0) = block.terminator().source(0).fixedTo(target::abi::returnAddress);

  use.usable = use.allowed;
  RegisterMask eligible = use.allowed;
  if (callable)
    eligible = eligible - preservedBy(function.subtarget, function.convention, Bank::Scalar);
  eligible.remove(target::abi::returnAddress, 2);
  unsigned missing = keepBack(use.usable, eligible - fixedRegisters(function, Bank::Scalar), spareScalarPairs, 2);
  keepBack(use.usable, eligible, missing, 2);
}

} // namespace

void prepareBank(Function& function, Analyses& analyses, Allocation& allocation, Bank bank) {
  if (bank == Bank::Scalar)
    makeRoomForResource(function, allocation);
  if (bank == Bank::Scalar)
    reserveScalars(function, allocation.scalar);
  else if (bank == Bank::Vector)
    reserveVectors(function, analyses, allocation);
  else if (function.hasValuesIn(bank))
    reserveAccumulators(function, analyses, allocation.accumulator);
  else
    return;
  replaceTrivialPhis(function, bank);
  if (bank != Bank::Scalar)
    sharePhiCopies(function, analyses, bank);
  setPhiConstantsEarly(function, analyses.loops(), bank);
  if (bank != Bank::Scalar)
    copyScalarsBeforeWideJoins(function, bank);
}

} // namespace swell::regalloc
