// Whole-wave mode: selects an expression a second time with every lane active, and gives its vectors registers that no
// other value has. The expression must be one that can be repeated where it is used.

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

/// Each region selects its expression again, so without a bound the code could grow with the square of the input.
constexpr unsigned maxExpressionSize = 2048;
/// One word has a bit for each.
constexpr unsigned maxWindowRegisters = 64;
constexpr ir::Traits crossLaneTraits = ir::trait::Convergent | ir::trait::Divergent;

bool endsRegion(const ir::Instruction& instruction) {
  return instruction.is(Intrinsic::strict_wwm) || instruction.is(Intrinsic::wwm) ||
         instruction.is(Intrinsic::strict_wqm);
}

const Instruction& openRegion(Context& context, const Operand& saved, bool onlyQuads) {
  const Operand added = onlyQuads ? context.emit(context.forWave(s_wqm_b32, s_wqm_b64), {context.machine.exec()})
                                  : Operand::integer(-1, saved.dwords);
  return context.append(context.forWave(s_or_saveexec_b32, s_or_saveexec_b64), {saved}, {added});
}

/// Gives the vectors of one region their places in the window.
class WindowAssigner {
public:
  WindowAssigner(mir::Function& function, std::vector<Instruction*>& out) : function(function), out(out) {}

  /// `region` runs from the opening write of EXEC to the copy that follows the closing one.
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

/// Marks what `llvm.amdgcn.set.inactive` flows into. If that includes a phi, later rounds mark every phi.
void WholeWave::findInactiveLaneValues() {
  const ir::Function& function = context.function;
  fillsInactiveLanes.resize(function.valueCount());
  bool reachesPhi = false;
  for (unsigned round = 0; round < 3; ++round) {
    for (ir::Block block : function.blocks()) {
      for (ir::Value value : function.instructions(block)) {
        const bool isPhi = function.op(value) == ir::Op::Phi;
        const bool inherits = llvm::any_of(function.operands(value),
                                           [&](ir::Value operand) -> bool { return fillsInactiveLanes[operand]; });
        reachesPhi |= isPhi && inherits;
        fillsInactiveLanes[value] = function[value].is(Intrinsic::set_inactive) ||
                                    (isPhi ? reachesPhi : inherits && !endsRegion(function[value]));
      }
    }
  }
}

/// The instructions behind the `end` of a region, each after its operands, down to those that cannot be repeated.
std::vector<ir::Value> WholeWave::gatherExpression(ir::Value end, std::vector<ir::Value>& uniformInputs) {
  const ir::Function& function = context.function;
  std::vector<ir::Value> ordered;
  llvm::DenseSet<uint32_t> seen;
  llvm::SmallVector<std::pair<ir::Value, bool>, 16> pending{{function.operand(end, 0), false}};
  while (!pending.empty()) {
    const auto [value, expanded] = pending.pop_back_val();
    if (expanded)
      ordered.push_back(value);
    const ir::Instruction& instruction = function[value];
    if (expanded || !instruction.block || !seen.insert(value.index).second)
      continue;
    if (seen.size() > maxExpressionSize)
      fail("an expression in whole-wave mode has more than ", maxExpressionSize, " instructions");
    const bool here = instruction.block == context.block() || instruction.is(Intrinsic::lds_param_load) ||
                      instruction.is(Intrinsic::partial_quads);
    const bool repeats =
        instruction.operandCount() > 0 && !endsRegion(instruction) &&
        (instruction.isPure() || (here && instruction.op == ir::Op::Intrinsic && !instruction.type.isVoid() &&
                                  !(instruction.traits() & (ir::trait::Reads | ir::trait::Writes))));
    if (!repeats && fillsInactiveLanes[value])
      fail("whole-wave mode is not supported across blocks, calls or memory accesses");
    if (!repeats && function[end].is(Intrinsic::strict_wqm) && instruction.traits() == crossLaneTraits)
      fail("llvm.amdgcn.strict.wqm is not supported across blocks, in a branch, in a loop or after a kill");
    if (!repeats) {
      if (!instruction.divergent)
        uniformInputs.push_back(value);
      continue;
    }
    pending.emplace_back(value, true);
    const bool setsInactive = instruction.is(Intrinsic::set_inactive);
    for (ir::Value operand : function.operands(value).subspan(setsInactive))
      pending.emplace_back(operand, false);
  }
  return ordered;
}

void WholeWave::selectRegion(ir::Value value) {
  const ir::Function& function = context.function;
  if (fillsInactiveLanes.size() == 0)
    findInactiveLaneValues();
  const ir::Value root = function.operand(value, 0);
  Context::Checkpoint checkpoint = context.isolate();
  std::vector<ir::Value> uniformInputs;
  const std::vector<ir::Value> expression = gatherExpression(value, uniformInputs);
  auto members = llvm::concat<const ir::Value>(expression, uniformInputs);
  llvm::SmallVector<Source, 16> outside;
  for (ir::Value member : members)
    outside.push_back(context.source(member));
  // The inactive lanes of a uniform vector hold anything.
  for (ir::Value input : uniformInputs)
    context.define(input, context.inScalar(context.source(input)));

  const Operand saved = context.machine.newLaneMask();
  const Instruction& opening = openRegion(context, saved, function[value].is(Intrinsic::strict_wqm));
  for (auto [member, original] : llvm::zip(expression, outside)) {
    if (!function[member].is(Intrinsic::set_inactive)) {
      selectAgain(member);
      continue;
    }
    llvm::SmallVector<Source, 2> dwords;
    for (unsigned i = 0; i < original.dwords(); ++i)
      dwords.push_back(
          context.emit(v_cndmask_b32, {context.part(context.source(member, 1), i), context.part(original, i), saved}));
    context.define(member, context.join(dwords));
  }
  const Source inside = context.source(root);
  const Operand source = context.copyable(inside);
  const Instruction& closing = context.append(context.forWave(s_mov_b32, s_mov_b64), {context.machine.exec()}, {saved});
  const Operand result = context.machine.newValue(context.machine.bankOf(source), source.dwords);
  context.append(Pseudo::Copy, {result}, {source}).ordered = true;
  regions.emplace_back(&opening, &closing);

  context.restore(std::move(checkpoint));
  for (auto [member, original] : llvm::zip(members, outside))
    context.define(member, original);
  context.define(value, result);
}

bool WholeWave::select(ir::Value value) {
  const ir::Instruction& call = context.function[value];
  // A shader's helper lanes are running by now, and other functions have none to wake.
  const bool wakesQuads = call.is(Intrinsic::wqm) || call.is(Intrinsic::softwqm);
  if (endsRegion(call))
    selectRegion(value);
  else if ((call.is(Intrinsic::set_inactive) && call.type != ir::i1) || wakesQuads)
    context.define(value, context.source(value, 0));
  else
    return false;
  return true;
}

void WholeWave::finish() {
  if (regions.empty())
    return;
  mir::removeDeadCode(context.machine);
  auto region = regions.begin();
  for (mir::Block& block : context.machine.blocks) {
    std::vector<Instruction*> rebuilt;
    for (auto at = block.instructions.begin(); at != block.instructions.end();) {
      if (region == regions.end() || *at != region->first) {
        rebuilt.push_back(*at++);
        continue;
      }
      const auto end = std::find(at, block.instructions.end(), (region++)->second) + 2;
      WindowAssigner(context.machine, rebuilt).rewrite({at, end});
      at = end;
    }
    block.instructions = std::move(rebuilt);
  }
}

} // namespace swell::select
