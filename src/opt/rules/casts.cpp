// Undoes the promotions of C: to `int` of conditions, and to `size_t` of what is an `int` again in the end. No rule
// puts a wrap flag on what it builds. A dword is the machine's own width, so work in it is not narrowed further.

#include "opt/rules/rewriter.h"

namespace swell::opt {

using namespace ir;

namespace {

bool isExtension(Op op) {
  return op == Op::ZExt || op == Op::SExt;
}

/// Two changes of width are one, unless they cut and then extend, or extend a sign and then with zeros.
Value joinCasts(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value inner = rewriter.operand(value, 0);
  const Op op = function.op(value);
  const Op innerOp = function.op(inner);
  const bool joins =
      op == Op::Trunc ? innerOp == Op::Trunc || isExtension(innerOp) : innerOp == op || innerOp == Op::ZExt;
  return joins ? rewriter.builder.resize(function.type(value), rewriter.operand(inner, 0), innerOp) : Value();
}

/// Whether cutting `value` to `type` costs nothing, and leaves less to do.
bool narrowsAway(Rewriter& rewriter, Value value, Type type) {
  const Function& function = rewriter.function;
  return function.isConstant(value) ||
         (isExtension(function.op(value)) && function.type(rewriter.operand(value, 0)).bits() <= type.bits());
}

/// The low bits of a sum, a product, a choice or logic depend only on the low bits of the operands.
Value narrowOperation(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  const Value wide = rewriter.operand(value, 0);
  const Type type = function.type(value);
  const Op op = function.op(wide);
  if (function.type(wide) == i32 || function.type(wide).bits() > 64 || !rewriter.hasOneUse(wide))
    return {};
  auto cut = [&](unsigned index) { return builder.trunc(type, rewriter.operand(wide, index)); };
  auto isFree = [&](unsigned index) { return narrowsAway(rewriter, rewriter.operand(wide, index), type); };
  switch (op) {
  case Op::Add:
  case Op::Sub:
  case Op::Mul:
  case Op::And:
  case Op::Or:
  case Op::Xor:
    if (Value left = isFree(0) || isFree(1) || type == i32 ? cut(0) : Value())
      return builder.binary(op, left, cut(1));
    return {};
  case Op::Shl:
    if (uint64_t amount = rewriter.constantOperand(wide, op).value_or(UINT64_MAX); amount < type.bits())
      return builder.shl(cut(0), amount);
    return {};
  case Op::Select:
    if (Value ifTrue = isFree(1) || isFree(2) ? cut(1) : Value())
      return builder.select(rewriter.operand(wide, 0), ifTrue, cut(2));
    return {};
  default:
    return {};
  }
}

/// What `value` would be the extension of, by the same operation and from the same type as `model`; or none.
Value beforeExtension(Rewriter& rewriter, Value value, Value model) {
  Function& function = rewriter.function;
  const Type narrow = function.type(rewriter.operand(model, 0));
  if (function.op(value) == function.op(model))
    return function.type(rewriter.operand(value, 0)) == narrow ? rewriter.operand(value, 0) : Value();
  if (!function.isConstant(value))
    return {};
  const Value cut = function.constant(narrow, function[value].immediate);
  return rewriter.builder.cast(function.op(model), function.type(value), cut) == value ? cut : Value();
}

/// Numbers that were extended alike compare as they were; as unsigned ones, if it was with zeros.
Value compareUnextended(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value a = rewriter.operand(value, 0);
  if (!isExtension(function.op(a)) || function.type(a) == i32 || function.type(rewriter.operand(a, 0)) == i1)
    return {};
  const Value b = beforeExtension(rewriter, rewriter.operand(value, 1), a);
  Predicate predicate = function[value].predicate();
  if (function.op(a) == Op::ZExt && isSigned(predicate))
    predicate = Predicate(unsigned(predicate) - unsigned(Predicate::Sgt) + unsigned(Predicate::Ugt));
  return b ? rewriter.builder.icmp(predicate, rewriter.operand(a, 0), b) : Value();
}

/// Logic on extended conditions is done on the conditions, where an extension goes.
Value logicOnConditions(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value a = rewriter.operand(value, 0);
  if (!isExtension(function.op(a)) || function.type(rewriter.operand(a, 0)) != i1 || !rewriter.hasOneUse(a))
    return {};
  const Value b = beforeExtension(rewriter, rewriter.operand(value, 1), a);
  if (!b)
    return {};
  const Value logic = rewriter.builder.binary(function.op(value), rewriter.operand(a, 0), b);
  return rewriter.builder.cast(function.op(a), function.type(value), logic);
}

// clang-format off
constexpr Rule rules[] = {
    {Op::Trunc, joinCasts},       {Op::ZExt, joinCasts},         {Op::SExt, joinCasts},
    {Op::Trunc, narrowOperation}, {Op::ICmp, compareUnextended},
    {Op::And, logicOnConditions}, {Op::Or, logicOnConditions},   {Op::Xor, logicOnConditions},
};
// clang-format on

} // namespace

std::span<const Rule> castRules() {
  return rules;
}

} // namespace swell::opt
