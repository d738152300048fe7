// Emits floating-point operations: on which unit, and those that take several instructions.

#include "select/float/float.h"

#include "ir/intrinsics.h"
#include "select/float/modifiers.h"
#include "select/float/operations.h"
#include "select/integer/integers.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Op;

// The scalar unit.

struct ScalarForm {
  Opcode vector;
  Opcode scalar;
};

// clang-format off
constexpr ScalarForm scalarForms[] = {
    {v_add_f32, s_add_f32},         {v_add_f16, s_add_f16},         {v_sub_f32, s_sub_f32},
    {v_sub_f16, s_sub_f16},         {v_mul_f32, s_mul_f32},         {v_mul_f16, s_mul_f16},
    {v_fma_f32, s_fmac_f32},        {v_fma_f16, s_fmac_f16},        {v_min_f32, s_min_f32},
    {v_min_f16, s_min_f16},         {v_max_f32, s_max_f32},         {v_max_f16, s_max_f16},
    {v_minimum_f32, s_minimum_f32}, {v_minimum_f16, s_minimum_f16}, {v_maximum_f32, s_maximum_f32},
    {v_maximum_f16, s_maximum_f16}, {v_floor_f32, s_floor_f32},     {v_floor_f16, s_floor_f16},
    {v_ceil_f32, s_ceil_f32},       {v_ceil_f16, s_ceil_f16},       {v_trunc_f32, s_trunc_f32},
    {v_trunc_f16, s_trunc_f16},     {v_rndne_f32, s_rndne_f32},     {v_rndne_f16, s_rndne_f16},
    {v_cvt_f32_i32, s_cvt_f32_i32}, {v_cvt_f32_u32, s_cvt_f32_u32}, {v_cvt_i32_f32, s_cvt_i32_f32},
    {v_cvt_u32_f32, s_cvt_u32_f32}, {v_cvt_f16_f32, s_cvt_f16_f32}, {v_cvt_f32_f16, s_cvt_f32_f16},
    {v_rcp_f32, v_s_rcp_f32},       {v_rcp_f16, v_s_rcp_f16},       {v_rsq_f32, v_s_rsq_f32},
    {v_rsq_f16, v_s_rsq_f16},       {v_sqrt_f32, v_s_sqrt_f32},     {v_sqrt_f16, v_s_sqrt_f16},
    {v_exp_f32, v_s_exp_f32},       {v_exp_f16, v_s_exp_f16},       {v_log_f32, v_s_log_f32},
    {v_log_f16, v_s_log_f16},       {v_cvt_pk_rtz_f16_f32, s_cvt_pk_rtz_f16_f32},
    {v_cmp_eq_f32, s_cmp_eq_f32},   {v_cmp_eq_f16, s_cmp_eq_f16},   {v_cmp_neq_f32, s_cmp_neq_f32},
    {v_cmp_neq_f16, s_cmp_neq_f16}, {v_cmp_lt_f32, s_cmp_lt_f32},   {v_cmp_lt_f16, s_cmp_lt_f16},
    {v_cmp_nlt_f32, s_cmp_nlt_f32}, {v_cmp_nlt_f16, s_cmp_nlt_f16}, {v_cmp_le_f32, s_cmp_le_f32},
    {v_cmp_le_f16, s_cmp_le_f16},   {v_cmp_nle_f32, s_cmp_nle_f32}, {v_cmp_nle_f16, s_cmp_nle_f16},
    {v_cmp_gt_f32, s_cmp_gt_f32},   {v_cmp_gt_f16, s_cmp_gt_f16},   {v_cmp_ngt_f32, s_cmp_ngt_f32},
    {v_cmp_ngt_f16, s_cmp_ngt_f16}, {v_cmp_ge_f32, s_cmp_ge_f32},   {v_cmp_ge_f16, s_cmp_ge_f16},
    {v_cmp_nge_f32, s_cmp_nge_f32}, {v_cmp_nge_f16, s_cmp_nge_f16}, {v_cmp_lg_f32, s_cmp_lg_f32},
    {v_cmp_lg_f16, s_cmp_lg_f16},   {v_cmp_nlg_f32, s_cmp_nlg_f32}, {v_cmp_nlg_f16, s_cmp_nlg_f16},
    {v_cmp_o_f32, s_cmp_o_f32},     {v_cmp_o_f16, s_cmp_o_f16},     {v_cmp_u_f32, s_cmp_u_f32},
    {v_cmp_u_f16, s_cmp_u_f16},
};
// clang-format on

