// Sums, products and shifts of two dwords.

#include "select/integer/integers.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Op;

/// The largest shift that `v_lshl_add_u64` makes.
constexpr unsigned maxFusedShift = 4;

Source emitCarryChain(Context& context, bool subtracts, const Source& a, const Source& b) {
  const Source aLow = context.part(a, 0);
  const Source aHigh = context.part(a, 1);
  const Source bLow = context.part(b, 0);
  const Source bHigh = context.part(b, 1);
  if (context.isScalar(a) && context.isScalar(b)) {
    const Operation whole(subtracts ? s_sub_nc_u64 : s_add_nc_u64, {a, b});
    if (fits(context.machine, whole))
      return context.emit(whole);
    const Source low = context.emit(subtracts ? s_sub_u32 : s_add_u32, {aLow, bLow});
    return context.join({low, context.emit(subtracts ? s_subb_u32 : s_addc_u32, {aHigh, bHigh})});
  }
  if (!subtracts && context.has(v_lshl_add_u64))
    return context.emit(v_lshl_add_u64, {a, Source::constant(0), b});
  const mir::Instruction& low = context.emitInstruction({subtracts ? v_sub_co_u32 : v_add_co_u32, {aLow, bLow}});
  const Source high = context.emit(subtracts ? v_sub_co_ci_u32 : v_add_co_ci_u32, {aHigh, bHigh, low.result(1)});
  return context.join({low.result(0), high});
}

/// The 32-bit value that `value` extends, if any.
ir::Value extendedOperand(const ir::Function& function, ir::Value value) {
  const bool extends = function.op(value) == Op::ZExt || function.op(value) == Op::SExt;
  return extends && function.type(function.operand(value, 0)) == ir::i32 ? function.operand(value, 0) : ir::Value();
}

/// `term + addend` as one vector instruction that also computes `term`, if there is one.
std::optional<Operation> fusedSum(Context& context, ir::Value term, const Source& addend) {
  const ir::Function& function = context.function;
  const Op op = function.op(term);
  if ((op != Op::MulWideU && op != Op::MulWideS && op != Op::Shl) || !context.has(v_mad_u64_u32))
    return std::nullopt;
  const bool scalarTerm = context.isScalar(context.source(term));
  if (op != Op::Shl) {
    if (scalarTerm || !context.isFoldable(term))
      return std::nullopt;
    return Operation(op == Op::MulWideU ? v_mad_u64_u32 : v_mad_i64_i32,
                     {context.source(term, 0), context.source(term, 1), addend});
  }

  const auto amount = function.constantBits(function.operand(term, 1));
  if (!amount || (scalarTerm && context.isScalar(addend)))
    return std::nullopt;
  const ir::Value shifted = function.operand(term, 0);
  const ir::Value narrow = extendedOperand(function, shifted);
  if (*amount <= maxFusedShift && context.has(v_lshl_add_u64) && !scalarTerm)
    return Operation(v_lshl_add_u64, {context.source(shifted), Source::constant(*amount), addend});
  // One multiplication is quicker than an extension, a wide shift and a carry chain, though not than one wide addition.
  if (context.has(v_lshl_add_u64) || !narrow || *amount >= 31 || scalarTerm || !context.isFoldable(term))
    return std::nullopt;
  return Operation(function.op(shifted) == Op::ZExt ? v_mad_u64_u32 : v_mad_i64_i32,
                   {context.source(narrow), Source::constant(1 << *amount), addend});
}

Source emitSum(Context& context, ir::Value value) {
  for (unsigned i : {1, 0})
    if (const auto fused = fusedSum(context, context.function.operand(value, i), context.source(value, 1 - i)))
      return context.emit(*fused);
  return emitAdd(context, context.source(value, 0), context.source(value, 1));
}

