// Whole-wave mode: selects an expression a second time with every lane active, and gives its vectors registers that no
// other value has: a window that all regions share, and after it a home for each value that outlasts its region.

#include "select/wave/whole_wave.h"

#include "ir/intrinsics.h"
#include "mir/dead_code.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Bank;
using mir::Instruction;
using mir::Operand;
using mir::Pseudo;
using Keeping = WholeWavePlan::Keeping;

/// One word has a bit for each.
constexpr unsigned maxWindowRegisters = 64;
/// Until the window's size is known.
constexpr target::OperandCode firstHome = target::vgpr(maxWindowRegisters);

const Instruction& openRegion(Context& context, const Operand& saved, bool onlyQuads) {
  const Operand added = onlyQuads ? context.emit(context.forWave(s_wqm_b32, s_wqm_b64), {context.machine.exec()})
                                  : Operand::integer(-1, saved.dwords);
  return context.append(context.forWave(s_or_saveexec_b32, s_or_saveexec_b64), {saved}, {added});
}

Instruction& closeRegion(Context& context, const Operand& saved) {
  return context.append(context.forWave(s_mov_b32, s_mov_b64), {context.machine.exec()}, {saved});
}

void placeHomes(mir::Function& function, unsigned registers) {
  const unsigned first = llvm::alignTo(function.wholeWaveVgprs, 2);
  function.wholeWaveVgprs = first + registers;
  for (mir::Block& block : function.blocks)
    for (Instruction* instruction : block.instructions)
      for (Operand& operand : instruction->operands())
        if (operand.isRegister() && target::isVgpr(operand.code) && operand.code >= firstHome)
          operand.code -= maxWindowRegisters - first;
}

/// Gives the vectors of one region their places in the window.
class WindowAssigner {
public:
  WindowAssigner(mir::Function& function, std::vector<Instruction*>& out) : function(function), out(out) {}

  /// `region` runs from the opening write of EXEC to the closing one, or to the copy that follows that.
  void rewrite(std::span<Instruction*> region) {
    llvm::DenseSet<uint32_t> defined;
    for (const Instruction* instruction : region) {
      for (const Operand& source : instruction->sources()) {
        if (!isVector(source) || places[source.payload].uses++ > 0 || defined.contains(source.payload))
          continue;
        const Operand whole = function.whole(source.value());
        out.push_back(function.create(Pseudo::Copy, place(whole), whole));
      }
      for (const Operand& result : instruction->results())
        if (isVector(result))
          defined.insert(result.payload);
    }
    for (Instruction* instruction : region)
      rewrite(*instruction, instruction == region.back());
  }

private:
  struct Place {
    unsigned first = 0;
    unsigned uses = 0;
  };

  bool isVector(const Operand& operand) const { return operand.isValue() && function.bankOf(operand) != Bank::Scalar; }
  uint64_t maskOf(mir::Value value) {
    return ir::lowBitMask(function.values[value].dwords) << places[value.index].first;
  }

  Operand place(const Operand& whole) {
    if (function.bankOf(whole) == Bank::Accumulator)
      fail("accumulation registers are not supported in whole-wave mode");
    for (unsigned first = 0; first + whole.dwords <= maxWindowRegisters; first += whole.dwords > 1 ? 2 : 1) {
      places[whole.payload].first = first;
      if (occupied & maskOf(whole.value()))
        continue;
      occupied |= maskOf(whole.value());
      function.wholeWaveVgprs = std::max<unsigned>(function.wholeWaveVgprs, first + whole.dwords);
      return Operand::registers(target::vgpr(first), whole.dwords);
    }
    fail("an expression in whole-wave mode needs more than ", maxWindowRegisters, " registers");
  }

