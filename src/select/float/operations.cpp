// Which one instruction computes a floating-point value.

#include "select/float/operations.h"

#include "ir/intrinsics.h"
#include "select/float/modifiers.h"
#include "select/integer/integers.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using ir::Op;

/// An operation's instruction for each type of its first operand.
struct Forms {
  Opcode half = invalid;
  Opcode single = invalid;
  Opcode wide = invalid;
  Opcode halves = invalid;
  Opcode singles = invalid;

  Opcode operator[](ir::Type type) const {
    return type == ir::f32     ? single
           : type == ir::f64   ? wide
           : type == ir::f16   ? half
           : type == ir::v2f16 ? halves
           : type == ir::v2f32 ? singles
                               : invalid;
  }
};

// clang-format off
Forms formsOf(Op op) {
  switch (op) {
  case Op::FAdd:
  case Op::FSub:         return {v_add_f16, v_add_f32, v_add_f64, v_pk_add_f16, v_pk_add_f32};
  case Op::FMul:         return {v_mul_f16, v_mul_f32, v_mul_f64, v_pk_mul_f16, v_pk_mul_f32};
  case Op::Fma:          return {v_fma_f16, v_fma_f32, v_fma_f64, v_pk_fma_f16, v_pk_fma_f32};
  case Op::FMad:         return {v_mad_f16, v_mad_f32};
  case Op::MinNum:       return {v_min_f16, v_min_f32, v_min_f64, v_pk_min_f16};
  case Op::Canonicalize:
  case Op::MaxNum:       return {v_max_f16, v_max_f32, v_max_f64, v_pk_max_f16};
  case Op::Minimum:      return {v_minimum_f16, v_minimum_f32, v_minimum_f64};
  case Op::Maximum:      return {v_maximum_f16, v_maximum_f32, v_maximum_f64};
  case Op::Floor:        return {v_floor_f16, v_floor_f32, v_floor_f64};
  case Op::Ceil:         return {v_ceil_f16, v_ceil_f32, v_ceil_f64};
  case Op::FTrunc:       return {v_trunc_f16, v_trunc_f32, v_trunc_f64};
  case Op::RoundEven:    return {v_rndne_f16, v_rndne_f32, v_rndne_f64};
  case Op::Ldexp:        return {v_ldexp_f16, v_ldexp_f32, v_ldexp_f64};
  case Op::FpExt:        return {v_cvt_f32_f16, v_cvt_f64_f32};
  case Op::FpTrunc:      return {invalid, v_cvt_f16_f32, v_cvt_f32_f64};
  case Op::FpToSi:
  case Op::FpToSiSat:    return {v_cvt_i16_f16, v_cvt_i32_f32, v_cvt_i32_f64};
  case Op::FpToUi:
  case Op::FpToUiSat:    return {v_cvt_u16_f16, v_cvt_u32_f32, v_cvt_u32_f64};
  case Op::SiToFp:       return {v_cvt_f16_i16, v_cvt_f32_i32, v_cvt_f64_i32}; // by the type of the result
  case Op::UiToFp:       return {v_cvt_f16_u16, v_cvt_f32_u32, v_cvt_f64_u32}; // likewise
  case Op::IsFpClass:    return {v_cmp_class_f16, v_cmp_class_f32, v_cmp_class_f64};
  default:               return {};
  }
}

