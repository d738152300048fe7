// Conversions from and to packed, 8-bit and smaller formats, and dot products.

#include "ir/intrinsics.h"
#include "select/float/modifiers.h"
#include "select/float/operations.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;

/// `roles` has a letter for each of the intrinsic's operands:
///
///   x  the next source                    o  the old value of a result that is written in part
///   c  whether to clamp                   h  which half of the result to write
///   n  whether the next source is signed  b  which byte of the result to write
///   s  which part of source 0 to read     u  the same, for the conversions that came before `op_sel` could say it
struct PackedForm {
  Intrinsic intrinsic;
  Opcode opcode;
  std::string_view roles;
};

constexpr PackedForm packedForms[] = {
    {Intrinsic::cvt_off_f32_i4, v_cvt_off_f32_i4, "x"},
    {Intrinsic::cvt_pk_i16, v_cvt_pk_i16_i32, "xx"},
    {Intrinsic::cvt_pk_u16, v_cvt_pk_u16_u32, "xx"},
    {Intrinsic::cvt_f32_fp8, v_cvt_f32_fp8, "xu"},
    {Intrinsic::cvt_pk_f32_fp8, v_cvt_pk_f32_fp8, "xu"},
    {Intrinsic::cvt_pk_fp8_f32, v_cvt_pk_fp8_f32, "xxoh"},
    {Intrinsic::cvt_sr_fp8_f32, v_cvt_sr_fp8_f32, "xxob"},
    {Intrinsic::cvt_f32_bf8, v_cvt_f32_bf8, "xu"},
    {Intrinsic::cvt_pk_f32_bf8, v_cvt_pk_f32_bf8, "xu"},
    {Intrinsic::cvt_pk_bf8_f32, v_cvt_pk_bf8_f32, "xxoh"},
    {Intrinsic::cvt_sr_bf8_f32, v_cvt_sr_bf8_f32, "xxob"},
    {Intrinsic::cvt_sr_f16_f32, v_cvt_sr_f16_f32, "oxxh"},
    {Intrinsic::cvt_sr_bf16_f32, v_cvt_sr_bf16_f32, "oxxh"},
    {Intrinsic::cvt_scalef32_2xpk16_bf6_f32, v_cvt_scalef32_2xpk16_bf6_f32, "xxx"},
    {Intrinsic::cvt_scalef32_2xpk16_fp6_f32, v_cvt_scalef32_2xpk16_fp6_f32, "xxx"},
    {Intrinsic::cvt_scalef32_f16_bf8, v_cvt_scalef32_f16_bf8, "oxxsh"},
    {Intrinsic::cvt_scalef32_f16_fp8, v_cvt_scalef32_f16_fp8, "oxxsh"},
    {Intrinsic::cvt_scalef32_f32_bf8, v_cvt_scalef32_f32_bf8, "xxs"},
    {Intrinsic::cvt_scalef32_f32_fp8, v_cvt_scalef32_f32_fp8, "xxs"},
    {Intrinsic::cvt_scalef32_pk_bf16_bf8, v_cvt_scalef32_pk_bf16_bf8, "xxs"},
    {Intrinsic::cvt_scalef32_pk_bf16_fp4, v_cvt_scalef32_pk_bf16_fp4, "xxs"},
    {Intrinsic::cvt_scalef32_pk_bf16_fp8, v_cvt_scalef32_pk_bf16_fp8, "xxs"},
    {Intrinsic::cvt_scalef32_pk_bf8_bf16, v_cvt_scalef32_pk_bf8_bf16, "oxxh"},
    {Intrinsic::cvt_scalef32_pk_bf8_f16, v_cvt_scalef32_pk_bf8_f16, "oxxh"},
    {Intrinsic::cvt_scalef32_pk_bf8_f32, v_cvt_scalef32_pk_bf8_f32, "oxxxh"},
    {Intrinsic::cvt_scalef32_pk_f16_bf8, v_cvt_scalef32_pk_f16_bf8, "xxs"},
    {Intrinsic::cvt_scalef32_pk_f16_fp4, v_cvt_scalef32_pk_f16_fp4, "xxs"},
    {Intrinsic::cvt_scalef32_pk_f16_fp8, v_cvt_scalef32_pk_f16_fp8, "xxs"},
    {Intrinsic::cvt_scalef32_pk_f32_bf8, v_cvt_scalef32_pk_f32_bf8, "xxs"},
    {Intrinsic::cvt_scalef32_pk_f32_fp4, v_cvt_scalef32_pk_f32_fp4, "xxs"},
    {Intrinsic::cvt_scalef32_pk_f32_fp8, v_cvt_scalef32_pk_f32_fp8, "xxs"},
    {Intrinsic::cvt_scalef32_pk_fp4_bf16, v_cvt_scalef32_pk_fp4_bf16, "oxxb"},
    {Intrinsic::cvt_scalef32_pk_fp4_f16, v_cvt_scalef32_pk_fp4_f16, "oxxb"},
    {Intrinsic::cvt_scalef32_pk_fp4_f32, v_cvt_scalef32_pk_fp4_f32, "oxxxb"},
    {Intrinsic::cvt_scalef32_pk_fp8_bf16, v_cvt_scalef32_pk_fp8_bf16, "oxxh"},
    {Intrinsic::cvt_scalef32_pk_fp8_f16, v_cvt_scalef32_pk_fp8_f16, "oxxh"},
    {Intrinsic::cvt_scalef32_pk_fp8_f32, v_cvt_scalef32_pk_fp8_f32, "oxxxh"},
    {Intrinsic::cvt_scalef32_pk32_bf16_bf6, v_cvt_scalef32_pk32_bf16_bf6, "xx"},
    {Intrinsic::cvt_scalef32_pk32_bf16_fp6, v_cvt_scalef32_pk32_bf16_fp6, "xx"},
    {Intrinsic::cvt_scalef32_pk32_bf6_bf16, v_cvt_scalef32_pk32_bf6_bf16, "xx"},
    {Intrinsic::cvt_scalef32_pk32_bf6_f16, v_cvt_scalef32_pk32_bf6_f16, "xx"},
    {Intrinsic::cvt_scalef32_pk32_f16_bf6, v_cvt_scalef32_pk32_f16_bf6, "xx"},
    {Intrinsic::cvt_scalef32_pk32_f16_fp6, v_cvt_scalef32_pk32_f16_fp6, "xx"},
    {Intrinsic::cvt_scalef32_pk32_f32_bf6, v_cvt_scalef32_pk32_f32_bf6, "xx"},
    {Intrinsic::cvt_scalef32_pk32_f32_fp6, v_cvt_scalef32_pk32_f32_fp6, "xx"},
    {Intrinsic::cvt_scalef32_pk32_fp6_bf16, v_cvt_scalef32_pk32_fp6_bf16, "xx"},
    {Intrinsic::cvt_scalef32_pk32_fp6_f16, v_cvt_scalef32_pk32_fp6_f16, "xx"},
    {Intrinsic::cvt_scalef32_sr_bf8_bf16, v_cvt_scalef32_sr_bf8_bf16, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_bf8_f16, v_cvt_scalef32_sr_bf8_f16, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_bf8_f32, v_cvt_scalef32_sr_bf8_f32, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_fp8_bf16, v_cvt_scalef32_sr_fp8_bf16, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_fp8_f16, v_cvt_scalef32_sr_fp8_f16, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_fp8_f32, v_cvt_scalef32_sr_fp8_f32, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_pk_fp4_bf16, v_cvt_scalef32_sr_pk_fp4_bf16, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_pk_fp4_f16, v_cvt_scalef32_sr_pk_fp4_f16, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_pk_fp4_f32, v_cvt_scalef32_sr_pk_fp4_f32, "oxxxb"},
    {Intrinsic::cvt_scalef32_sr_pk32_bf6_bf16, v_cvt_scalef32_sr_pk32_bf6_bf16, "xxx"},
    {Intrinsic::cvt_scalef32_sr_pk32_bf6_f16, v_cvt_scalef32_sr_pk32_bf6_f16, "xxx"},
    {Intrinsic::cvt_scalef32_sr_pk32_bf6_f32, v_cvt_scalef32_sr_pk32_bf6_f32, "xxx"},
    {Intrinsic::cvt_scalef32_sr_pk32_fp6_bf16, v_cvt_scalef32_sr_pk32_fp6_bf16, "xxx"},
    {Intrinsic::cvt_scalef32_sr_pk32_fp6_f16, v_cvt_scalef32_sr_pk32_fp6_f16, "xxx"},
    {Intrinsic::cvt_scalef32_sr_pk32_fp6_f32, v_cvt_scalef32_sr_pk32_fp6_f32, "xxx"},
    {Intrinsic::fdot2, v_dot2_f32_f16, "xxxc"},
    {Intrinsic::fdot2_f32_bf16, v_dot2_f32_bf16, "xxxc"},
    {Intrinsic::fdot2c_f32_bf16, v_dot2acc_f32_bf16, "xxxc"},
    {Intrinsic::fdot2_f16_f16, v_dot2_f16_f16, "xxx"},
    {Intrinsic::fdot2_bf16_bf16, v_dot2_bf16_bf16, "xxx"},
    {Intrinsic::sdot2, v_dot2_i32_i16, "xxxc"},
    {Intrinsic::udot2, v_dot2_u32_u16, "xxxc"},
    {Intrinsic::sdot4, v_dot4_i32_i8, "xxxc"},
    {Intrinsic::udot4, v_dot4_u32_u8, "xxxc"},
    {Intrinsic::sdot8, v_dot8_i32_i4, "xxxc"},
    {Intrinsic::udot8, v_dot8_u32_u4, "xxxc"},
    {Intrinsic::sudot4, v_dot4_i32_iu8, "nxnxxc"},
    {Intrinsic::sudot8, v_dot8_i32_iu4, "nxnxxc"},
    {Intrinsic::dot4_f32_bf8_bf8, v_dot4_f32_bf8_bf8, "xxx"},
    {Intrinsic::dot4_f32_bf8_fp8, v_dot4_f32_bf8_fp8, "xxx"},
    {Intrinsic::dot4_f32_fp8_bf8, v_dot4_f32_fp8_bf8, "xxx"},
    {Intrinsic::dot4_f32_fp8_fp8, v_dot4_f32_fp8_fp8, "xxx"},
};

