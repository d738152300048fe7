// Integer comparisons, the logic of conditions, and choices.

#include "select/integer/integers.h"
#include "target/encoding/opcodes.h"

#include <bit>

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Op;
using ir::Predicate;

struct Compare {
  Opcode scalar;
  Opcode vector16;
  Opcode vector32;
  Opcode vector64;
};

/// In the order of the integer predicates.
constexpr Compare compares[] = {
    {s_cmp_eq_u32, v_cmp_eq_u16, v_cmp_eq_u32, v_cmp_eq_u64}, {s_cmp_lg_u32, v_cmp_ne_u16, v_cmp_ne_u32, v_cmp_ne_u64},
    {s_cmp_gt_u32, v_cmp_gt_u16, v_cmp_gt_u32, v_cmp_gt_u64}, {s_cmp_ge_u32, v_cmp_ge_u16, v_cmp_ge_u32, v_cmp_ge_u64},
    {s_cmp_lt_u32, v_cmp_lt_u16, v_cmp_lt_u32, v_cmp_lt_u64}, {s_cmp_le_u32, v_cmp_le_u16, v_cmp_le_u32, v_cmp_le_u64},
    {s_cmp_gt_i32, v_cmp_gt_i16, v_cmp_gt_i32, v_cmp_gt_i64}, {s_cmp_ge_i32, v_cmp_ge_i16, v_cmp_ge_i32, v_cmp_ge_i64},
    {s_cmp_lt_i32, v_cmp_lt_i16, v_cmp_lt_i32, v_cmp_lt_i64}, {s_cmp_le_i32, v_cmp_le_i16, v_cmp_le_i32, v_cmp_le_i64},
};

const Compare& compareFor(Predicate predicate) {
  return compares[unsigned(predicate) - unsigned(Predicate::Eq)];
}

struct Comparison {
  Predicate predicate;
  unsigned bits;
  Source a;
  Source b;
};

/// Compares one dword of each side where the other cannot matter.
void narrow(const Context& context, Comparison& comparison) {
  auto& [predicate, bits, a, b] = comparison;
  const Source aHigh = context.part(a, 1);
  const Source bLow = context.part(b, 0);
  const bool lessOrNot = asUnsigned(predicate) == Predicate::Ult || asUnsigned(predicate) == Predicate::Uge;
  if (aHigh.isConstant() && aHigh.sameBitsAs(context.part(b, 1)))
    comparison = {asUnsigned(predicate), 32, context.part(a, 0), bLow};
  else if (!isEquality(predicate) && bLow.isConstant(lessOrNot ? 0 : ~0u))
    comparison = {predicate, 32, aHigh, context.part(b, 1)};
}

/// A test of one bit of a uniform value.
bool emitBitTest(Context& context, ir::Value compare) {
  const ir::Function& function = context.function;
  const ir::Value masked = function.operand(compare, 0);
  if (!isEquality(function[compare].predicate()) || !function.isConstant(function.operand(compare, 1), 0) ||
      function.op(masked) != Op::And)
    return false;
  const uint64_t mask = function.constantBits(function.operand(masked, 1)).value_or(0);
  if (!std::has_single_bit(mask) || !context.isFoldable(masked))
    return false;
  const unsigned bit = std::countr_zero(mask);
  const Source word = context.part(context.source(masked, 0), bit / 32);
  if (!context.isScalar(word))
    return false;
  context.emit(function[compare].predicate() == Predicate::Eq ? s_bitcmp0_b32 : s_bitcmp1_b32,
               {word, Source::constant(bit % 32)});
  return true;
}

/// Puts the outcome in SCC, if the scalar unit can compare such values.
bool emitScalarCompare(Context& context, Comparison comparison) {
  auto& [predicate, bits, a, b] = comparison;
  if (bits == 64) {
    if (!isEquality(predicate) || !context.has(s_cmp_eq_u64))
      return false;
    context.emit(predicate == Predicate::Eq ? s_cmp_eq_u64 : s_cmp_lg_u64, {a, b});
    return true;
  }
  a = emitBitField(context, a, 0, bits, isSigned(predicate));
  b = emitBitField(context, b, 0, bits, isSigned(predicate));
  context.emit(compareFor(predicate).scalar, {a, b});
  return true;
}