/// `operation` on the scalar unit, if its sources are there and it is still one instruction.
std::optional<Operation> asScalar(Context& context, Operation operation) {
  for (unsigned i = 0; i < operation.count; ++i)
    if (!context.isScalar(operation.sources[i]))
      return std::nullopt;
  const auto form = std::ranges::find(scalarForms, operation.opcode, &ScalarForm::vector);
  if (form == std::end(scalarForms))
    return std::nullopt;
  operation.opcode = form->scalar;
  auto& sources = operation.sources;
  if (operation.opcode == s_cvt_f32_f16 && std::exchange(sources[0].high, false))
    operation.opcode = s_cvt_hi_f32_f16;
  if (operation.opcode == s_fmac_f32 && sources[2].isConstant())
    operation.opcode = s_fmaak_f32;
  else if (operation.opcode == s_fmac_f32 && sources[1].isConstant())
    operation.opcode = s_fmamk_f32;
  const bool accumulates = target::info(operation.opcode).has(target::Flag::Accumulates);
  if (!fits(context.machine, operation) || (accumulates && !sources[2].operand.isValue()))
    return std::nullopt;
  return operation;
}

// Signs.

/// The sign bits of a value's top dword.
uint32_t signMask(ir::Type type) {
  return type.elementBits() > 16 ? 0x80000000 : type.isVector() ? 0x80008000 : 0x8000;
}

Source topDword(const Context& context, const Source& source) {
  return context.part(source, source.dwords() - 1);
}

Source withTopDword(Context& context, const Source& source, const Source& top) {
  return source.dwords() == 1 ? top : context.join({context.part(source, 0), top});
}

/// The negation of `value` as `value`'s own instruction with negated sources.
std::optional<Operation> describeNegated(Context& context, ir::Value value) {
  const ir::Instruction& instruction = context.function[value];
  const Op op = instruction.op;
  const bool isSum = op == Op::FAdd || op == Op::FSub || op == Op::Fma || op == Op::FMad;
  const bool isOdd = op == Op::FMul || op == Op::FpExt || op == Op::FpTrunc || op == Op::FTrunc ||
                     op == Op::RoundEven || op == Op::Ldexp || instruction.is(ir::Intrinsic::rcp);
  if (!isAbsorbable(context, value) || !(isOdd || (isSum && instruction.has(ir::flag::NoSignedZeros))))
    return std::nullopt;
  auto operation = describePlain(context, value);
  if (!operation)
    return std::nullopt;
  const bool packed = instruction.type.isVector();
  operation->sources[0] = negated(operation->sources[0], packed);
  if (isSum || operation->count == 3)
    operation->sources[operation->count - 1] = negated(operation->sources[operation->count - 1], packed);
  return fits(context.machine, *operation) ? operation : std::nullopt;
}

void selectSignChange(Context& context, ir::Value value) {
  const auto [bare, neg, abs] = stripSigns(context.function, value);
  const Source source = context.source(bare);
  if (!neg && !abs)
    return context.define(value, source);
  if (!abs && !context.isScalar(source) && bare == context.function.operand(value, 0))
    if (const auto operation = describeNegated(context, bare))
      return emitFloat(context, value, *operation);
  const uint32_t sign = signMask(context.function.type(value));
  const Op logic = !abs ? Op::Xor : neg ? Op::Or : Op::And;
  const Source top = emitBitwise(context, logic, topDword(context, source), Source::constant(neg ? sign : ~sign));
  context.define(value, withTopDword(context, source, top));
}

void selectCopySign(Context& context, ir::Value value) {
  const uint32_t sign = signMask(context.function.type(value));
  const Source magnitude = context.source(stripSigns(context.function, context.function.operand(value, 0)).value);
  const Source magnitudeTop = topDword(context, magnitude);
  const Source signTop = topDword(context, context.source(value, 1));
  const Operation insert(v_bfi_b32, {Source::constant(~sign), magnitudeTop, signTop});
  const bool hasConstant = magnitudeTop.isConstant() || signTop.isConstant();
  Source top;
  if (context.suitsScalarUnit(value) || (hasConstant && !fits(context.machine, insert))) {
    const Source unsignedTop = emitBitwise(context, Op::And, magnitudeTop, Source::constant(~sign));
    top = emitBitwise(context, Op::Or, unsignedTop, emitBitwise(context, Op::And, signTop, Source::constant(sign)));
  } else {
    top = context.emit(insert);
  }
  context.define(value, withTopDword(context, magnitude, top));
}

