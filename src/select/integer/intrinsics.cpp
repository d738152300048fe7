// Integer intrinsics that are one instruction.

#include "ir/intrinsics.h"
#include "select/intrinsics.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;

/// An intrinsic whose operands are the instruction's sources.
struct Mapping {
  Intrinsic intrinsic;
  Opcode opcode;
  Opcode otherSize = invalid; ///< for a result of another size
};

constexpr Mapping mappings[] = {
    {Intrinsic::alignbyte, v_alignbyte_b32},
    {Intrinsic::ashr_pk_i8_i32, v_ashr_pk_i8_i32},
    {Intrinsic::ashr_pk_u8_i32, v_ashr_pk_u8_i32},
    {Intrinsic::bitop3, v_bitop3_b32},
    {Intrinsic::lerp, v_lerp_u8},
    {Intrinsic::mqsad_pk_u16_u8, v_mqsad_pk_u16_u8},
    {Intrinsic::mqsad_u32_u8, v_mqsad_u32_u8},
    {Intrinsic::msad_u8, v_msad_u8},
    {Intrinsic::mul_i24, v_mul_i32_i24},
    {Intrinsic::mul_u24, v_mul_u32_u24},
    {Intrinsic::mulhi_i24, v_mul_hi_i32_i24},
    {Intrinsic::mulhi_u24, v_mul_hi_u32_u24},
    {Intrinsic::perm, v_perm_b32},
    {Intrinsic::prng_b32, v_prng_b32},
    {Intrinsic::qsad_pk_u16_u8, v_qsad_pk_u16_u8},
    {Intrinsic::s_bitreplicate, s_bitreplicate_b64_b32},
    {Intrinsic::s_quadmask, s_quadmask_b32, s_quadmask_b64},
    {Intrinsic::s_wqm, s_wqm_b32, s_wqm_b64},
    {Intrinsic::sad_hi_u8, v_sad_hi_u8},
    {Intrinsic::sad_u16, v_sad_u16},
    {Intrinsic::sad_u8, v_sad_u8},
    {Intrinsic::sbfe, v_bfe_i32},
    {Intrinsic::sffbh, v_cls_i32},
    {Intrinsic::ubfe, v_bfe_u32},
};

} // namespace

bool selectIntegerIntrinsic(Context& context, ir::Value value) {
  const ir::Instruction& call = context.function[value];
  const Mapping* mapping = std::ranges::find(mappings, call.intrinsic(), &Mapping::intrinsic);
  if (mapping == std::end(mappings))
    return false;
  if (call.type == ir::i64 && (call.is(Intrinsic::mul_i24) || call.is(Intrinsic::mul_u24))) {
    const Source factors[] = {context.source(value, 0), context.source(value, 1)};
    const Source low = context.emit(mapping->opcode, factors);
    const Source high = context.emit(call.is(Intrinsic::mul_i24) ? v_mul_hi_i32_i24 : v_mul_hi_u32_u24, factors);
    context.define(value, context.join({low, high}));
    return true;
  }

  const bool usualSize = target::info(mapping->opcode).results[0].dwords == call.type.dwords();
  const Opcode opcode = usualSize ? mapping->opcode : mapping->otherSize;
  if (opcode == invalid || !context.has(opcode))
    context.unsupported(value);
  llvm::SmallVector<Source, 3> sources;
  for (unsigned i = 0; i < target::info(opcode).sourceCount; ++i)
    sources.push_back(context.source(value, i));
  Operation operation(opcode, sources);
  if (call.is(Intrinsic::bitop3))
    operation.extra = uint8_t(context.immediate(value, 3));
  context.define(value, context.emit(operation));
  return true;
}

} // namespace swell::select