  void rewrite(Instruction& instruction, bool leaves) {
    uint64_t freed = 0;
    for (Operand& source : instruction.sources()) {
      if (!isVector(source))
        continue;
      Place& where = places[source.payload];
      const unsigned first = where.first + source.offset;
      freed |= --where.uses == 0 ? maskOf(source.value()) : 0;
      source = Operand::registers(target::vgpr(first), source.dwords);
    }
    for (Operand& result : instruction.results()) {
      if (leaves || !isVector(result))
        continue;
      const Operand registers = place(result);
      if (result.isTied())
        out.push_back(
            function.create(Pseudo::Copy, registers, std::exchange(instruction.source(result.tiedSource), registers)));
      result = registers;
    }
    occupied &= ~freed;
    if (!instruction.is(Pseudo::Join) || !instruction.result().isRegister())
      return out.push_back(&instruction);
    unsigned offset = 0;
    for (const Operand& source : instruction.sources()) {
      out.push_back(function.create(Pseudo::Copy, instruction.result().part(offset, source.dwords), source));
      offset += source.dwords;
    }
  }

  mir::Function& function;
  std::vector<Instruction*>& out;
  llvm::DenseMap<uint32_t, Place> places;
  uint64_t occupied = 0;
};

} // namespace

/// The registers that only `value` has. A phi has a second set, in which its predecessors leave the next value.
Operand WholeWave::homeOf(ir::Value value, bool isIncoming) {
  const ir::Instruction& instruction = context.function[value];
  const unsigned dwords = instruction.type.dwords();
  const unsigned stride = dwords > 1 ? llvm::alignTo(dwords, 2) : 1;
  const auto [home, isNew] = homes.try_emplace(value.index, llvm::alignTo(homeRegisters, std::min(stride, 2u)));
  if (isNew)
    homeRegisters = home->second + (instruction.op == ir::Op::Phi ? 2 : 1) * stride;
  if (homeRegisters > maxWindowRegisters)
    fail("whole-wave mode needs more than ", maxWindowRegisters, " registers for values that outlast a region");
  return Operand::registers(firstHome + home->second + (isIncoming ? stride : 0), dwords);
}

Operand WholeWave::fetch(ir::Value kept) {
  const Operand home = homeOf(kept);
  return context.append(Pseudo::Copy, {context.machine.newValue(Bank::Vector, home.dwords)}, {home}).result();
}

void WholeWave::copyInAllLanes(const Operand& home, const Operand& source) {
  const Operand saved = context.machine.newLaneMask();
  openRegion(context, saved, false);
  context.append(Pseudo::Copy, {home}, {source});
  closeRegion(context, saved);
}

void WholeWave::keep(ir::Value value, Keeping how) {
  switch (how) {
  case Keeping::ActiveLanes:
    context.append(Pseudo::Copy, {homeOf(value)}, {context.copyable(context.source(value))});
    return;
  case Keeping::AllLanes:
    return copyInAllLanes(homeOf(value), context.source(value).operand);
  case Keeping::Computed:
    selectRegion(plan.regions.at(value.index)[0], homeOf(value));
    return;
  case Keeping::Merged:
    return copyInAllLanes(homeOf(value), homeOf(value, true));
  }
}

void WholeWave::keepBefore(ir::Value value) {
  const ir::Function& function = context.function;
  if (function.op(value) != ir::Op::Phi)
    for (ir::Value earlier : std::exchange(unkept, {}))
      keep(earlier, plan.kept.at(earlier.index));
  if (plan.kept.contains(value.index))
    unkept.push_back(value);
  if (!function[value].isTerminator())
    return;
  for (ir::Block successor : function[context.block()].successors) {
    for (ir::Value phi : function.phis(successor))
      if (const auto found = plan.regions.find(phi.index); found != plan.regions.end())
        selectRegion(found->second[function.predecessorIndex(successor, context.block())], homeOf(phi, true));
  }
}

