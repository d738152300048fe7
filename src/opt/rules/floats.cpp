// Floating-point constants and identities. Nothing is done in a function that may change the mode. A NaN is never
// folded, and a denormal only where the mode keeps them.

#include "ir/fold.h"
#include "opt/rules/rewriter.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

namespace swell::opt {

using namespace ir;
using llvm::APFloat;

namespace {

constexpr APFloat::roundingMode nearest = APFloat::rmNearestTiesToEven;

/// bf16 is computed in another type, by a mode of its own.
bool keepsDenormals(const Function& function, Type type) {
  return type != bf16 && function.floatMode.denormals(type) == DenormalMode{};
}

bool isOrdinary(const Function& function, Type type, const APFloat& number) {
  return !number.isNaN() && (!number.isDenormal() || keepsDenormals(function, type));
}

std::optional<APFloat> numberOf(const Function& function, Value value) {
  std::optional<APFloat> number = function.type(value).isFloat() ? floatValue(function, value) : std::nullopt;
  return number && isOrdinary(function, function.type(value), *number) ? number : std::nullopt;
}

Value constantFor(Function& function, Type type, const APFloat& number) {
  // A flushing mode judges the smallest normal number before it is rounded.
  const bool isSafe =
      isOrdinary(function, type, number) && (!number.isSmallestNormalized() || keepsDenormals(function, type));
  return isSafe ? function.constant(type, number.bitcastToAPInt().getZExtValue()) : Value();
}

std::optional<APFloat> compute(Op op, APFloat a, std::span<const APFloat> rest) {
  auto rounded = [&](APFloat::roundingMode mode) {
    a.roundToIntegral(mode);
    return a;
  };
  switch (op) {
    // clang-format off
  case Op::FAdd: return a + rest[0];
  case Op::FSub: return a - rest[0];
  case Op::FMul: return a * rest[0];
  case Op::FDiv: return a / rest[0];
  case Op::FNeg: return -a;
  case Op::FAbs: return llvm::abs(a);
  case Op::CopySign: return APFloat::copySign(a, rest[0]);
  case Op::Canonicalize: return a;
  case Op::MinNum: case Op::Minimum: case Op::MinimumNum: return llvm::minimum(a, rest[0]);
  case Op::MaxNum: case Op::Maximum: case Op::MaximumNum: return llvm::maximum(a, rest[0]);
  case Op::Floor: return rounded(APFloat::rmTowardNegative);
  case Op::Ceil: return rounded(APFloat::rmTowardPositive);
  case Op::FTrunc: return rounded(APFloat::rmTowardZero);
  case Op::RoundEven: return rounded(nearest);
  case Op::Round: return rounded(APFloat::rmNearestTiesToAway);
    // clang-format on
  case Op::Fma:
  case Op::FMulAdd:
    a.fusedMultiplyAdd(rest[0], rest[1], nearest);
    return a;
  default:
    return std::nullopt;
  }
}

Value foldArithmetic(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  llvm::SmallVector<APFloat, 3> numbers;
  for (Value operand : function.operands(value)) {
    std::optional<APFloat> number = numberOf(function, operand);
    if (!number)
      return {};
    numbers.push_back(*number);
  }
  std::optional<APFloat> result = compute(function.op(value), numbers[0], std::span(numbers).subspan(1));
  return result ? constantFor(function, function.type(value), *result) : Value();
}

/// A number that does not fit an integer is left to the machine.
Value foldConversion(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  const Value source = rewriter.operand(value, 0);
  const Type type = function.type(value);
  const Op op = function.op(value);
  if (!function.isConstant(source))
    return {};
  if (op == Op::SiToFp || op == Op::UiToFp) {
    APFloat number(semanticsOf(type));
    number.convertFromAPInt(llvm::APInt(function.type(source).bits(), function[source].immediate), op == Op::SiToFp,
                            nearest);
    return constantFor(function, type, number);
  }
  std::optional<APFloat> number = numberOf(function, source);
  bool unused = false;
  if (!number)
    return {};
  if (type.isFloat()) {
    number->convert(semanticsOf(type), nearest, &unused);
    return constantFor(function, type, *number);
  }
  llvm::APSInt integer(type.bits(), op == Op::FpToUi);
  const bool fits = !(number->convertToInteger(integer, APFloat::rmTowardZero, &unused) & APFloat::opInvalidOp);
  return fits ? function.constant(type, integer.getZExtValue()) : Value();
}

/// Compares a number, or a choice between two, with a number.
Value foldComparison(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Value left = rewriter.operand(value, 0);
  const std::optional<APFloat> right = numberOf(function, rewriter.operand(value, 1));
  auto resultFor = [&](Value operand) {
    const std::optional<APFloat> number = right ? numberOf(function, operand) : std::nullopt;
    if (!number)
      return Value();
    const unsigned outcome = *number == *right ? 1 : *number > *right ? 2 : 4;
    return rewriter.builder.boolean(unsigned(function[value].predicate()) & outcome);
  };
  if (function.op(left) != Op::Select)
    return resultFor(left);
  const Value ifTrue = resultFor(rewriter.operand(left, 1));
  const Value ifFalse = ifTrue ? resultFor(rewriter.operand(left, 2)) : Value();
  return ifFalse ? rewriter.builder.select(rewriter.operand(left, 0), ifTrue, ifFalse) : Value();
}

/// Whether `value` is a constant, or a choice among constants, whose sign bit is clear.
bool hasClearSign(const Function& function, Value value, unsigned depth = 2) {
  if (function.op(value) == Op::Select)
    return depth > 0 && !function[value].has(flag::NoSignedZeros) &&
           hasClearSign(function, function.operand(value, 1), depth - 1) &&
           hasClearSign(function, function.operand(value, 2), depth - 1);
  const std::optional<APFloat> number = numberOf(function, value);
  return number && !number->isNegative();
}

/// |s| is s, and copysign(x, s) is |x|. A power of a constant has such choices.
Value useClearSign(Rewriter& rewriter, Value value) {
  const bool copies = rewriter.function.op(value) == Op::CopySign;
  const Value first = rewriter.operand(value, 0);
  if (!hasClearSign(rewriter.function, rewriter.operand(value, copies)))
    return {};
  return copies ? rewriter.builder.unary(Op::FAbs, first) : first;
}

bool isOne(const Function& function, Value value) {
  const std::optional<APFloat> number = numberOf(function, value);
  return number && number->isExactlyValue(1.0);
}

/// Whether adding `value` changes nothing: it is -0, or +0 where `user` ignores the sign of a zero.
bool addsNothing(const Function& function, Value user, Value value, bool negated = false) {
  const std::optional<APFloat> number = numberOf(function, value);
  return number && number->isZero() && (number->isNegative() != negated || function[user].has(flag::NoSignedZeros));
}

/// x * 1, x / 1, x + -0 and x - 0 are x, where the mode keeps denormals.
Value neutralOperand(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const Op op = function.op(value);
  const Value right = rewriter.operand(value, 1);
  const bool isNeutral =
      op == Op::FMul || op == Op::FDiv ? isOne(function, right) : addsNothing(function, value, right, op == Op::FSub);
  return isNeutral && keepsDenormals(function, function.type(value)) ? rewriter.operand(value, 0) : Value();
}

/// x * 0  ->  0, without NaNs and signed zeros.
Value multiplyByZero(Rewriter& rewriter, Value value) {
  const std::optional<APFloat> factor = numberOf(rewriter.function, rewriter.operand(value, 1));
  const bool vanishes = factor && factor->isZero() && rewriter.function[value].has(flag::NoNans | flag::NoSignedZeros);
  return vanishes ? rewriter.operand(value, 1) : Value();
}

/// x / 2^n  ->  x * 2^-n, in any mode.
Value divideByPowerOfTwo(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  const std::optional<APFloat> divisor = numberOf(function, rewriter.operand(value, 1));
  APFloat inverse(0.0);
  const Value factor =
      divisor && divisor->getExactInverse(&inverse) ? constantFor(function, function.type(value), inverse) : Value();
  return factor ? rewriter.builder.binary(Op::FMul, rewriter.operand(value, 0), factor, function[value].flags)
                : Value();
}

/// a * 1 + c is a sum, and a * b + -0 a product, in any mode.
Value plainMultiplyAdd(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  const std::span<const Value> operands = function.operands(value);
  const Flags flags = function[value].flags;
  for (unsigned side : {0, 1})
    if (isOne(function, operands[side]))
      return rewriter.builder.binary(Op::FAdd, operands[1 - side], operands[2], flags);
  return addsNothing(function, value, operands[2]) ? rewriter.builder.binary(Op::FMul, operands[0], operands[1], flags)
                                                   : Value();
}

/// The value of a narrower type that `value` holds exactly, or none.
Value narrowed(Function& function, Value value, Type type) {
  if (!keepsDenormals(function, type) || !keepsDenormals(function, function.type(value)))
    return {};
  if (function.op(value) == Op::FpExt)
    return function.type(function.operand(value, 0)) == type ? function.operand(value, 0) : Value();
  std::optional<APFloat> number = numberOf(function, value);
  bool losesBits = true;
  if (number)
    number->convert(semanticsOf(type), nearest, &losesBits);
  return losesBits ? Value() : constantFor(function, type, *number);
}

/// An operation on floats that C does in double gives the same in float, which has under half the digits. Both modes
/// must keep denormals. The flags go, since the narrow result may overflow, and is rounded before its users see it.
Value computeNarrow(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  const Value wide = rewriter.operand(value, 0);
  const Type type = function.type(value);
  const Op op = function.op(wide);
  if (op == Op::FpExt)
    return narrowed(function, wide, type);
  if (op < Op::FAdd || op > Op::FDiv || type != f32 || !rewriter.hasOneUse(wide))
    return {};
  const Value a = narrowed(function, rewriter.operand(wide, 0), type);
  const Value b = narrowed(function, rewriter.operand(wide, 1), type);
  return a && b ? rewriter.builder.binary(op, a, b) : Value();
}

/// Widened numbers compare as they were, where both modes keep denormals.
Value compareNarrow(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  const Value a = narrowed(function, rewriter.operand(value, 0), f32);
  const Value b = a ? narrowed(function, rewriter.operand(value, 1), f32) : Value();
  return b && function.type(rewriter.operand(value, 0)) == f64 ? rewriter.builder.emit(function[value], {a, b})
                                                               : Value();
}

template <Value (*rule)(Rewriter&, Value)>
Value unlessStrict(Rewriter& rewriter, Value value) {
  const Function& function = rewriter.function;
  return function.floatMode.strict || function[value].has(flag::Strict) ? Value() : rule(rewriter, value);
}

std::vector<Rule> listRules() {
  std::vector<Rule> rules;
  auto add = [&](auto rule, std::initializer_list<Op> roots) {
    for (Op root : roots)
      rules.push_back({root, rule});
  };
  using enum Op;
  add(unlessStrict<foldArithmetic>,
      {FAdd,   FSub,    FMul,    FDiv,       Fma,        FMulAdd, FNeg, FAbs,   CopySign,  Canonicalize, MinNum,
       MaxNum, Minimum, Maximum, MinimumNum, MaximumNum, Floor,   Ceil, FTrunc, RoundEven, Round});
  add(unlessStrict<foldConversion>, {FpExt, FpTrunc, FpToSi, FpToUi, SiToFp, UiToFp});
  add(unlessStrict<foldComparison>, {FCmp});
  add(unlessStrict<useClearSign>, {FAbs, CopySign});
  add(unlessStrict<neutralOperand>, {FAdd, FSub, FMul, FDiv});
  add(unlessStrict<multiplyByZero>, {FMul});
  add(unlessStrict<divideByPowerOfTwo>, {FDiv});
  add(unlessStrict<plainMultiplyAdd>, {Fma, FMulAdd});
  add(unlessStrict<computeNarrow>, {FpTrunc});
  add(unlessStrict<compareNarrow>, {FCmp});
  return rules;
}

} // namespace

std::span<const Rule> floatRules() {
  static const std::vector<Rule> rules = listRules();
  return rules;
}

} // namespace swell::opt
