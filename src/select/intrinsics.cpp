// Intrinsics that are one ALU instruction, by the opcode and the roles that "ir/intrinsics.def" gives them: conversions
// from and to small formats, dot products and integer operations.

#include "select/intrinsics.h"

#include "ir/intrinsics.h"
#include "select/float/modifiers.h"
#include "select/float/operations.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::select {
namespace {

using enum target::Opcode;

/// Picks the byte or the half that an 8-bit conversion reads: by SDWA on CDNA, and by `op_sel` on RDNA.
void selectUnpackedPart(const Context& context, mir::Instruction& instruction, unsigned part) {
  const bool isPair = instruction.result().dwords == 2;
  if (context.atLeast(Generation::Gfx11)) {
    instruction.modifiers.opSel = uint8_t(isPair ? part : part >> 1 | (part & 1) << 1);
  } else if (part != 0 || context.has(Feature::CvtFp8Vop1Bug)) {
    instruction.encoding = target::Encoding::Sdwa;
    instruction.modifiers.sdwaSource0 = isPair ? target::sdwaSelect(16 * part, 16) : target::sdwaSelect(8 * part, 8);
  }
}

/// Whether a source keeps its modifiers. The rest use `op_sel` to place the result, or have no modifiers that hold.
bool takesModifiers(const target::OpcodeInfo& info, unsigned slot) {
  return info.sources[slot].type == target::OperandType::F32 && info.format == target::Format::Vop3;
}

/// The 48-bit product of two 24-bit factors.
Source emitWideProduct(Context& context, ir::Value value, Opcode low) {
  const Source factors[] = {context.source(value, 0), context.source(value, 1)};
  const Source lowHalf = context.emit(low, factors);
  return context.join({lowHalf, context.emit(low == v_mul_i32_i24 ? v_mul_hi_i32_i24 : v_mul_hi_u32_u24, factors)});
}

} // namespace

bool selectAluIntrinsic(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Instruction& call = function[value];
  const ir::IntrinsicInfo& form = ir::info(call.intrinsic());
  if (form.opcode == invalid)
    return false;
  if (call.type == ir::i64 && (form.opcode == v_mul_i32_i24 || form.opcode == v_mul_u32_u24)) {
    context.define(value, emitWideProduct(context, value, form.opcode));
    return true;
  }

  Operation operation(form.opcode, {});
  uint8_t signedSources = 0;
  if (!context.has(form.opcode) && (form.opcode == v_dot4_i32_i8 || form.opcode == v_dot8_i32_i4)) {
    operation.opcode = form.opcode == v_dot4_i32_i8 ? v_dot4_i32_iu8 : v_dot8_i32_iu4;
    signedSources = 3;
  }
  if (call.type == ir::i64 && (form.opcode == s_quadmask_b32 || form.opcode == s_wqm_b32))
    operation.opcode = form.opcode == s_wqm_b32 ? s_wqm_b64 : s_quadmask_b64;
  const target::OpcodeInfo& info = target::info(operation.opcode);
  if (!context.has(operation.opcode) || info.results[0].dwords != call.type.dwords())
    context.unsupported(value);

  Source old;
  uint8_t opSel = 0;
  std::optional<unsigned> unpackedPart;
  for (unsigned index = 0; index < call.operandCount(); ++index) {
    const auto choice = [&] {
      const uint64_t chosen = context.immediate(value, index);
      if (chosen > 3)
        fail("operand ", index, " of llvm.", form.name, " must be from 0 to 3");
      return uint8_t(chosen);
    };
    switch (form.roles.empty() ? 'x' : form.roles[index]) {
    case 'x': {
      const unsigned slot = operation.count++;
      Source& source = operation.sources[slot];
      source = takesModifiers(info, slot) ? floatSource(context, function.operand(value, index))
                                          : context.source(value, index);
      // What a constant means to a packed source of these instructions varies between processors.
      if (!source.operand.isValue() && (info.sources[slot].isPacked() || form.roles.ends_with('u')))
        source = context.inScalar(source);
      break;
    }
    case 'o':
      old = context.source(value, index);
      break;
    case 'c':
      operation.clamp = choice();
      break;
    case 't':
      operation.extra = uint8_t(context.immediate(value, index));
      break;
    case 'n':
      signedSources |= choice() << operation.count;
      break;
    case 's':
      opSel |= choice();
      break;
    case 'b':
      opSel |= choice() << 2;
      break;
    case 'h':
      opSel |= choice() << 3;
      break;
    default:
      unpackedPart = choice();
    }
  }

  mir::Instruction& instruction =
      old.isPresent() ? emitPartialWrite(context, operation, old) : context.emitInstruction(operation);
  instruction.modifiers.opSel |= opSel;
  instruction.modifiers.neg |= signedSources;
  if (unpackedPart)
    selectUnpackedPart(context, instruction, *unpackedPart);
  context.define(value, instruction.result());
  return true;
}

} // namespace swell::select