/// `outside` is where the active lanes have computed `member`.
void WholeWave::selectMember(ir::Value member, const Source& outside, const Operand& activeLanes) {
  if (!setsInactiveLanes(context.function[member]))
    return selectAgain(member);
  const Source inactive = context.function[member].is(Intrinsic::set_inactive)
                              ? context.source(member, 1)
                              : fetch(chainArgumentOf(context.function, member));
  llvm::SmallVector<Source, 2> dwords;
  for (unsigned i = 0; i < outside.dwords(); ++i)
    dwords.push_back(context.emit(v_cndmask_b32, {context.part(inactive, i), context.part(outside, i), activeLanes}));
  context.define(member, context.join(dwords));
}

/// Leaves all lanes of the result in `home` if there is one, and else returns a value with the active ones.
Operand WholeWave::selectRegion(const WholeWavePlan::Region& region, const Operand& home) {
  mir::Function& machine = context.machine;
  Context::Checkpoint checkpoint = context.isolate();
  auto redefined = llvm::concat<const ir::Value>(region.members, region.uniformInputs, region.keptInputs);
  llvm::SmallVector<Source, 16> outside;
  for (ir::Value value : redefined)
    outside.push_back(context.source(value));
  // The inactive lanes of a uniform vector hold anything.
  for (ir::Value input : region.uniformInputs)
    context.define(input, context.inScalar(context.source(input)));

  const Operand saved = machine.newLaneMask();
  const Instruction& opening = openRegion(context, saved, region.onlyQuads);
  for (ir::Value input : region.keptInputs)
    context.define(input, fetch(input));
  for (auto [member, original] : llvm::zip(region.members, outside))
    selectMember(member, original, saved);
  const Operand source = context.copyable(context.source(region.root));
  if (home.isPresent())
    context.append(Pseudo::Copy, {home}, {source});
  Instruction* last = &closeRegion(context, saved);
  if (!home.isPresent()) {
    last = &context.append(Pseudo::Copy, {machine.newValue(machine.bankOf(source), source.dwords)}, {source});
    last->ordered = true;
  }
  regions.emplace_back(&opening, last);

  context.restore(std::move(checkpoint));
  for (auto [value, original] : llvm::zip(redefined, outside))
    context.define(value, original);
  return home.isPresent() ? home : last->result();
}

bool WholeWave::select(ir::Value value) {
  const ir::Instruction& instruction = context.function[value];
  // A shader's helper lanes are running by now, and other functions have none to wake.
  const bool wakesQuads = instruction.is(Intrinsic::wqm) || instruction.is(Intrinsic::softwqm);
  if (endsRegion(instruction)) {
    const WholeWavePlan::Region& region = plan.regions.at(value.index)[0];
    const bool computes = !region.members.empty() || !region.keptInputs.empty();
    context.define(value, computes ? selectRegion(region) : context.source(value, 0));
  } else if (plan.copies.contains(value.index)) {
    context.define(value,
                   context.inBank(instruction.divergent ? Bank::Vector : Bank::Scalar, context.source(value, 0)));
  } else if ((setsInactiveLanes(instruction) && instruction.type != ir::i1) || wakesQuads) {
    context.define(value, context.source(value, 0));
  } else {
    return false;
  }
  return true;
}

void WholeWave::finish() {
  mir::Function& machine = context.machine;
  if (regions.empty())
    return;
  mir::removeDeadCode(machine);
  auto region = regions.begin();
  for (mir::Block& block : machine.blocks) {
    std::vector<Instruction*> rebuilt;
    for (auto at = block.instructions.begin(); at != block.instructions.end();) {
      if (region == regions.end() || *at != region->first) {
        rebuilt.push_back(*at++);
        continue;
      }
      const auto end = std::find(at, block.instructions.end(), (region++)->second) + 1;
      WindowAssigner(machine, rebuilt).rewrite({at, end});
      at = end;
    }
    block.instructions = std::move(rebuilt);
  }
  if (homeRegisters)
    placeHomes(machine, homeRegisters);
}

} // namespace swell::select