Forms formsOf(Intrinsic intrinsic) {
  switch (intrinsic) {
  case Intrinsic::rcp:            return {v_rcp_f16, v_rcp_f32, v_rcp_f64};
  case Intrinsic::rsq:            return {v_rsq_f16, v_rsq_f32, v_rsq_f64};
  case Intrinsic::sqrt:           return {v_sqrt_f16, v_sqrt_f32, v_sqrt_f64};
  case Intrinsic::exp2:           return {v_exp_f16, v_exp_f32};
  case Intrinsic::log:            return {v_log_f16, v_log_f32};
  case Intrinsic::sin:            return {v_sin_f16, v_sin_f32};
  case Intrinsic::cos:            return {v_cos_f16, v_cos_f32};
  case Intrinsic::fract:          return {v_fract_f16, v_fract_f32, v_fract_f64};
  case Intrinsic::frexp_mant:     return {v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64};
  case Intrinsic::frexp_exp:      return {v_frexp_exp_i16_f16, v_frexp_exp_i32_f32, v_frexp_exp_i32_f64};
  case Intrinsic::class_:         return formsOf(Op::IsFpClass);
  case Intrinsic::fmed3:          return {v_med3_f16, v_med3_f32};
  case Intrinsic::fmad_ftz:       return formsOf(Op::FMad);
  case Intrinsic::div_fixup:      return {v_div_fixup_f16, v_div_fixup_f32, v_div_fixup_f64};
  case Intrinsic::div_fmas:       return {invalid, v_div_fmas_f32, v_div_fmas_f64};
  case Intrinsic::trig_preop:     return {.wide = v_trig_preop_f64};
  case Intrinsic::rsq_clamp:      return {invalid, v_rsq_clamp_f32, v_rsq_clamp_f64};
  case Intrinsic::log_clamp:      return {.single = v_log_clamp_f32};
  case Intrinsic::rcp_legacy:     return {.single = v_rcp_legacy_f32};
  case Intrinsic::rsq_legacy:     return {.single = v_rsq_legacy_f32};
  case Intrinsic::fmul_legacy:    return {.single = v_mul_dx9_zero_f32};
  case Intrinsic::fma_legacy:     return {.single = v_fma_dx9_zero_f32};
  case Intrinsic::cubeid:         return {.single = v_cubeid_f32};
  case Intrinsic::cubema:         return {.single = v_cubema_f32};
  case Intrinsic::cubesc:         return {.single = v_cubesc_f32};
  case Intrinsic::cubetc:         return {.single = v_cubetc_f32};
  case Intrinsic::cvt_pkrtz:      return {.single = v_cvt_pk_rtz_f16_f32};
  case Intrinsic::cvt_pknorm_i16: return {.single = v_cvt_pk_norm_i16_f32};
  case Intrinsic::cvt_pknorm_u16: return {.single = v_cvt_pk_norm_u16_f32};
  case Intrinsic::cvt_pk_u8_f32:  return {.single = v_cvt_pk_u8_f32};
  default:                        return {};
  }
}
// clang-format on

/// In the order of the predicates, from `Oeq`.
constexpr Forms compares[] = {
    {v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64},    {v_cmp_gt_f16, v_cmp_gt_f32, v_cmp_gt_f64},
    {v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64},    {v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64},
    {v_cmp_le_f16, v_cmp_le_f32, v_cmp_le_f64},    {v_cmp_lg_f16, v_cmp_lg_f32, v_cmp_lg_f64},
    {v_cmp_o_f16, v_cmp_o_f32, v_cmp_o_f64},       {v_cmp_u_f16, v_cmp_u_f32, v_cmp_u_f64},
    {v_cmp_nlg_f16, v_cmp_nlg_f32, v_cmp_nlg_f64}, {v_cmp_nle_f16, v_cmp_nle_f32, v_cmp_nle_f64},
    {v_cmp_nlt_f16, v_cmp_nlt_f32, v_cmp_nlt_f64}, {v_cmp_nge_f16, v_cmp_nge_f32, v_cmp_nge_f64},
    {v_cmp_ngt_f16, v_cmp_ngt_f32, v_cmp_ngt_f64}, {v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64},
};

const Forms& compareForms(ir::Predicate predicate) {
  return compares[unsigned(predicate) - unsigned(ir::Predicate::Oeq)];
}

constexpr uint64_t oneAsF32 = 0x3f800000;

/// The bits of `count`/2, for a count that is a power of two, in each element of `type`.
uint64_t halvesAs(ir::Type type, unsigned count) {
  const unsigned width = type.elementBits();
  const unsigned fractionBits = width == 16 ? 10 : width == 32 ? 23 : 52;
  const uint64_t bias = ir::lowBitMask(width - fractionBits - 2);
  const uint64_t element = (bias - 1 + std::countr_zero(count)) << fractionBits;
  return type.isVector() ? element << width | element : element;
}

