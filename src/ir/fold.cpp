#include "ir/fold.h"

#include <algorithm>
#include <compare>

namespace swell::ir {
namespace {

std::optional<uint64_t> evaluateBinary(Op op, uint64_t a, uint64_t b, unsigned bits) {
  int64_t signedA = signExtend(a, bits);
  int64_t signedB = signExtend(b, bits);
  switch (op) {
    // clang-format off
  case Op::Add:
  case Op::PtrAdd: return a + b;
  case Op::Sub: return a - b;
  case Op::Mul:
  case Op::MulWideU: return a * b;
  case Op::MulWideS: return uint64_t(signedA * signedB);
  case Op::And: return a & b;
  case Op::Or: return a | b;
  case Op::Xor: return a ^ b;
  case Op::Shl: return b < bits ? a << b : 0;
  case Op::LShr: return b < bits ? a >> b : 0;
  case Op::AShr: return b < bits ? signedA >> b : 0;
  case Op::UMin: return std::min(a, b);
  case Op::UMax: return std::max(a, b);
  case Op::SMin: return std::min(signedA, signedB);
  case Op::SMax: return std::max(signedA, signedB);
  case Op::UDiv: return b ? a / b : 0;
  case Op::URem: return b ? a % b : 0;
  case Op::SDiv: return signedB == -1 ? -a : b ? signedA / signedB : 0;
  case Op::SRem: return b && signedB != -1 ? signedA % signedB : 0;
  case Op::MulHiU: return bits <= 32 ? std::optional(a * b >> bits) : std::nullopt;
  case Op::MulHiS: return bits <= 32 ? std::optional(uint64_t(signedA * signedB >> bits)) : std::nullopt;
  default: return std::nullopt;
    // clang-format on
  }
}

/// One attempt to fold one instruction.
class Folder {
public:
  Folder(Builder& builder, const Instruction& instruction, std::span<const Value> operands)
      : builder(builder), function(builder.function), instruction(instruction), operands(operands),
        type(instruction.type) {}

  Value run() {
    switch (instruction.op) {
    case Op::Add:
    case Op::PtrAdd:
    case Op::Sub:
    case Op::Mul:
    case Op::UDiv:
    case Op::URem:
    case Op::SDiv:
    case Op::SRem:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Shl:
    case Op::LShr:
    case Op::AShr:
    case Op::UMin:
    case Op::UMax:
    case Op::SMin:
    case Op::SMax:
    case Op::MulHiU:
    case Op::MulHiS:
    case Op::MulWideU:
    case Op::MulWideS:
      return binary(operands[0], operands[1]);
    case Op::ICmp:
      return compare(operands[0], operands[1]);
    case Op::Select:
      return select(operands[0], operands[1], operands[2]);
    case Op::Trunc:
    case Op::ZExt:
    case Op::SExt:
    case Op::AnyExt:
      return resize(operands[0]);
    case Op::Bitcast:
      return bitcast(operands[0]);
    case Op::FpExt:
    case Op::FpTrunc:
      return function.type(operands[0]) == type ? operands[0] : Value();
    case Op::Extract:
      return extract(operands[0], unsigned(instruction.immediate));
    case Op::ExtractDynamic:
      return extractDynamic(operands[0], operands[1]);
    case Op::BuildVector:
      return buildVector();
    case Op::Freeze:
      return freeze(operands[0]);
    default:
      return {};
    }
  }

private:
  Value constant(uint64_t bits) { return function.constant(type, bits); }
  bool isUndef(Value value) const { return function.op(value) == Op::Undef; }

  Value binary(Value a, Value b) {
    Op op = instruction.op;
    if (a == b && (op == Op::And || op == Op::Or))
      return a;
    if (a == b && (op == Op::Xor || op == Op::Sub) && type.bits() <= 64)
      return constant(0);
    if (function.isConstant(a, 0) && isShift(op))
      return a;
    if (!function.isConstant(b))
      return {};
    uint64_t right = function[b].immediate;
    if (function.isConstant(a) && !type.isVector())
      if (auto result = evaluateBinary(op, function[a].immediate, right, function.type(a).bits()))
        return constant(*result);
    if (right == 0)
      return withZero(a);
    if (right == 1 && !type.isVector() && (op == Op::Mul || op == Op::UDiv || op == Op::SDiv))
      return a;
    if (right != lowBitMask(type.bits()))
      return {};
    if (op == Op::Xor && function.op(a) == Op::Xor && function.operand(a, 1) == b)
      return function.operand(a, 0);
    return op == Op::And ? a : op == Op::Or ? b : Value();
  }