/// `sum < term` is the carry out of the sum. The sum is made again with its carry; if nothing has used the first one
/// yet, that goes.
bool selectCarry(Context& context, ir::Value compare) {
  const ir::Function& function = context.function;
  const Predicate predicate = function[compare].predicate();
  if (predicate != Predicate::Ult && predicate != Predicate::Ugt)
    return false;
  const unsigned side = predicate == Predicate::Ugt;
  const ir::Value sum = function.operand(compare, side);
  const ir::Value term = function.operand(compare, 1 - side);
  if (function.op(sum) != Op::Add || function[sum].block != context.block() || function.type(sum) == ir::i16 ||
      (function.operand(sum, 0) != term && function.operand(sum, 1) != term) || !context.isFirstUse(sum, compare))
    return false;

  const Source a = context.source(sum, 0);
  const Source b = context.source(sum, 1);
  if (context.isScalar(context.source(sum))) {
    // The scalar unit can order dwords, but not pairs.
    if (a.dwords() == 1 || !context.isScalar(a) || !context.isScalar(b))
      return false;
    const Source low = context.emit(s_add_u32, {context.part(a, 0), context.part(b, 0)});
    const Source high = context.emit(s_addc_u32, {context.part(a, 1), context.part(b, 1)});
    context.defineFromScc(compare);
    context.define(sum, context.join({low, high}));
    return true;
  }
  llvm::SmallVector<Source, 2> dwords;
  Source carry;
  for (unsigned i = 0; i < a.dwords(); ++i) {
    const mir::Instruction& add =
        context.emitInstruction(i == 0 ? Operation(v_add_co_u32, {context.part(a, i), context.part(b, i)})
                                       : Operation(v_add_co_ci_u32, {context.part(a, i), context.part(b, i), carry}));
    dwords.push_back(add.result(0));
    carry = add.result(1);
  }
  context.define(sum, context.join(dwords));
  context.define(compare, carry);
  return true;
}

/// Takes a negation off `condition`, and says whether there was one.
bool stripNegation(const ir::Function& function, ir::Value& condition) {
  const ir::Value operand = negatedOperand(function, condition);
  if (operand)
    condition = operand;
  return bool(operand);
}

Source emitMaskLogic(Context& context, Op op, const Source& a, const Source& b, bool negateB) {
  const Opcode opcode =
      op == Op::And
          ? (negateB ? context.forWave(s_and_not1_b32, s_and_not1_b64) : context.forWave(s_and_b32, s_and_b64))
      : op == Op::Or ? (negateB ? context.forWave(s_or_not1_b32, s_or_not1_b64) : context.forWave(s_or_b32, s_or_b64))
                     : (negateB ? context.forWave(s_xnor_b32, s_xnor_b64) : context.forWave(s_xor_b32, s_xor_b64));
  return context.emit(opcode, {a, b});
}

Source emitScalarChoice(Context& context, ir::Value condition, const Source& ifTrue, const Source& ifFalse) {
  context.moveToScc(condition);
  const Operation pair(s_cselect_b64, {ifTrue, ifFalse});
  if (ifTrue.dwords() == 2 && fits(context.machine, pair))
    return context.emit(pair);
  llvm::SmallVector<Source, 2> dwords;
  for (unsigned i = 0; i < ifTrue.dwords(); ++i) {
    const Source a = context.part(ifTrue, i);
    const Source b = context.part(ifFalse, i);
    dwords.push_back(a.sameBitsAs(b) ? a : context.emit(s_cselect_b32, {a, b}));
  }
  return context.join(dwords);
}

/// A choice between high halves is the high half of a choice, and its reader may well take that in place.
bool selectBetweenHighHalves(Context& context, ir::Value choice) {
  std::array<Source, 2> wholes;
  for (unsigned i = 0; i < 2; ++i) {
    const ir::Value operand = context.function.operand(choice, 1 + i);
    wholes[i] = halfSource(context, operand);
    if (wholes[i].isConstant() && wholes[i].bits <= 0xffff)
      wholes[i].bits <<= 16;
    else if (!std::exchange(wholes[i].high, false) || !context.isFoldable(operand))
      return false;
  }
  if (wholes[0].isConstant() && wholes[1].isConstant())
    return false;
  const Source chosen = emitChoice(context, context.function.operand(choice, 0), wholes[0], wholes[1]);
  context.define(choice, emitShift(context, Op::LShr, chosen, 16));
  return true;
}

/// The negation of a vector compare that nothing else reads is the opposite compare. Gives its mask, or nothing.
mir::Operand emitOppositeCompare(Context& context, ir::Value condition) {
  const Op op = context.function.op(condition);
  const mir::Instruction* compare = context.definition(context.source(condition).operand);
  if ((op != Op::ICmp && op != Op::FCmp) || !context.isFoldable(condition) || !compare || !compare->isReal() ||
      target::info(compare->opcode).inverse == invalid || context.function.floatMode.strict)
    return {};
  const mir::Operand mask = context.machine.newLaneMask();
  mir::Instruction* opposite =
      context.machine.create(*compare, {mask}, {compare->sources().data(), compare->sourceCount});
  opposite->opcode = target::info(compare->opcode).inverse;
  context.append(opposite);
  return mask;
}

} // namespace

mir::Operand emitVectorCompare(Context& context, Predicate predicate, unsigned bits, const Source& a, const Source& b) {
  const Compare& compare = compareFor(predicate);
  return context.emit(bits == 16 ? compare.vector16 : bits == 32 ? compare.vector32 : compare.vector64, {a, b});
}

