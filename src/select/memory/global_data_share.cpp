// The global data share, and the counters and semaphores that live beside it.

#include "select/memory/global_data_share.h"

#include "ir/intrinsics.h"
#include "ir/module.h"
#include "select/integer/integers.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/immediates.h"

#include <llvm/Support/MathExtras.h>

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Operand;

constexpr std::pair<Intrinsic, Opcode> synchronisations[] = {
    {Intrinsic::ds_gws_init, ds_gws_init},       {Intrinsic::ds_gws_barrier, ds_gws_barrier},
    {Intrinsic::ds_gws_sema_v, ds_gws_sema_v},   {Intrinsic::ds_gws_sema_p, ds_gws_sema_p},
    {Intrinsic::ds_gws_sema_br, ds_gws_sema_br}, {Intrinsic::ds_gws_sema_release_all, ds_gws_sema_release_all},
};

/// The last operand names the resource, which is the sum of the offset and of bits 16 to 21 of M0.
void selectSynchronisation(Context& context, ir::Value value, Opcode opcode) {
  const unsigned last = context.function[value].operandCount() - 1;
  const Source resource = context.source(value, last);
  llvm::SmallVector<Operand, 2> sources;
  if (last > 0) {
    // Where tuples are aligned, so must this one register be.
    const Source data = context.source(value, 0);
    const bool aligns = context.has(Feature::AlignedVectorTuples);
    sources.push_back(context.inVector(aligns ? context.join({data, Operand::undefined()}) : data).part(0));
  }
  const Source base = resource.isConstant() ? Source::constant(0) : context.inScalar(resource);
  sources.push_back(context.inM0(emitShift(context, ir::Op::Shl, base, 16)));
  mir::Instruction& instruction = context.appendWithImplicit(opcode, {}, sources);
  instruction.modifiers.immediate = resource.isConstant() ? uint16_t(resource.bits) : 0;
  finishGlobalDataAccess(context, instruction);
}

/// The operands are M0, the data, three that only order memory, the index, and whether the wave releases and is done.
void selectOrderedCount(Context& context, ir::Value value, bool swaps) {
  constexpr unsigned countShift = 24;
  const uint64_t index = context.immediate(value, 5);
  const uint64_t dwords = index >> countShift;
  const uint64_t releases = context.immediate(value, 6);
  const uint64_t done = context.immediate(value, 7);
  const bool counted = context.atLeast(Generation::Gfx10);
  if (uint32_t(index << 8) >> 8 >= 64 || (counted ? dwords < 1 || dwords > 4 : dwords != 0) || done > releases)
    fail("llvm.", name(context.function[value].intrinsic()), " has an invalid index or wave flags");
  using enum ir::CallingConvention;
  const ir::CallingConvention stage = context.machine.convention;
  if (stage == HullShader || stage == ExportShader || stage == LocalShader)
    fail("llvm.", name(context.function[value].intrinsic()), " is not available in this calling convention");
  const unsigned stageCode = context.atLeast(Generation::Gfx11) ? 0
                             : stage == PixelShader             ? 1
                             : stage == VertexShader            ? 2
                             : stage == GeometryShader          ? 3
                                                                : 0;

  const Operand data = context.inVector(context.source(value, 1));
  const Operand result = context.machine.newValue(mir::Bank::Vector);
  mir::Instruction& instruction =
      context.appendWithImplicit(ds_ordered_count, {result}, {data, context.inM0(context.source(value, 0))});
  const uint64_t controls =
      releases | done << 1 | stageCode << 2 | unsigned(swaps) << 4 | (counted ? (dwords - 1) << 6 : 0);
  instruction.modifiers.immediate = int32_t((index & 63) << 2 | controls << 8);
  finishGlobalDataAccess(context, instruction);
  context.define(value, result);
}

} // namespace

Operand globalDataWindow(Context& context) {
  if (!context.has(Feature::Gds))
    fail(context.subtarget.processor->name, " has no global data share (address space 2)");
  uint64_t bytes = context.function.numberAttribute("amdgpu-gds-size").value_or(0);
  for (const ir::Symbol& symbol : context.function.module->symbols)
    if (symbol.space == ir::AddressSpace::Region)
      bytes = llvm::alignTo(bytes, symbol.alignment) + symbol.bytes;
  return context.inM0(Source::constant(std::min<uint64_t>(bytes, UINT16_MAX)));
}

void finishGlobalDataAccess(Context& context, mir::Instruction& instruction) {
  instruction.modifiers.gds = true;
  instruction.ordered = true;
  context.appendOrdered(s_waitcnt, target::packWaitCounts(context.subtarget.generation, {0, 0, 0}));
}

bool selectGlobalDataIntrinsic(Context& context, ir::Value value) {
  const ir::Instruction& call = context.function[value];
  const auto* row = std::ranges::find(synchronisations, call.intrinsic(), &std::pair<Intrinsic, Opcode>::first);
  const bool counts = call.is(Intrinsic::ds_ordered_add) || call.is(Intrinsic::ds_ordered_swap);
  if (!counts && row == std::end(synchronisations))
    return false;
  context.require(counts ? ds_ordered_count : row->second, value);
  if (counts)
    selectOrderedCount(context, value, call.is(Intrinsic::ds_ordered_swap));
  else
    selectSynchronisation(context, value, row->second);
  return true;
}

} // namespace swell::select