  Value withZero(Value a) {
    switch (instruction.op) {
    case Op::Mul:
    case Op::And:
    case Op::UMin:
    case Op::MulHiU:
    case Op::MulHiS:
    case Op::MulWideU:
    case Op::MulWideS:
      return constant(0);
    case Op::SMin:
    case Op::SMax:
    case Op::UDiv:
    case Op::URem:
    case Op::SDiv:
    case Op::SRem:
      return {};
    default:
      return a;
    }
  }

  Value compare(Value a, Value b) {
    Predicate predicate = instruction.predicate();
    if (type.isVector())
      return {};
    if (a == b)
      return constant(evaluateComparison(predicate, 0, 0, 1));
    if (function.isConstant(a) && function.isConstant(b))
      return constant(
          evaluateComparison(predicate, function[a].immediate, function[b].immediate, function.type(a).bits()));
    if (function.isConstant(b, 0) && (predicate == Predicate::Ult || predicate == Predicate::Uge))
      return constant(predicate == Predicate::Uge);
    return {};
  }

  Value select(Value condition, Value ifTrue, Value ifFalse) {
    if (ifTrue == ifFalse || function.isConstant(condition, ~uint64_t(0)))
      return ifTrue;
    if (function.isConstant(condition, 0))
      return ifFalse;
    return {};
  }

  Value resize(Value source) {
    Op op = instruction.op;
    Type from = function.type(source);
    if (from == type)
      return source;
    if (isUndef(source) && (op == Op::Trunc || op == Op::AnyExt))
      return function.undef(type);
    if (function.isConstant(source) && !type.isVector() && type.bits() <= 64)
      return constant(op == Op::SExt ? *function.signedConstant(source) : function[source].immediate);

    Op inner = function.op(source);
    if (inner != Op::Trunc && inner != Op::ZExt && inner != Op::SExt && inner != Op::AnyExt)
      return {};
    Value original = function.operand(source, 0);
    bool undoesInner = op == Op::Trunc || (op == Op::AnyExt && inner == Op::Trunc);
    return undoesInner && function.type(original) == type ? original : Value();
  }

  Value bitcast(Value source) {
    if (function.type(source) == type)
      return source;
    switch (function.op(source)) {
    case Op::Constant:
      return constant(function[source].immediate);
    case Op::Undef:
      return function.undef(type);
    case Op::Bitcast:
      return builder.bitcast(type, function.operand(source, 0));
    default:
      return {};
    }
  }

  Value extract(Value vector, unsigned index) {
    if (!function.type(vector).isVector())
      return vector;
    switch (function.op(vector)) {
    case Op::Constant:
      return constant(function[vector].immediate >> index * type.bits());
    case Op::Undef:
      return function.undef(type);
    case Op::BuildVector:
      return function.operand(vector, index);
    case Op::Bitcast:
      return extractThroughBitcast(function.operand(vector, 0), index);
    default:
      return {};
    }
  }

  Value extractThroughBitcast(Value source, unsigned index) {
    Type from = function.type(source);
    Op op = function.op(source);
    if (op == Op::BuildVector && from.elementBits() == type.bits())
      return builder.bitcast(type, function.operand(source, index));
    bool isWidenedDword = from == i64 && type == i32 && (op == Op::ZExt || op == Op::SExt) &&
                          function.type(function.operand(source, 0)) == i32;
    if (isWidenedDword && index == 0)
      return function.operand(source, 0);
    return isWidenedDword && op == Op::ZExt ? constant(0) : Value();
  }

  Value extractDynamic(Value vector, Value index) {
    if (!function.isConstant(index))
      return {};
    uint64_t lane = function[index].immediate;
    return lane < function.type(vector).lanes() ? builder.extract(vector, unsigned(lane)) : function.undef(type);
  }

