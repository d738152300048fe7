// Bypasses operations whose effect is on bits that the root of the rule does not read. It assumes legal IR, and
// rebuilds only operands that have no other user.

#include "lower/rules/rules.h"

#include <bit>

namespace swell::lower {

using namespace ir;

namespace {

/// Every instruction asks anew and nothing is cached, so the work grows exponentially with this.
constexpr unsigned maxDepth = 3;

/// The bits of operand `index` that the `demanded` bits of `user` depend on.
uint64_t demandedOf(const Rewriter& rewriter, Value user, unsigned index, uint64_t demanded) {
  const Function& function = rewriter.function;
  const Instruction& instruction = function[user];
  uint64_t all = lowBitMask(function.type(rewriter.operand(user, index)).bits());
  std::optional<uint64_t> right =
      instruction.operandCount() > 1 ? function.constantBits(rewriter.operand(user, 1)) : std::nullopt;
  bool isConstantShift = index == 0 && right && *right < instruction.type.bits();
  switch (instruction.op) {
  case Op::And:
    return index == 0 && right ? demanded & *right : demanded;
  case Op::Or:
  case Op::Xor:
  case Op::Trunc:
    return demanded;
  case Op::Select:
    return index == 0 ? all : demanded;
  case Op::Add:
  case Op::Sub:
  case Op::Mul:
    return lowBitMask(std::bit_width(demanded));
  case Op::Shl:
    return isConstantShift ? demanded >> *right : index == 0 ? lowBitMask(std::bit_width(demanded)) : all;
  case Op::LShr:
    return isConstantShift ? demanded << *right & all : all;
  case Op::AShr:
    return isConstantShift ? (demanded << *right & all) | (all ^ all >> 1) : all;
  case Op::Mul24U:
  case Op::Mul24S:
  case Op::MulHi24U:
  case Op::MulHi24S:
    return lowBitMask(24);
  case Op::FunnelShr:
    return index == 2 ? 31 : all;
  case Op::BitExtractU:
  case Op::BitExtractS: {
    std::optional<uint64_t> width = function.constantBits(rewriter.operand(user, 2));
    if (index > 0)
      return 31;
    return right && width && (*right & 31) + (*width & 31) <= 32 ? lowBitMask(*width & 31) << (*right & 31) : all;
  }
  case Op::Store:
    return index == 1 ? lowBitMask(instruction.memory.bytes * 8) & all : all;
  default:
    return all;
  }
}

/// An operand of `value`, or of its operand, that agrees with it in the `demanded` bits.
Value bypass(Rewriter& rewriter, Value value, uint64_t demanded) {
  Function& function = rewriter.function;
  switch (Op op = function.op(value)) {
  case Op::And:
  case Op::Or:
  case Op::Xor:
  case Op::Add:
    for (unsigned side : {0, 1}) {
      KnownBits other = rewriter.known(rewriter.operand(value, 1 - side));
      uint64_t watched = op == Op::Add ? lowBitMask(std::bit_width(demanded)) : demanded;
      uint64_t neutral = op == Op::And ? other.ones | rewriter.known(rewriter.operand(value, side)).zeros : other.zeros;
      if (!(watched & ~neutral))
        return rewriter.operand(value, side);
    }
    return {};
  case Op::BitExtractU:
  case Op::BitExtractS: {
    uint64_t width = function.constantBits(rewriter.operand(value, 2)).value_or(0) & 31;
    return function.isConstant(rewriter.operand(value, 1), 0) && !(demanded >> width) ? rewriter.operand(value, 0)
                                                                                      : Value();
  }
  case Op::LShr:
  case Op::AShr: {
    Value inner = rewriter.operand(value, 0);
    std::optional<uint64_t> amount = rewriter.constantOperand(value, op);
    bool onlyExtends = amount && rewriter.constantOperand(inner, Op::Shl) == amount;
    return onlyExtends && std::bit_width(demanded) + *amount <= function.type(value).bits() ? rewriter.operand(inner, 0)
                                                                                            : Value();
  }
  case Op::ZExt:
  case Op::SExt: {
    Value narrow = rewriter.operand(value, 0);
    return function.type(narrow) == i16 && !(demanded >> 16) ? rewriter.builder.cast(Op::AnyExt, i32, narrow) : Value();
  }
  default:
    return {};
  }
}

Value withFewerBits(Rewriter& rewriter, Value user, uint64_t demanded, unsigned depth);

/// Something cheaper than `value` that has the same `demanded` bits, or `value`.
Value reduce(Rewriter& rewriter, Value value, uint64_t demanded, unsigned depth) {
  Type type = rewriter.function.type(value);
  if ((type != i32 && type != i16) || demanded == lowBitMask(type.bits()) || !rewriter.function[value].block)
    return value;
  if (Value source = bypass(rewriter, value, demanded))
    return source;
  if (depth >= maxDepth || !rewriter.hasOneUse(value) || !rewriter.function[value].isPure() ||
      rewriter.function[value].block != rewriter.builder.block())
    return value;
  Value rebuilt = withFewerBits(rewriter, value, demanded, depth + 1);
  return rebuilt ? rebuilt : value;
}

/// A copy of `user` on cheaper operands that has the same `demanded` bits, or none.
Value withFewerBits(Rewriter& rewriter, Value user, uint64_t demanded, unsigned depth) {
  constexpr unsigned maxOperands = 3;
  std::span<const Value> operands = rewriter.function.operands(user);
  if (operands.size() > maxOperands)
    return {};
  Value reduced[maxOperands];
  bool changed = false;
  for (unsigned index = 0; index < operands.size(); ++index) {
    reduced[index] = reduce(rewriter, operands[index], demandedOf(rewriter, user, index, demanded), depth);
    changed |= reduced[index] != operands[index];
  }
  if (!changed)
    return {};
  Instruction prototype = rewriter.function[user];
  if (prototype.op != Op::Store)
    prototype.flags = 0;
  prototype.knownLeadingZeros = 0;
  return rewriter.builder.emit(prototype, std::span<const Value>(reduced, operands.size()));
}

Value dropUnreadWork(Rewriter& rewriter, Value value) {
  return withFewerBits(rewriter, value, lowBitMask(rewriter.function.type(value).bits()), 0);
}

// clang-format off
constexpr Rule rules[] = {
    {Op::And, dropUnreadWork},         {Op::Shl, dropUnreadWork},         {Op::LShr, dropUnreadWork},
    {Op::AShr, dropUnreadWork},        {Op::Trunc, dropUnreadWork},       {Op::Store, dropUnreadWork},
    {Op::Mul24U, dropUnreadWork},      {Op::Mul24S, dropUnreadWork},      {Op::FunnelShr, dropUnreadWork},
    {Op::MulHi24U, dropUnreadWork},    {Op::MulHi24S, dropUnreadWork},
    {Op::BitExtractU, dropUnreadWork}, {Op::BitExtractS, dropUnreadWork},
};
// clang-format on

} // namespace

std::span<const Rule> demandedBitsRules() {
  return rules;
}

} // namespace swell::lower