// Division.

/// A source for `v_div_scale`, whose encoding has no `abs`.
Source scaleSource(Context& context, ir::Value value) {
  const Source source = floatSource(context, value);
  return source.abs ? context.source(value) : source;
}

/// Scales `dividend` or `divisor`. The hardware tells which by comparing sources, so each must be in one place.
mir::Instruction& emitDivScale(Context& context, bool ofDividend, Source dividend, Source divisor) {
  const auto describe = [&] {
    const Opcode opcode = dividend.dwords() == 1 ? v_div_scale_f32 : v_div_scale_f64;
    return Operation(opcode, {ofDividend ? dividend : divisor, divisor, dividend});
  };
  Source& repeated = ofDividend ? dividend : divisor;
  if (planFit(context.machine, describe()).count(Fit::Move::ToVector) > 0 && context.isScalar(repeated) &&
      context.isScalar(ofDividend ? divisor : dividend)) {
    const bool neg = divisor.neg;
    divisor = context.inVector(divisor);
    divisor.neg = neg;
  }
  return context.emitInstruction(describe());
}

/// The correctly rounded quotient. Scaling keeps the reciprocal and the quotient in range, but the residuals may be
/// denormal.
void selectDivision(Context& context, ir::Value value) {
  const bool single = context.function.type(value) == ir::f32;
  const Source dividend = scaleSource(context, context.function.operand(value, 0));
  const Source divisor = scaleSource(context, context.function.operand(value, 1));
  const auto emit = [&](Operation operation, mir::FloatMode mode = mir::FloatMode::F32Denormals) -> Source {
    operation.mode = single ? mode : mir::FloatMode::Function;
    return context.emit(operation);
  };
  const auto fma = [&](const Source& a, const Source& b, const Source& c) {
    return emit(Operation(single ? v_fma_f32 : v_fma_f64, {a, b, c}));
  };

  const Source scaledDivisor = emitDivScale(context, false, dividend, divisor).result(0);
  const mir::Instruction& scaling = emitDivScale(context, true, dividend, divisor);
  const Source scaledDividend = scaling.result(0);
  const Source one = single ? Source::constant(0x3f800000) : Source::constant(0x3ff0000000000000, 2);
  const auto residual = [&](const Source& estimate, const Source& wanted) {
    return fma(negated(scaledDivisor), estimate, wanted);
  };

  Source inverse = emit(Operation(single ? v_rcp_f32 : v_rcp_f64, {scaledDivisor}), mir::FloatMode::Any);
  inverse = fma(residual(inverse, one), inverse, inverse);
  if (!single)
    inverse = fma(residual(inverse, one), inverse, inverse);
  Source quotient = emit(Operation(single ? v_mul_f32 : v_mul_f64, {scaledDividend, inverse}));
  if (single)
    quotient = fma(residual(quotient, scaledDividend), inverse, quotient);
  const Source rest = residual(quotient, scaledDividend);
  Source scalesBack = scaling.result(1);
  if (!single && context.has(Feature::DivScaleConditionBug)) {
    // The quotient is off exactly if only one of the two was scaled.
    const Source keptDivisor = context.emit(v_cmp_eq_f64, {scaledDivisor, divisor});
    scalesBack = context.emit(s_xor_b64, {keptDivisor, context.emit(v_cmp_eq_f64, {scaledDividend, dividend})});
  }
  quotient = context.emit(single ? v_div_fmas_f32 : v_div_fmas_f64, {rest, inverse, quotient, scalesBack});
  context.define(value, context.emit(single ? v_div_fixup_f32 : v_div_fixup_f64, {quotient, divisor, dividend}));
}

void selectDivScale(Context& context, ir::Value value) {
  const Source dividend = scaleSource(context, context.function.operand(value, 0));
  const Source divisor = scaleSource(context, context.function.operand(value, 1));
  const mir::Instruction& scaling = emitDivScale(context, context.immediate(value, 2), dividend, divisor);
  context.defineResult(value, 0, scaling.result(0));
  context.defineResult(value, 1, scaling.result(1));
}