Source emitProduct(Context& context, bool isSigned, const Source& a, const Source& b) {
  if (!context.has(v_mad_u64_u32)) {
    const Source low = context.emit(context.isScalar(a) && context.isScalar(b) ? s_mul_i32 : v_mul_lo_u32, {a, b});
    return context.join({low, context.emit(isSigned ? v_mul_hi_i32 : v_mul_hi_u32, {a, b})});
  }
  if (!context.isScalar(a) || !context.isScalar(b) || !context.has(s_mul_hi_u32))
    return context.emit(isSigned ? v_mad_i64_i32 : v_mad_u64_u32, {a, b, Source::constant(0, 2)});
  const Source low = context.emit(s_mul_i32, {a, b});
  return context.join({low, context.emit(isSigned ? s_mul_hi_i32 : s_mul_hi_u32, {a, b})});
}

/// A shift that moves one dword into the other, so that 32-bit instructions do.
Source emitLongShift(Context& context, Op op, const Source& value, unsigned amount) {
  const Source zero = Source::constant(0);
  if (op == Op::Shl)
    return context.join({zero, emitShift(context, op, context.part(value, 0), amount - 32)});
  const Source high = context.part(value, 1);
  const Source fill = op == Op::AShr ? emitShift(context, op, high, 31) : zero;
  return context.join({op == Op::AShr && amount == 63 ? fill : emitShift(context, op, high, amount - 32), fill});
}

Source emitWideShift(Context& context, ir::Value shift) {
  const Op op = context.function.op(shift);
  const Source value = context.source(shift, 0);
  const Source amount = context.part(shiftAmount(context, shift), 0);
  if (amount.isConstant()) {
    const unsigned bits = amount.bits & 63;
    if (bits >= 32)
      return emitLongShift(context, op, value, bits);
    const unsigned width = context.knownBits(context.function.operand(shift, 0)).unsignedWidth();
    if (width + (op == Op::Shl ? bits : 0) <= 32) {
      const Source low = emitShift(context, op == Op::Shl ? op : Op::LShr, context.part(value, 0), bits);
      return context.join({low, Source::constant(0)});
    }
  }
  if (context.isScalar(value) && context.isScalar(amount))
    return context.emit(op == Op::Shl ? s_lshl_b64 : op == Op::LShr ? s_lshr_b64 : s_ashr_i64, {value, amount});
  if (!context.has(v_lshlrev_b64))
    return context.emit(op == Op::Shl ? v_lshl_b64 : op == Op::LShr ? v_lshr_b64 : v_ashr_i64, {value, amount});
  return context.emit(op == Op::Shl ? v_lshlrev_b64 : op == Op::LShr ? v_lshrrev_b64 : v_ashrrev_i64, {amount, value});
}

} // namespace

Source emitAdd(Context& context, const Source& a, const Source& b) {
  if (a.isConstant() && b.isConstant())
    return Source::constant(a.bits + b.bits, a.dwords());
  if (a.isConstant(0) || b.isConstant(0))
    return a.isConstant(0) ? b : a;
  if (a.dwords() == 1) {
    const Opcode vector = context.has(v_add_nc_u32) ? v_add_nc_u32 : v_add_co_u32;
    return context.emit(context.isScalar(a) && context.isScalar(b) ? s_add_i32 : vector, {a, b});
  }
  if (!context.part(a, 0).isConstant(0) && !context.part(b, 0).isConstant(0))
    return emitCarryChain(context, false, a, b);
  const Source low = emitAdd(context, context.part(a, 0), context.part(b, 0));
  return context.join({low, emitAdd(context, context.part(a, 1), context.part(b, 1))});
}

void selectWideArithmetic(Context& context, ir::Value value) {
  switch (const Op op = context.function.op(value)) {
  case Op::Add:
  case Op::PtrAdd:
    return context.define(value, emitSum(context, value));
  case Op::Sub:
    return context.define(value, emitCarryChain(context, true, context.source(value, 0), context.source(value, 1)));
  case Op::MulWideU:
  case Op::MulWideS:
    return context.define(value,
                          emitProduct(context, op == Op::MulWideS, context.source(value, 0), context.source(value, 1)));
  case Op::Shl:
  case Op::LShr:
  case Op::AShr:
    return context.define(value, emitWideShift(context, value));
  default:
    context.unsupported(value);
  }
}

} // namespace swell::select