/// Picks the byte or the half that an 8-bit conversion reads: by SDWA on CDNA, and by `op_sel` on RDNA.
void selectUnpackedPart(const Context& context, mir::Instruction& instruction, unsigned part) {
  constexpr unsigned firstWord = 4;
  const bool isPair = instruction.result().dwords == 2;
  if (!context.has(Feature::Sdwa)) {
    instruction.modifiers.opSel = uint8_t(isPair ? part : part >> 1 | (part & 1) << 1);
  } else if (part != 0 || context.has(Feature::CvtFp8Vop1Bug)) {
    instruction.encoding = target::Encoding::Sdwa;
    instruction.modifiers.sdwaSource0 = isPair ? firstWord + part : part;
  }
}

/// Whether a source keeps its modifiers. The rest use `op_sel` to place the result, or have no modifiers that hold.
bool takesModifiers(const target::OpcodeInfo& info, unsigned slot) {
  return info.sources[slot].type == target::OperandType::F32 && info.format == target::Format::Vop3;
}

} // namespace

bool selectPackedIntrinsic(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const auto form = std::ranges::find(packedForms, function[value].intrinsic(), &PackedForm::intrinsic);
  if (form == std::end(packedForms))
    return false;

  Operation operation(form->opcode, {});
  uint8_t signedSources = 0;
  if (!context.has(form->opcode) && (form->opcode == v_dot4_i32_i8 || form->opcode == v_dot8_i32_i4)) {
    operation.opcode = form->opcode == v_dot4_i32_i8 ? v_dot4_i32_iu8 : v_dot8_i32_iu4;
    signedSources = 3;
  }
  if (!context.has(operation.opcode))
    context.unsupported(value);

  const target::OpcodeInfo& info = target::info(operation.opcode);
  Source old;
  uint8_t opSel = 0;
  std::optional<unsigned> unpackedPart;
  for (unsigned index = 0; index < form->roles.size(); ++index) {
    const auto choice = [&] {
      const uint64_t chosen = context.immediate(value, index);
      if (chosen > 3)
        fail("operand ", index, " of llvm.", name(form->intrinsic), " must be from 0 to 3");
      return uint8_t(chosen);
    };
    switch (form->roles[index]) {
    case 'x': {
      const unsigned slot = operation.count++;
      Source& source = operation.sources[slot];
      source = takesModifiers(info, slot) ? floatSource(context, function.operand(value, index))
                                          : context.source(value, index);
      // What a constant means to a packed source of these instructions varies between processors.
      if (!source.operand.isValue() && (info.sources[slot].isPacked() || form->roles.ends_with('u')))
        source = context.inScalar(source);
      break;
    }
    case 'o':
      old = context.source(value, index);
      break;
    case 'c':
      operation.clamp = choice();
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