// Pairs of 16-bit results.

/// The f16 or bf16 value that is the low half of `bits`, and reaches nothing else that way.
ir::Value halfResult(const Context& context, ir::Value bits) {
  const ir::Function& function = context.function;
  for (const Op cast : {Op::AnyExt, Op::ZExt, Op::Bitcast})
    if (context.isFoldable(bits, cast))
      bits = function.operand(bits, 0);
  return function.type(bits) == ir::f16 || function.type(bits) == ir::bf16 ? bits : ir::Value();
}

/// Whether SDWA holds `operation`, with the sources where they are.
bool suitsSdwa(const Context& context, const Operation& operation) {
  if (!target::hasEncoding(context.subtarget, operation.opcode, target::Encoding::Sdwa) || operation.omod)
    return false;
  return std::all_of(operation.sources.begin(), operation.sources.begin() + operation.count, [&](const Source& source) {
    return source.operand.isValue() && context.machine.bankOf(source.operand) == mir::Bank::Vector;
  });
}

/// Computes `high` into the high half of the register that holds `low`.
std::optional<Source> emitIntoHighHalf(Context& context, ir::Value low, ir::Value high) {
  constexpr uint8_t resultHigh = 8;
  const Source lowSource = context.source(low);
  if (!isAbsorbable(context, high) || !context.isFoldable(low) || context.isScalar(lowSource) ||
      context.isScalar(context.source(high)) || halfSource(context, low).high)
    return std::nullopt;
  auto operation = describeFused(context, high);
  if (!operation || !target::info(operation->opcode).results[0].is16Bit())
    return std::nullopt;

  // Without SDWA, a multiply-add by one is the conversion that can write a high half.
  if (operation->opcode == v_cvt_f16_f32 && !operation->omod && !operation->clamp && !context.has(Feature::Sdwa) &&
      context.has(v_fma_mixhi_f16)) {
    const Source one = Source::constant(std::bit_cast<uint32_t>(1.0f));
    *operation = Operation(v_fma_mixlo_f16, {operation->sources[0], one, negated(Source::constant(0))});
  }
  if (target::info(operation->opcode).has(target::Flag::Mix)) {
    operation->opcode = operation->opcode == v_mad_mixlo_f16 ? v_mad_mixhi_f16 : v_fma_mixhi_f16;
    return emitPartialWrite(context, *operation, lowSource).result();
  }
  if (target::takesOpSel(context.subtarget, operation->opcode)) {
    mir::Instruction& instruction = emitPartialWrite(context, *operation, lowSource);
    instruction.modifiers.opSel |= resultHigh;
    return instruction.result();
  }
  if (!suitsSdwa(context, *operation))
    return std::nullopt;
  const bool firstHigh = std::exchange(operation->sources[0].high, false);
  const bool secondHigh = std::exchange(operation->sources[1].high, false);
  mir::Instruction& instruction = emitPartialWrite(context, *operation, lowSource);
  instruction.encoding = target::Encoding::Sdwa;
  instruction.modifiers.sdwaResult = target::SdwaSelect::Word1;
  instruction.modifiers.sdwaUnused = target::SdwaUnused::Preserved;
  if (firstHigh)
    instruction.modifiers.sdwaSource0 = target::SdwaSelect::Word1;
  if (secondHigh)
    instruction.modifiers.sdwaSource1 = target::SdwaSelect::Word1;
  return instruction.result();
}

std::optional<Source> emitResultPair(Context& context, ir::Value low, ir::Value high) {
  const ir::Function& function = context.function;
  const Opcode both = function.type(low) == ir::f16 ? v_cvt_pk_f16_f32 : v_cvt_pk_bf16_f32;
  if (function.op(low) == Op::FpTrunc && function.op(high) == Op::FpTrunc && !function.floatMode.strict &&
      context.has(both) && !describeNarrowedMix(context, high)) {
    return context.emit(
        both, {floatSource(context, function.operand(low, 0)), floatSource(context, function.operand(high, 0))});
  }
  return emitIntoHighHalf(context, low, high);
}