  Value buildVector() {
    if (operands.size() == 1)
      return operands[0];
    if (std::ranges::all_of(operands, [&](Value element) { return isUndef(element); }))
      return function.undef(type);
    auto isKnown = [&](Value element) { return function.isConstant(element) || isUndef(element); };
    if (type.bits() <= 64 && std::ranges::all_of(operands, isKnown)) {
      uint64_t bits = 0;
      for (unsigned i = 0; i < operands.size(); ++i)
        bits |= function[operands[i]].immediate << i * type.elementBits();
      return constant(bits);
    }
    return reassembled();
  }

  /// The vector that all the operands were taken from, in order.
  Value reassembled() {
    Value whole;
    for (unsigned i = 0; i < operands.size(); ++i) {
      const Instruction& element = function[operands[i]];
      if (element.op != Op::Extract || element.immediate != i)
        return {};
      Value source = function.operand(operands[i], 0);
      if (i > 0 && source != whole)
        return {};
      whole = source;
    }
    return function.type(whole) == type ? whole : Value();
  }

  Value freeze(Value source) {
    if (isUndef(source))
      return builder.constantFromWords(type, {});
    return function.isConstant(source) ? source : Value();
  }

  Builder& builder;
  Function& function;
  const Instruction& instruction;
  std::span<const Value> operands;
  Type type;
};

} // namespace

Value fold(Builder& builder, const Instruction& instruction, std::span<const Value> operands) {
  return Folder(builder, instruction, operands).run();
}

std::optional<uint64_t> evaluate(const Function& function, Value value,
                                 llvm::function_ref<std::optional<uint64_t>(Value operand)> bitsOf) {
  const Instruction& instruction = function[value];
  const Op op = instruction.op;
  const Type type = instruction.type;
  if (op < Op::Select || op > Op::SExt || !type.isInteger() || type.isVector() || type.bits() > 64)
    return std::nullopt;
  const uint64_t mask = lowBitMask(type.bits());
  const unsigned bits = function.type(function.operand(value, 0)).bits();
  const std::optional<uint64_t> a = bitsOf(function.operand(value, 0));
  if (op == Op::Select)
    return a ? bitsOf(function.operand(value, *a ? 1 : 2)) : std::nullopt;
  if (op >= Op::Trunc)
    return a ? std::optional((op == Op::SExt ? signExtend(*a, bits) : *a) & mask) : std::nullopt;
  if (instruction.operandCount() != 2)
    return std::nullopt;
  const std::optional<uint64_t> b = bitsOf(function.operand(value, 1));
  if (const uint64_t decisive = op == Op::And ? 0 : mask;
      (op == Op::And || op == Op::Or) && (a == decisive || b == decisive))
    return decisive;
  if (!a || !b)
    return std::nullopt;
  if (op == Op::ICmp)
    return evaluateComparison(instruction.predicate(), *a, *b, bits);
  const std::optional<uint64_t> result = evaluateBinary(op, *a, *b, bits);
  return result ? std::optional(*result & mask) : std::nullopt;
}

bool evaluateComparison(Predicate predicate, uint64_t a, uint64_t b, unsigned bits) {
  std::strong_ordering order = isSigned(predicate) ? signExtend(a, bits) <=> signExtend(b, bits) : a <=> b;
  switch (predicate) {
  case Predicate::Eq:
    return order == 0;
  case Predicate::Ne:
    return order != 0;
  case Predicate::Ugt:
  case Predicate::Sgt:
    return order > 0;
  case Predicate::Uge:
  case Predicate::Sge:
    return order >= 0;
  case Predicate::Ult:
  case Predicate::Slt:
    return order < 0;
  default:
    return order <= 0;
  }
}

const llvm::fltSemantics& semanticsOf(Type element) {
  if (element == bf16)
    return llvm::APFloat::BFloat();
  if (element == f16)
    return llvm::APFloat::IEEEhalf();
  return element == f32 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble();
}

std::optional<llvm::APFloat> floatValue(const Function& function, Value value) {
  const Type type = function.type(value);
  if (!function.isConstant(value) || type.isVector())
    return std::nullopt;
  return llvm::APFloat(semanticsOf(type), llvm::APInt(type.bits(), function[value].immediate));
}

} // namespace swell::ir
