#include "regalloc/regalloc.h"

#include "regalloc/checker.h"
#include "regalloc/resolve_edges.h"
#include "regalloc/whole_wave.h"
#include "target/model/occupancy.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;
using target::Feature;

namespace {

RegisterMask firstRegisters(unsigned count) {
  RegisterMask mask;
  for (unsigned first = 0; first < count; first += 32)
    mask.add(first, std::min(32u, count - first));
  return mask;
}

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
void setPhiConstantsEarly(Function& function, Bank bank) {
  LoopNest loops(function);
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

/// Allocates one bank from `usable`. `comfortFor` says how many registers cost nothing at a given pressure.
template <typename Comfort>
unsigned allocate(Function& function, Bank bank, const RegisterMask& usable, Comfort comfortFor, bool check) {
  replaceTrivialPhis(function, bank);
  setPhiConstantsEarly(function, bank);
  if (bank != Bank::Scalar)
    copyScalarsBeforeWideJoins(function, bank);
  Liveness liveness(function);
  LoopNest loops(function);
  Lifetimes lifetimes(function, bank, liveness, loops);
  lifetimes.findUses();

  RegisterSupply supply{.usable = usable};
  if (function.kind == FunctionKind::Callable)
    supply.costly = preservedBy(function.subtarget, function.convention, bank);
  if (function.frame.hasCalls)
    supply.preserved = preservedBy(function.subtarget, target::CallingConvention::Function, bank);
  supply.comfortable = std::min(comfortFor(lifetimes.peakPressure()), RegisterMask::capacity);
  supply.step = target::vgprAllocationGranule(function.subtarget);

  SpillSlots slots(function, lifetimes, liveness, loops);
  Borders borders = Assigner(function, bank, supply, liveness, loops, lifetimes, slots).run();
  splitEdges(function, resolveEdges(function, bank, borders, liveness, loops, lifetimes, slots));
  unsigned slotDwords = slots.finish(bank);
  if (check)
    checkAllocation(function, bank, slotDwords);
  for (Block& block : function.blocks) {
    auto end = block.instructions.begin() + block.phis().size();
    auto isDone = [](const Instruction* phi) { return !phi->result().isValue(); };
    block.instructions.erase(std::remove_if(block.instructions.begin(), end, isDone), end);
  }
  return slotDwords;
}

/// How many accumulation registers the function now names.
unsigned countAccumulators(const Function& function) {
  unsigned count = 0;
  for (const Block& block : function.blocks)
    for (const Instruction* instruction : block.instructions)
      for (const Operand& operand : instruction->operands())
        if (operand.isRegister() && target::isAgpr(operand.code))
          count = std::max<unsigned>(count, operand.code + operand.dwords - target::code::firstAgpr);
  return count;
}

/// The VGPRs whose lanes will probably hold spilled scalars. If they are too few, the rest goes to memory.
unsigned laneRegistersNeeded(const Function& function, unsigned scalarPressure) {
  constexpr unsigned masksAndReserved = 16;
  unsigned lanes = std::max<int>(0, scalarPressure + masksAndReserved - function.limits.sgprs);
  if (function.kind == FunctionKind::Callable || function.frame.hasCalls)
    lanes += function.subtarget.waveSize;
  return std::min<unsigned>(llvm::divideCeil(lanes, function.subtarget.waveSize), function.limits.vgprs / 8);
}

unsigned allocateAccumulators(Function& function, Allocation& allocation) {
  if (std::ranges::none_of(function.values, [](ValueInfo value) { return value.bank == Bank::Accumulator; }))
    return 0;
  unsigned total = function.limits.vgprs;
  bool unified = function.subtarget.has(Feature::UnifiedRegisterFile);
  BankUse& use = allocation.accumulator;
  use.allowed = firstRegisters(std::min(RegisterMask::capacity, unified ? total - total / 4 : total));
  use.wholeWave =
      isolateWholeWaveWrites(function, Bank::Accumulator, use.allowed - fixedRegisters(function, Bank::Accumulator));
  auto comfort = [&](unsigned pressure) { return pressure + use.wholeWave.count(); };
  use.slotDwords = allocate(function, Bank::Accumulator, use.allowed - use.wholeWave, comfort, allocation.check);
  return countAccumulators(function);
}

} // namespace

void allocateVectors(Function& function, Allocation& allocation) {
  const target::Subtarget& subtarget = function.subtarget;
  unsigned agprs = allocateAccumulators(function, allocation);
  auto leftForVectors = [&](unsigned total) {
    if (agprs && subtarget.has(Feature::UnifiedRegisterFile))
      total = total > agprs ? (total - agprs) / 4 * 4 : 0;
    return std::min(total, RegisterMask::capacity);
  };

  BankUse& use = allocation.vector;
  use.allowed = firstRegisters(leftForVectors(function.limits.vgprs));
  RegisterMask unfixed = use.allowed - fixedRegisters(function, Bank::Vector);
  use.wholeWave = isolateWholeWaveWrites(function, Bank::Vector, unfixed);
  RegisterMask usable = use.allowed - use.wholeWave;
  if (function.frame.hasCalls)
    unfixed = unfixed & preservedBy(subtarget, target::CallingConvention::Function, Bank::Vector);
  keepBack(usable, unfixed, laneRegistersNeeded(function, function.scalarPressure), 1);

  auto comfort = [&](unsigned pressure) {
    unsigned total =
        target::totalVgprs(subtarget, std::min(pressure + use.wholeWave.count(), RegisterMask::capacity), agprs);
    unsigned waves = std::clamp<unsigned>(target::occupancyForVgprs(subtarget, total), 1, function.limits.waves);
    return leftForVectors(target::vgprBudget(subtarget, waves));
  };
  use.slotDwords = allocate(function, Bank::Vector, usable, comfort, allocation.check);
}

void allocateScalars(Function& function, Allocation& allocation) {
  const Frame& frame = function.frame;
  bool callable = function.kind == FunctionKind::Callable;
  BankUse& use = allocation.scalar;
  use.allowed = firstRegisters(function.limits.sgprs);
  if (!function.subtarget.has(Feature::FlatScratchInstructions) && function.kind != FunctionKind::Shader)
    use.allowed.remove(Frame::resource, 4);
  if (callable || frame.usesFramePointer())
    use.allowed.remove(Frame::stackPointer, 2);
  if (callable && frame.isRealigned())
    use.allowed.remove(Frame::basePointer);

  // The epilogue restores preserved registers, so the return address must not wait in one.
  for (Block& block : function.blocks)
    if (callable && block.terminator().is(Pseudo::Return))
      block.terminator().source(0) = block.terminator().source(0).fixedTo(target::abi::returnAddress);

  RegisterMask usable = use.allowed;
  RegisterMask eligible = use.allowed;
  if (callable)
    eligible = eligible - preservedBy(function.subtarget, function.convention, Bank::Scalar);
  eligible.remove(target::abi::returnAddress, 2);
  unsigned missing = keepBack(usable, eligible - fixedRegisters(function, Bank::Scalar), spareScalarPairs, 2);
  keepBack(usable, eligible, missing, 2);
  use.slotDwords =
      allocate(function, Bank::Scalar, usable, [](unsigned) { return RegisterMask::capacity; }, allocation.check);
}

} // namespace swell::regalloc