/// A short encoding has no modifiers, so a negation is better cancelled, given to a constant or made a subtraction.
void shedNegations(Operation& operation, Op op) {
  Source& a = operation.sources[0];
  Source& b = operation.sources[1];
  if (op == Op::FMul || op == Op::Fma || op == Op::FMad) {
    if ((a.neg && (b.neg || b.isConstant())) || (b.neg && a.isConstant())) {
      a = negated(a);
      b = negated(b);
    }
  } else if ((operation.opcode == v_add_f32 || operation.opcode == v_add_f16) && (a.neg || b.neg)) {
    if (!b.neg)
      std::swap(a, b);
    b.neg = false;
    operation.opcode = operation.opcode == v_add_f32 ? v_sub_f32 : v_sub_f16;
  }
}

/// Whether a mixed-precision instruction would flush f16 denormals that the function keeps. `v_mad_mix` does in every
/// mode (llvm-project, PR 224911), and CDNA's `v_fma_mix` where f32 ones are flushed (PR 205101).
bool losesHalfDenormals(const Context& context, Opcode mix) {
  const ir::FloatMode& mode = context.function.floatMode;
  const bool followsF32 = context.has(Feature::MixFlushesWithF32) && mode.f32.input != ir::Denormals::Keep;
  return (mix == v_mad_mix_f32 || followsF32) && !mode.f16f64.flushes();
}

/// An f32 sum, product or multiply-add as a mixed-precision instruction, whether or not a source is widened.
std::optional<Operation> describeAsMix(const Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const Op op = function.op(value);
  const Opcode opcode = op == Op::FMad ? v_mad_mix_f32 : v_fma_mix_f32;
  if (op < Op::FAdd || op > Op::FMad || function.type(value) != ir::f32 || function.floatMode.strict ||
      !context.has(opcode) || losesHalfDenormals(context, opcode))
    return std::nullopt;
  const auto source = [&](unsigned index) { return mixedSource(context, function.operand(value, index)); };
  switch (op) {
  case Op::FAdd:
    return Operation(opcode, {source(0), Source::constant(oneAsF32), source(1)});
  case Op::FSub:
    return Operation(opcode, {source(0), Source::constant(oneAsF32), negated(source(1))});
  case Op::FMul: {
    const Source zero = Source::constant(0);
    return Operation(opcode,
                     {source(0), source(1), function[value].has(ir::flag::NoSignedZeros) ? zero : negated(zero)});
  }
  case Op::Fma:
  case Op::FMad:
    return Operation(opcode, {source(0), source(1), source(2)});
  default:
    return std::nullopt;
  }
}

/// A multiply-add takes any widening; a sum or a product gives up its short encoding only to remove one.
std::optional<Operation> describeMix(const Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const bool isMultiplyAdd = function[value].operandCount() == 3;
  const bool gains = std::ranges::any_of(function.operands(value), [&](ir::Value operand) {
    const ir::Value bare = stripSigns(function, operand).value;
    return function.op(bare) == Op::FpExt && (isMultiplyAdd || context.isFoldable(bare));
  });
  const auto mix = gains ? describeAsMix(context, value) : std::nullopt;
  return mix && (isMultiplyAdd || fits(context.machine, *mix)) ? mix : std::nullopt;
}

/// The conversion of one byte of a register.
std::optional<Operation> describeByteConversion(Context& context, ir::Value integer) {
  constexpr Opcode fromByte[] = {v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3};
  const ir::Function& function = context.function;
  const auto constant = [&](ir::Value user, unsigned index) {
    return function.constantBits(function.operand(user, index)).value_or(1);
  };
  const Op op = function.op(integer);
  uint64_t offset = 0;
  if ((op == Op::LShr && constant(integer, 1) == 24) || (op == Op::BitExtractU && constant(integer, 2) == 8))
    offset = constant(integer, 1);
  else if (op != Op::And || constant(integer, 1) != 0xff)
    return std::nullopt;
  ir::Value word = function.operand(integer, 0);
  if (op == Op::And && function.op(word) == Op::LShr && constant(word, 1) % 8 == 0) {
    offset = constant(word, 1);
    word = function.operand(word, 0);
  }
  if (offset % 8 != 0 || offset > 24)
    return std::nullopt;
  return Operation(fromByte[offset / 8], {context.source(word)});
}