/// Whether `value` converts to an integer that the scalar unit can go on with, as in a uniform division.
bool startsScalarArithmetic(const Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Value user = context.firstUser(value);
  if ((function.op(value) != Op::FpToUi && function.op(value) != Op::FpToSi) || function.type(value) != ir::i32 ||
      !user || function[user].divergent || !context.has(Opcode::s_mul_hi_u32))
    return false;
  const Op op = function.op(user);
  return (op >= Op::Mul && op <= Op::MulWideS) || (op == Op::BuildVector && function.type(user) == ir::v2i32);
}

} // namespace

void emitFloat(Context& context, ir::Value value, const Operation& operation) {
  const auto scalar = context.has(Feature::ScalarFloat) ? asScalar(context, operation) : std::nullopt;
  const mir::Operand result = context.emit(scalar ? *scalar : operation);
  if (result.isPresent())
    context.define(value, result);
  else
    context.defineFromScc(value);
}

mir::Instruction& emitPartialWrite(Context& context, const Operation& operation, const Source& old) {
  const mir::Operand kept = old.isUndefined() ? old.operand : context.forOverwriting(mir::Bank::Vector, old);
  const mir::Instruction& whole = context.emitInstruction(operation);
  llvm::SmallVector<mir::Operand, 5> sources(whole.sources().begin(), whole.sources().end());
  sources.push_back(kept);
  mir::Operand result = context.machine.newValue(mir::Bank::Vector).tiedTo(whole.sourceCount);
  result.earlyClobber = whole.result().earlyClobber;
  mir::Instruction& partial = context.append(context.machine.create(whole, {result}, sources));
  partial.implicitSources = 1;
  return partial;
}

void selectFloat(Context& context, ir::Value value) {
  const ir::Instruction& instruction = context.function[value];
  switch (instruction.op) {
  case Op::FNeg:
  case Op::FAbs:
    return selectSignChange(context, value);
  case Op::CopySign:
    return selectCopySign(context, value);
  case Op::FDiv:
    return selectDivision(context, value);
  case Op::FCmp:
    if (instruction.predicate() == ir::Predicate::False || instruction.predicate() == ir::Predicate::True) {
      const uint64_t lanes = instruction.predicate() == ir::Predicate::True ? ~uint64_t(0) : 0;
      return context.define(value, Source::constant(lanes, context.subtarget.laneMaskDwords()));
    }
    break;
  default:
    break;
  }
  const auto operation = describeFused(context, value);
  if (!operation || !context.has(operation->opcode))
    context.unsupported(value);
  emitFloat(context, value, *operation);
  if (startsScalarArithmetic(context, value))
    context.define(value, context.inScalar(context.source(value)));
}

bool selectFloatIntrinsic(Context& context, ir::Value value) {
  if (context.function[value].is(ir::Intrinsic::div_scale)) {
    selectDivScale(context, value);
    return true;
  }
  const auto operation = describeFused(context, value);
  if (!operation)
    return selectMatrixIntrinsic(context, value);
  context.require(operation->opcode, value);
  emitFloat(context, value, *operation);
  return true;
}

bool selectFloatPair(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  constexpr uint64_t lowHalves = 0x05040100;
  const bool permutes = function.op(value) == Op::BytePermute;
  if (function.type(value).bits() != 32 || (permutes && !function.isConstant(function.operand(value, 2), lowHalves)))
    return false;
  const ir::Value low = halfResult(context, function.operand(value, permutes));
  const ir::Value high = halfResult(context, function.operand(value, !permutes));
  if (!low || !high || function.type(low) != function.type(high))
    return false;
  const auto pair = emitResultPair(context, low, high);
  if (pair)
    context.define(value, *pair);
  return pair.has_value();
}

bool selectFloatChoice(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  if (function.type(value) != ir::f32 || context.suitsScalarUnit(value))
    return false;
  const Source ifTrue = floatSource(context, function.operand(value, 1));
  const Source ifFalse = floatSource(context, function.operand(value, 2));
  if (!ifTrue.hasModifiers() && !ifFalse.hasModifiers())
    return false;
  const Operation choice(v_cndmask_b32, {ifFalse, ifTrue, context.source(value, 0)});
  if (planFit(context.machine, choice).looseSigns)
    return false;
  context.define(value, context.emit(choice));
  return true;
}

} // namespace swell::select
