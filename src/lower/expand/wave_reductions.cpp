// Reductions over the active lanes of a wave, as a scalar loop over those lanes.

#include "lower/expand/expand.h"

#include "ir/intrinsics.h"

#include <algorithm>
#include <limits>

namespace swell::lower {

using namespace ir;

namespace {

struct Reduction {
  Intrinsic intrinsic;
  Op op;
};

constexpr Reduction reductions[] = {
    {Intrinsic::wave_reduce_add, Op::Add},     {Intrinsic::wave_reduce_sub, Op::Sub},
    {Intrinsic::wave_reduce_and, Op::And},     {Intrinsic::wave_reduce_or, Op::Or},
    {Intrinsic::wave_reduce_xor, Op::Xor},     {Intrinsic::wave_reduce_min, Op::SMin},
    {Intrinsic::wave_reduce_max, Op::SMax},    {Intrinsic::wave_reduce_umin, Op::UMin},
    {Intrinsic::wave_reduce_umax, Op::UMax},   {Intrinsic::wave_reduce_fadd, Op::FAdd},
    {Intrinsic::wave_reduce_fsub, Op::FSub},   {Intrinsic::wave_reduce_fmin, Op::MinNum},
    {Intrinsic::wave_reduce_fmax, Op::MaxNum},
};

const Reduction* findReduction(const Instruction& instruction) {
  const Reduction* found = std::ranges::find(reductions, instruction.intrinsic(), &Reduction::intrinsic);
  return instruction.op == Op::Intrinsic && found != std::end(reductions) ? found : nullptr;
}

Value startOf(Builder& builder, Op op, Type type) {
  switch (op) {
  case Op::And:
  case Op::UMin:
    return builder.constant(type, ~uint64_t(0));
  case Op::SMin:
    return builder.constant(type, lowBitMask(type.bits() - 1));
  case Op::SMax:
    return builder.constant(type, ~lowBitMask(type.bits() - 1));
  case Op::FAdd:
    return builder.floatConstant(type, -0.0);
  case Op::MinNum:
  case Op::MaxNum:
    return builder.floatConstant(type, std::numeric_limits<double>::quiet_NaN());
  default:
    return builder.constant(type, 0);
  }
}

Value reduce(Builder& builder, Value before, Op op, Value value) {
  Type type = builder.type(value);
  Type maskType = Type::integer(builder.function.subtarget.waveSize);
  Value active = builder.intrinsic(Intrinsic::ballot, maskType, {builder.boolean(true)});
  Value start = startOf(builder, op, type);

  SimpleLoop loop(builder, before);
  Value lanes = loop.variable(active);
  Value partial = loop.variable(start);
  Value lane = builder.trunc(i32, builder.unary(Op::TrailingZeros, lanes, flag::ZeroIsPoison));
  Value total = builder.binary(op, partial, builder.intrinsic(Intrinsic::readlane, type, {value, lane}));
  Value remaining = builder.bitAnd(lanes, builder.sub(lanes, 1));
  loop.advance(lanes, remaining);
  loop.advance(partial, total);
  loop.repeatWhile(builder.icmp(Predicate::Ne, remaining, 0));
  return total;
}

} // namespace

bool isWaveReduction(const Instruction& instruction) {
  return findReduction(instruction);
}

Value expandWaveReduction(Builder& builder, Value reduction) {
  return reduce(builder, reduction, findReduction(builder.function[reduction])->op,
                builder.function.operand(reduction, 0));
}

void makeAllocaSizeUniform(Builder& builder, Value alloca) {
  constexpr uint64_t slack = target::abi::stackAlignment - 1;
  Value bytes = builder.function.operand(alloca, 0);
  if (!builder.function.isConstant(bytes))
    bytes = reduce(builder, alloca, Op::UMax, bytes);
  builder.function.setOperand(alloca, 0, builder.bitAnd(builder.add(bytes, slack), ~slack));
}

} // namespace swell::lower