/// An f64 times a power of two as `v_ldexp`, where the factor would need registers and its exponent does not.
std::optional<Operation> describeAsLdexp(const Context& context, const Source& x, const Source& factor) {
  const int exponent = int(factor.bits >> 52 & 0x7ff) - 1023;
  if (!factor.isConstant() || factor.hasModifiers() || factor.bits << 12 != 0 || exponent < -16 || exponent > 64 ||
      (exponent >= -1 && exponent <= 2) || context.has(Feature::Vop3Literal))
    return std::nullopt;
  return Operation(v_ldexp_f64, {factor.bits >> 63 ? negated(x) : x, Source::constant(exponent)});
}

Operation describeClassTest(ir::Type type, const Source& x, uint64_t mask) {
  constexpr uint64_t nans = 0x3;
  constexpr uint64_t numbers = 0x3fc;
  if (mask == nans || mask == numbers)
    return Operation(compareForms(mask == nans ? ir::Predicate::Uno : ir::Predicate::Ord)[type], {x, x});
  return Operation(formsOf(Op::IsFpClass)[type], {x, Source::constant(mask)});
}

std::optional<Operation> describeOperand(Context& context, ir::Value operand) {
  return isAbsorbable(context, operand) ? describePlain(context, operand) : std::nullopt;
}

/// A result times 2, 4 or 1/2. The modifier flushes denormals and makes -0 into +0, and IEEE mode ignores it.
std::optional<Operation> describeScaled(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Type type = function.type(value);
  if (function.op(value) != Op::FMul || function.floatMode.ieee || !function[value].has(ir::flag::NoSignedZeros) ||
      function.floatMode.denormals(type).output != ir::Denormals::Flush)
    return std::nullopt;
  for (const auto& [halves, omod] : {std::pair(4, 1), std::pair(8, 2), std::pair(1, 3)}) {
    if (!function.isConstant(function.operand(value, 1), halvesAs(type, halves)))
      continue;
    auto inner = describeOperand(context, function.operand(value, 0));
    if (!inner || !target::takesOmod(context.subtarget, inner->opcode))
      break;
    inner->omod = uint8_t(omod);
    return inner;
  }
  return std::nullopt;
}

/// What `value` limits to the range from 0 to 1, in the way of the clamp modifier: it makes a NaN zero.
ir::Value clampedOperand(const ir::Function& function, ir::Value value) {
  const ir::Instruction& outer = function[value];
  const auto isOne = [&](ir::Value bound) { return function.isConstant(bound, halvesAs(outer.type, 2)); };
  const auto isZero = [&](ir::Value bound) { return function.isConstant(bound, 0); };
  const bool zeroesNans = function.floatMode.dx10Clamp || !function.subtarget.has(Feature::IeeeModeBit);
  const auto operands = function.operands(value);
  if (outer.is(Intrinsic::fmed3)) {
    const bool hasBounds = std::ranges::any_of(operands, isOne) && std::ranges::any_of(operands, isZero);
    const auto other = std::ranges::find_if(operands, [&](ir::Value x) { return !isOne(x) && !isZero(x); });
    return hasBounds && zeroesNans && other != operands.end() ? *other : ir::Value();
  }
  const ir::Instruction& inner = function[operands[0]];
  const bool neverNan = inner.has(ir::flag::NoNans);
  const bool maxFirst = outer.op == Op::MinNum && inner.op == Op::MaxNum && (zeroesNans || neverNan);
  if (!maxFirst && !(outer.op == Op::MaxNum && inner.op == Op::MinNum && neverNan))
    return {};
  const ir::Value innerBound = function.operand(operands[0], 1);
  const bool hasBounds = isZero(maxFirst ? innerBound : operands[1]) && isOne(maxFirst ? operands[1] : innerBound);
  return hasBounds ? function.operand(operands[0], 0) : ir::Value();
}

