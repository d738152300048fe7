// Integer instructions that do the work of two operations.

#include "select/integer/integers.h"
#include "target/encoding/opcodes.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::i16;
using ir::i32;
using ir::Op;

/// `outer(inner(a, b), c)` is `opcode a, b, c`. Earlier rows win.
struct Fusion {
  Op outer;
  Op inner;
  ir::Type type;
  Opcode opcode;
};

constexpr Fusion fusions[] = {
    {Op::Add, Op::Mul24U, i32, v_mad_u32_u24}, {Op::Add, Op::Mul24S, i32, v_mad_i32_i24},
    {Op::Add, Op::Shl, i32, v_lshl_add_u32},   {Op::Add, Op::Add, i32, v_add3_u32},
    {Op::Add, Op::Xor, i32, v_xad_u32},        {Op::Add, Op::PopCount, i32, v_bcnt_u32_b32},
    {Op::Add, Op::Mul, i32, v_mad_u64_u32},    {Op::Add, Op::Mul, i16, v_mad_u16},
    {Op::Add, Op::Mul, i16, v_mad_legacy_u16}, {Op::Add, Op::Mul, ir::v2i16, v_pk_mad_u16},
    {Op::Shl, Op::Add, i32, v_add_lshl_u32},   {Op::Or, Op::Shl, i32, v_lshl_or_b32},
    {Op::SMin, Op::SMin, i32, v_min3_i32},     {Op::SMax, Op::SMax, i32, v_max3_i32},
    {Op::UMin, Op::UMin, i32, v_min3_u32},     {Op::UMax, Op::UMax, i32, v_max3_u32},
    {Op::SMin, Op::SMin, i16, v_min3_i16},     {Op::SMax, Op::SMax, i16, v_max3_i16},
    {Op::UMin, Op::UMin, i16, v_min3_u16},     {Op::UMax, Op::UMax, i16, v_max3_u16},
    {Op::SMin, Op::SMax, i32, v_maxmin_i32},   {Op::SMax, Op::SMin, i32, v_minmax_i32},
    {Op::UMin, Op::UMax, i32, v_maxmin_u32},   {Op::UMax, Op::UMin, i32, v_minmax_u32},
};

/// Whether `operation` is better than doing `inner` apart. A scalar `inner` costs the vector unit nothing, so it is
/// folded only for free; otherwise one constant may go to a scalar register, where it can be shared.
bool pays(const Context& context, const Operation& operation, ir::Value inner) {
  const Fit fit = planFit(context.machine, operation);
  const unsigned allowed = context.isScalar(context.source(inner)) ? 0 : 1;
  return fit.possible && fit.count(Fit::Move::ToVector) == 0 && fit.count(Fit::Move::ToScalar) <= allowed;
}

bool tryFusion(Context& context, ir::Value value, const Fusion& fusion, unsigned side) {
  const ir::Function& function = context.function;
  const ir::Value inner = function.operand(value, side);
  const bool matches = fusion.inner == Op::Add ? isSum(function, inner) : function.op(inner) == fusion.inner;
  if (!matches || !context.isFoldable(inner) || !context.has(fusion.opcode))
    return false;

  llvm::SmallVector<Source, 3> sources;
  const auto add = [&](ir::Value operand) {
    sources.push_back(fusion.type.isVector() ? packedSource(context, operand) : context.source(operand));
  };
  std::ranges::for_each(function.operands(inner), add);
  add(function.operand(value, 1 - side));
  if (fusion.opcode == v_mad_u64_u32) {
    if (context.isScalar(context.source(inner)) || !context.atLeast(Generation::Gfx9))
      return false;
    sources[2] = sources[2].isConstant() ? Source::constant(int32_t(sources[2].bits), 2)
                                         : context.join({sources[2], mir::Operand::undefined()});
  }
  const Operation operation(fusion.opcode, sources);
  if (!pays(context, operation, inner))
    return false;
  context.define(value, context.part(context.emit(operation), 0));
  return true;
}