void selectCompare(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  Comparison comparison{function[value].predicate(), function.type(function.operand(value, 0)).bits(),
                        context.source(value, 0), context.source(value, 1)};
  if (comparison.bits != 16 && comparison.bits != 32 && comparison.bits != 64)
    context.unsupported(value);
  if (selectCarry(context, value))
    return;
  if (comparison.bits == 64)
    narrow(context, comparison);
  const bool scalar = context.isScalar(comparison.a) && context.isScalar(comparison.b);
  if (scalar && (emitBitTest(context, value) || emitScalarCompare(context, comparison)))
    return context.defineFromScc(value);
  context.define(value, emitVectorCompare(context, comparison.predicate, comparison.bits, comparison.a, comparison.b));
}

void selectConditionLogic(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const Op op = function.op(value);
  const unsigned dwords = context.subtarget.laneMaskDwords();
  const Source none = Source::constant(0, dwords);
  const Source all = Source::constant(~uint64_t(0), dwords);
  if (const ir::Value operand = negatedOperand(function, value)) {
    if (context.isScalarCompare(operand))
      context.define(value, emitScalarChoice(context, operand, none, all));
    else if (const mir::Operand opposite = emitOppositeCompare(context, operand); opposite.isPresent())
      context.define(value, opposite);
    else
      context.define(value, context.emit(context.forWave(s_not_b32, s_not_b64), {context.source(operand)}));
    return;
  }

  // A scalar compare picks the other mask or a constant, and needs no mask of its own.
  for (unsigned side : {1, 0}) {
    const ir::Value condition = function.operand(value, side);
    if (op == Op::Xor || !context.isScalarCompare(condition) || context.useCount(condition) > 1)
      continue;
    const Source other = context.source(value, 1 - side);
    return context.define(value, op == Op::And ? emitScalarChoice(context, condition, other, none)
                                               : emitScalarChoice(context, condition, all, other));
  }

  ir::Value a = function.operand(value, 0);
  ir::Value b = function.operand(value, 1);
  if (negatedOperand(function, a))
    std::swap(a, b);
  const bool negated = stripNegation(function, b);
  context.define(value, emitMaskLogic(context, op, context.source(a), context.source(b), negated));
}

Source emitChoice(Context& context, ir::Value condition, Source ifTrue, Source ifFalse) {
  const bool negated = stripNegation(context.function, condition);
  if (negated)
    std::swap(ifTrue, ifFalse);
  const bool uniform = !context.function[condition].divergent;
  if (uniform && context.isScalar(ifTrue) && context.isScalar(ifFalse))
    return emitScalarChoice(context, condition, ifTrue, ifFalse);
  // The short encoding takes a constant or a scalar only for the lanes where the condition fails.
  Source mask = context.source(condition);
  if (!negated && context.isScalar(ifTrue) && !context.isScalar(ifFalse)) {
    if (const mir::Operand opposite = emitOppositeCompare(context, condition); opposite.isPresent()) {
      mask = opposite;
      std::swap(ifTrue, ifFalse);
    }
  }
  llvm::SmallVector<Source, 2> dwords;
  for (unsigned i = 0; i < ifTrue.dwords(); ++i) {
    const Source a = context.part(ifTrue, i);
    const Source b = context.part(ifFalse, i);
    if (a.sameBitsAs(b) || a.isUndefined() || b.isUndefined())
      dwords.push_back(a.isUndefined() ? b : a);
    else
      dwords.push_back(context.emit(v_cndmask_b32, {b, a, mask}));
  }
  return context.join(dwords);
}

void selectChoice(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const ir::Value condition = function.operand(value, 0);
  Source ifTrue = context.source(value, 1);
  Source ifFalse = context.source(value, 2);
  if (function.type(value) == ir::i1 && function[condition].divergent) {
    const Source mask = context.source(condition);
    if (ifTrue.isConstant())
      return context.define(value, emitMaskLogic(context, ifTrue.bits ? Op::Or : Op::And, ifFalse, mask, !ifTrue.bits));
    if (ifFalse.isConstant())
      return context.define(value, emitMaskLogic(context, ifFalse.bits ? Op::Or : Op::And, ifTrue, mask, ifFalse.bits));
    const Source taken = emitMaskLogic(context, Op::And, ifTrue, mask, false);
    return context.define(
        value, emitMaskLogic(context, Op::Or, taken, emitMaskLogic(context, Op::And, ifFalse, mask, true), false));
  }
  if (ifTrue.dwords() == 1 && function.type(value) != ir::i1 && selectBetweenHighHalves(context, value))
    return;
  // The high half is free, so a small negative constant can be inline.
  for (Source* source : {&ifTrue, &ifFalse})
    if (function.type(value) == ir::i16 && source->isConstant())
      *source = Source::constant(ir::signExtend(source->bits, 16));
  context.define(value, emitChoice(context, condition, ifTrue, ifFalse));
}

} // namespace swell::select