std::optional<Operation> describeClamp(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Value x = clampedOperand(function, value);
  if (!x)
    return std::nullopt;
  std::optional<Operation> inner;
  if (isAbsorbable(context, x) &&
      (function.op(value) == Op::Intrinsic || context.isFoldable(function.operand(value, 0)))) {
    inner = describeScaled(context, x);
    if (!inner)
      inner = describePlain(context, x);
  }
  if (!inner || !target::takesClamp(context.subtarget, inner->opcode)) {
    const Source source = floatSource(context, x);
    inner = Operation(formsOf(Op::MaxNum)[function.type(value)], {source, source});
  }
  inner->clamp = true;
  return inner;
}

/// `outer(inner(a, b), c)` in one instruction.
struct ThreeWay {
  Op outer;
  Op inner;
  Forms forms;
};

constexpr ThreeWay threeWays[] = {
    {Op::MinNum, Op::MinNum, {v_min3_f16, v_min3_f32}},
    {Op::MaxNum, Op::MaxNum, {v_max3_f16, v_max3_f32}},
    {Op::MaxNum, Op::MinNum, {v_minmax_f16, v_minmax_f32}},
    {Op::MinNum, Op::MaxNum, {v_maxmin_f16, v_maxmin_f32}},
    {Op::Minimum, Op::Minimum, {v_minimum3_f16, v_minimum3_f32}},
    {Op::Maximum, Op::Maximum, {v_maximum3_f16, v_maximum3_f32}},
    {Op::Maximum, Op::Minimum, {v_minimummaximum_f16, v_minimummaximum_f32}},
    {Op::Minimum, Op::Maximum, {v_maximumminimum_f16, v_maximumminimum_f32}},
};

/// Whether the minimum and the maximum in `outer` keep a value between two constants, as a median does.
bool isMedian(const ir::Function& function, ir::Value outer, ir::Value inner) {
  const bool maxFirst = function.op(outer) == Op::MinNum && function.op(inner) == Op::MaxNum;
  const bool minFirst = function.op(outer) == Op::MaxNum && function.op(inner) == Op::MinNum;
  const auto low = function.signedConstant(function.operand(maxFirst ? inner : outer, 1));
  const auto high = function.signedConstant(function.operand(maxFirst ? outer : inner, 1));
  if (!low || !high || !(maxFirst || (minFirst && function[inner].has(ir::flag::NoNans))))
    return false;
  // Sign and magnitude, as an integer that sorts as the number does.
  const bool half = function.type(outer) == ir::f16;
  const auto rank = [&](int64_t bits) { return bits < 0 ? -(bits & (half ? 0x7fff : 0x7fffffff)) : bits; };
  const int64_t infinity = half ? 0x7c00 : 0x7f800000;
  return -infinity <= rank(*low) && rank(*low) < rank(*high) && rank(*high) <= infinity;
}

std::optional<Operation> describeThreeWay(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Type type = function.type(value);
  for (unsigned side : {0, 1}) {
    const ir::Value inner = function.operand(value, side);
    const auto row = std::ranges::find_if(threeWays, [&](const ThreeWay& candidate) {
      return candidate.outer == function.op(value) && candidate.inner == function.op(inner);
    });
    if (row == std::end(threeWays) || !isAbsorbable(context, inner) || row->forms[type] == invalid)
      continue;
    const Operation first = *describePlain(context, inner);
    const bool median = side == 0 && isMedian(function, value, inner);
    const Opcode opcode = median ? formsOf(Intrinsic::fmed3)[type] : row->forms[type];
    const Operation fused(
        opcode, {first.sources[0], first.sources[1], floatSource(context, function.operand(value, 1 - side))});
    // A median's bounds may need registers, but those are shared and leave loops.
    if (median ? context.has(opcode) : copiesToFit(context.machine, fused) <= copiesToFit(context.machine, first))
      return fused;
  }
  return std::nullopt;
}

} // namespace

Opcode floatCompareOpcode(ir::Predicate predicate, ir::Type type) {
  return compareForms(predicate)[type];
}