/// A value clamped between two constants is their median.
bool tryMedian(Context& context, ir::Value value, Op op) {
  const ir::Function& function = context.function;
  const bool minimumLast = op == Op::SMin || op == Op::UMin;
  const ir::Value inner = function.operand(value, 0);
  const bool isSigned = function.op(inner) == Op::SMin || function.op(inner) == Op::SMax;
  const Op opposite = isSigned ? (minimumLast ? Op::SMax : Op::SMin) : (minimumLast ? Op::UMax : Op::UMin);
  if (!context.isFoldable(inner, opposite) || function.type(value).isVector())
    return false;
  // Between numbers that are not negative, either order will do.
  if (isSigned != (op == Op::SMin || op == Op::SMax) &&
      !(context.knownBits(inner).isNonNegative() && context.knownBits(function.operand(value, 1)).isNonNegative()))
    return false;
  ir::Value low = function.operand(inner, 1);
  ir::Value high = function.operand(value, 1);
  if (!minimumLast)
    std::swap(low, high);
  if (!function.isConstant(low) || !function.isConstant(high) ||
      (isSigned ? function.signedConstant(low) > function.signedConstant(high)
                : function.constantBits(low) > function.constantBits(high)))
    return false;
  const bool narrow = function.type(value) == i16;
  const Operation median(isSigned ? (narrow ? v_med3_i16 : v_med3_i32) : (narrow ? v_med3_u16 : v_med3_u32),
                         {context.source(inner, 0), context.source(low), context.source(high)});
  if (!pays(context, median, inner))
    return false;
  context.define(value, context.emit(median));
  return true;
}

/// Adding or subtracting an extended condition is a carry.
bool tryCarry(Context& context, ir::Value value, Op op, unsigned side) {
  const ir::Function& function = context.function;
  const ir::Value extension = function.operand(value, side);
  const Op kind = function.op(extension);
  if ((kind != Op::ZExt && kind != Op::SExt) || function.type(function.operand(extension, 0)) != ir::i1 ||
      !context.isFoldable(extension))
    return false;
  const ir::Value condition = function.operand(extension, 0);
  const bool adds = (op == Op::Add) == (kind == Op::ZExt);
  const ir::Value other = function.operand(value, 1 - side);
  Source a = context.source(other);
  Source b = Source::constant(0);
  if (context.isFoldable(other, adds ? Op::Add : Op::Sub)) {
    a = context.source(other, 0);
    b = context.source(other, 1);
  }
  if (context.suitsScalarUnit(value) && !function[condition].divergent) {
    context.moveToScc(condition);
    context.define(value, context.emit(adds ? s_addc_u32 : s_subb_u32, {a, b}));
  } else {
    context.define(value, context.emit(adds ? v_add_co_ci_u32 : v_sub_co_ci_u32, {a, b, context.source(condition)}));
  }
  return true;
}

bool tryScalarShiftedSum(Context& context, ir::Value value, unsigned side) {
  constexpr Opcode byAmount[] = {s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32};
  const ir::Value shift = context.function.operand(value, side);
  if (!context.isFoldable(shift, Op::Shl) || !context.has(s_lshl1_add_u32))
    return false;
  const uint64_t amount = context.function.constantBits(context.function.operand(shift, 1)).value_or(0);
  if (amount < 1 || amount > std::size(byAmount))
    return false;
  context.define(value,
                 context.emit(byAmount[amount - 1], {context.source(shift, 0), context.source(value, 1 - side)}));
  return true;
}

} // namespace

bool fuseWithOperand(Context& context, ir::Value value, Op op) {
  const ir::Function& function = context.function;
  const ir::Type type = function.type(value);
  if (function[value].operandCount() != 2 ||
      (!context.isFoldable(function.operand(value, 0)) && !context.isFoldable(function.operand(value, 1))))
    return false;
  if (type == i32 && (op == Op::Add || op == Op::Sub) &&
      (tryCarry(context, value, op, 1) || (op == Op::Add && tryCarry(context, value, op, 0))))
    return true;
  if (context.isScalar(context.source(value, 0)) && context.isScalar(context.source(value, 1)) && !type.isVector()) {
    return op == Op::Add && type == i32 &&
           (tryScalarShiftedSum(context, value, 0) || tryScalarShiftedSum(context, value, 1));
  }
  if ((op == Op::SMin || op == Op::SMax || op == Op::UMin || op == Op::UMax) && tryMedian(context, value, op))
    return true;
  return std::ranges::any_of(fusions, [&](const Fusion& fusion) {
    return fusion.outer == op && fusion.type == type &&
           (tryFusion(context, value, fusion, 0) || (op != Op::Shl && tryFusion(context, value, fusion, 1)));
  });
}

} // namespace swell::select
