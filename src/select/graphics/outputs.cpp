// What a shader hands to the fixed stages after it.

#include "ir/intrinsics.h"
#include "select/graphics/graphics.h"
#include "select/memory/global_data_share.h"
#include "support/error.h"
#include "target/encoding/graphics.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using ir::Intrinsic;
using mir::Operand;

/// The operands are the target, the channels, the data, whether it is the last, and the valid-mask bit or the row.
void selectExport(Context& context, ir::Value value) {
  const ir::Instruction& call = context.function[value];
  const bool hasRows = context.atLeast(Generation::Gfx11);
  const bool isCompressed = call.is(Intrinsic::export_compr);
  const bool isRow = call.is(Intrinsic::export_row);
  if (!context.has(Opcode::exp) || (hasRows ? isCompressed : isRow))
    context.unsupported(value);
  const uint64_t destination = context.immediate(value, 0);
  if (destination >= 64)
    fail(context.subtarget.processor->name, " has no export target ", destination);

  const unsigned last = call.operandCount() - 1;
  const uint64_t enabled = context.immediate(value, 1);
  llvm::SmallVector<Operand, 5> sources(4);
  for (unsigned channel = 0; channel < 4; ++channel) {
    // The halves of a register go together.
    if (!(enabled & (isCompressed ? 3 << (channel & 2) : 1 << channel)))
      continue;
    const Source data = context.source(value, 2 + (channel >> isCompressed));
    if (data.dwords() != 1)
      context.unsupported(value);
    sources[channel] = isCompressed && channel % 2 ? sources[channel - 1] : context.inVector(data);
  }
  if (isRow)
    sources.push_back(context.inM0(context.source(value, last)));
  mir::Instruction& instruction = context.append(Opcode::exp, {}, sources);
  instruction.implicitSources = isRow;
  setControls(instruction.modifiers, target::ExportControls{.target = uint16_t(destination),
                                                            .done = context.immediate(value, last - 1) != 0,
                                                            .compressed = isCompressed,
                                                            .validMask = !hasRows && context.immediate(value, last),
                                                            .row = isRow});
}

void selectStreamCounter(Context& context, ir::Value value, Opcode opcode) {
  if (!context.has(opcode))
    context.unsupported(value);
  const Operand amount = context.inVector(context.source(value, 0));
  const Operand result = context.machine.newValue(mir::Bank::Vector, 2);
  mir::Instruction& instruction = context.append(opcode, {result}, {Operand(), amount});
  instruction.modifiers.immediate = uint16_t(context.immediate(value, 1));
  finishGlobalDataAccess(context, instruction);
  context.define(value, result.part(0, context.function.type(value).dwords()));
}

} // namespace

bool selectOutputIntrinsic(Context& context, ir::Value value) {
  switch (context.function[value].intrinsic()) {
  case Intrinsic::export_:
  case Intrinsic::export_compr:
  case Intrinsic::export_row:
    selectExport(context, value);
    return true;
  case Intrinsic::ds_add_gs_reg_rtn:
    selectStreamCounter(context, value, Opcode::ds_add_gs_reg_rtn);
    return true;
  case Intrinsic::ds_sub_gs_reg_rtn:
    selectStreamCounter(context, value, Opcode::ds_sub_gs_reg_rtn);
    return true;
  case Intrinsic::pops_exiting_wave_id: {
    if (!context.atLeast(Generation::Gfx9) || context.atLeast(Generation::Gfx11))
      return false;
    const Operand wave = context.machine.newValue(mir::Bank::Scalar);
    context.append(Opcode::s_mov_b32, {wave}, {Operand::registers(target::code::exitingWave)}).ordered = true;
    context.define(value, wave);
    return true;
  }
  case Intrinsic::s_wait_event_export_ready:
    if (!context.has(Opcode::s_wait_event))
      return false;
    // gfx11 waits for this event unless bit 0 is set, and gfx12 if bit 1 is.
    context.appendOrdered(Opcode::s_wait_event, 2);
    return true;
  default:
    return false;
  }
}

} // namespace swell::select