bool isAbsorbable(const Context& context, ir::Value operand) {
  // In a strict function the mode may change between the two.
  return context.isFoldable(operand) && !context.function.floatMode.strict;
}

std::optional<Operation> describePlain(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Instruction& instruction = function[value];
  const Op op = instruction.op;
  const auto operands = function.operands(value);
  const Forms forms = op == Op::Intrinsic ? formsOf(instruction.intrinsic())
                      : op == Op::FCmp    ? compareForms(instruction.predicate())
                                          : formsOf(op);
  if (operands.empty())
    return std::nullopt;
  const bool fromInteger = op == Op::SiToFp || op == Op::UiToFp;
  const ir::Type type = fromInteger ? instruction.type : function.type(operands[0]);
  if (forms[type] == invalid)
    return std::nullopt;
  if (auto special = type != ir::f32 ? std::nullopt
                     : fromInteger   ? describeByteConversion(context, operands[0])
                                     : describeMix(context, value))
    return special;

  Operation operation(forms[type], {});
  for (ir::Value operand : operands) {
    const ir::Type operandType = function.type(operand);
    operation.sources[operation.count++] = operandType.isFloat()    ? floatSource(context, operand)
                                           : operandType == ir::i16 ? halfSource(context, operand)
                                                                    : context.source(operand);
  }
  const Source x = operation.sources[0];
  switch (op) {
  case Op::FSub:
    operation.sources[1] = negated(operation.sources[1], type.isVector());
    break;
  case Op::FMul:
    if (auto scaling = type == ir::f64 ? describeAsLdexp(context, x, operation.sources[1]) : std::nullopt)
      return scaling;
    break;
  case Op::Canonicalize:
    if (context.has(Feature::MinMaxHonourDenormals) && function.floatMode.ieee)
      return Operation(operation.opcode, {x, x});
    return Operation(formsOf(Op::FMul)[type], {Source::constant(halvesAs(type, 2), type.dwords()), x});
  case Op::Minimum:
  case Op::Maximum:
    if (!context.has(operation.opcode))
      return Operation(op == Op::Minimum ? v_minimum3_f32 : v_maximum3_f32, {x, operation.sources[1], x});
    break;
  case Op::FpTrunc:
    if (instruction.type == ir::bf16)
      return Operation(v_cvt_pk_bf16_f32, {x, Source::constant(0)});
    break;
  case Op::IsFpClass:
    return describeClassTest(type, x, instruction.immediate);
  default:
    break;
  }
  if (!type.isVector())
    shedNegations(operation, op);
  return operation;
}

std::optional<Operation> describeNarrowedMix(Context& context, ir::Value truncation) {
  const ir::Function& function = context.function;
  if (function.op(truncation) != Op::FpTrunc || function.type(truncation) != ir::f16)
    return std::nullopt;
  // The manuals do not promise that the result is rounded to f32 on its way.
  const ir::Value wide = function.operand(truncation, 0);
  if (!isAbsorbable(context, wide) || !(function[truncation].flags & function[wide].flags & ir::flag::AllowContract))
    return std::nullopt;
  auto mix = describeAsMix(context, wide);
  if (!mix || (function[wide].operandCount() < 3 && !fits(context.machine, *mix)))
    return std::nullopt;
  mix->opcode = mix->opcode == v_mad_mix_f32 ? v_mad_mixlo_f16 : v_fma_mixlo_f16;
  return mix;
}

std::optional<Operation> describeFused(Context& context, ir::Value value) {
  const ir::Instruction& instruction = context.function[value];
  std::optional<Operation> fused;
  if (instruction.op == Op::FMul)
    fused = describeScaled(context, value);
  else if (instruction.op == Op::FpTrunc)
    fused = describeNarrowedMix(context, value);
  else if (instruction.op == Op::MinNum || instruction.op == Op::MaxNum || instruction.is(Intrinsic::fmed3))
    fused = describeClamp(context, value);
  if (!fused && instruction.op >= Op::MinNum && instruction.op <= Op::Maximum)
    fused = describeThreeWay(context, value);
  return fused ? fused : describePlain(context, value);
}

} // namespace swell::select
