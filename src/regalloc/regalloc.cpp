// Allocates one bank on SSA form, in one walk over the blocks, after Hack's "Register Allocation for Programs in SSA
// Form" (2007) and the preference-guided assignment of Braun, Mallon and Hack (CC 2010). Unlike there, spilling is part
// of the walk: a value keeps its name wherever it is, so SSA needs no repair. The order of instructions is final.

#include "regalloc/regalloc.h"

#include "regalloc/checker.h"
#include "regalloc/resolve_edges.h"
#include "target/model/occupancy.h"

#include <algorithm>

namespace swell::regalloc {

using namespace mir;

namespace {

/// How many registers of the bank cost no more occupancy than `pressure` does.
unsigned registersAtSameOccupancy(const Function& function, Allocation& allocation, Bank bank, unsigned pressure) {
  const target::Subtarget& subtarget = function.subtarget;
  if (bank == Bank::Scalar)
    return RegisterMask::capacity;
  pressure = std::min(pressure + allocation.of(bank).wholeWave.count(), RegisterMask::capacity);
  if (bank == Bank::Accumulator)
    return pressure;
  unsigned total = target::totalVgprs(subtarget, pressure, allocation.agprs);
  unsigned waves = std::clamp<unsigned>(target::occupancyForVgprs(subtarget, total), 1, function.limits.waves);
  return allocation.vgprsLeft(subtarget, target::vgprBudget(subtarget, waves));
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

/// Linearisation's cells are slots from the start, and the first block clears them all.
void openCells(const Function& function, SpillSlots& slots) {
  for (const Instruction* instruction : function.blocks[BlockId(0)].instructions)
    if (instruction->is(Pseudo::Transfer) && instruction->ordered && instruction->result().isSlot())
      slots.keepInMemory(instruction->result().value());
}

void removeAllocatedPhis(Function& function) {
  for (Block& block : function.blocks) {
    auto end = block.instructions.begin() + block.phis().size();
    auto isDone = [](const Instruction* phi) { return !phi->result().isValue(); };
    block.instructions.erase(std::remove_if(block.instructions.begin(), end, isDone), end);
  }
}

/// Graphics functions keep other scalars than ordinary ones do.
RegisterMask preservedByAllCallees(const Function& function, Bank bank) {
  RegisterMask preserved = ~RegisterMask();
  std::optional<uint32_t> last;
  for (const Block& block : function.blocks)
    for (const Instruction* call : block.instructions)
      if (call->is(Pseudo::Call) && std::exchange(last, call->auxiliary) != call->auxiliary)
        preserved = preserved & preservedBy(function.subtarget, target::CallingConvention(call->auxiliary), bank);
  return last ? preserved : RegisterMask();
}

} // namespace

unsigned Allocation::vgprsLeft(const target::Subtarget& subtarget, unsigned total) const {
  if (agprs && subtarget.has(target::Feature::UnifiedRegisterFile))
    total = total > agprs ? (total - agprs) / 4 * 4 : 0;
  return std::min(total, RegisterMask::capacity);
}

void allocateBank(Function& function, Analyses& analyses, Allocation& allocation, Bank bank) {
  if (!function.hasValuesIn(bank))
    return;
  BankUse& use = allocation.of(bank);
  const Liveness& liveness = analyses.liveness();
  const LoopForest& loops = analyses.loops();
  Lifetimes lifetimes(function, bank, liveness, loops);

  RegisterSupply supply{.usable = use.usable};
  if (function.kind == FunctionKind::Callable || isChain(function.convention))
    supply.costly = preservedBy(function.subtarget, function.convention, bank);
  if (function.frame.hasCalls)
    supply.preserved = preservedByAllCallees(function, bank);
  unsigned affordable = registersAtSameOccupancy(function, allocation, bank, lifetimes.peakPressure());
  supply.cheap = (supply.usable - supply.costly) & RegisterMask::below(affordable);
  supply.step = target::vgprAllocationGranule(function.subtarget);

  const Webs webs(function, liveness, loops, lifetimes, supply.usable.count());
  SpillSlots slots(function, lifetimes, liveness, loops);
  if (bank == Bank::Scalar)
    openCells(function, slots);
  Borders borders = Assigner(function, bank, supply, liveness, loops, lifetimes, webs, slots).run();
  slots.shareAlongWebs(webs);
  std::vector<EdgeCode> edges = resolveEdges(function, bank, borders, liveness, loops, lifetimes, slots);
  use.slotDwords = slots.finish(bank, edges);
  splitEdges(function, loops, std::move(edges));
  if (allocation.check)
    checkAllocation(function, bank, use.slotDwords);
  removeAllocatedPhis(function);
  if (bank == Bank::Accumulator)
    allocation.agprs = countAccumulators(function);
}

} // namespace swell::regalloc
