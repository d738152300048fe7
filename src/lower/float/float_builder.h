#pragma once

#include "ir/fold.h"
#include "target/encoding/instruction.h"

#include <llvm/ADT/APFloat.h>

namespace swell::lower {

/// Whether `value` is the scalar constant `number`, or a pair of it. The sign of a zero counts.
bool isNumber(const ir::Function& function, ir::Value value, double number);

/// The instruction that multiplies and adds: `Fma`, `FMad`, or none where a multiply and an add are better.
/// Without `mayFuse` the product must be rounded.
std::optional<ir::Op> chooseMultiplyAdd(const ir::Function& function, ir::Type type, ir::Operands operands,
                                        bool mayFuse);

/// Builds the arithmetic that one operation expands to.
///
/// A step has no fast-math flags unless it asks for them: most expansions rely on each step's exact rounding.
class FloatBuilder {
public:
  /// `source` is the type of the first operand.
  FloatBuilder(ir::Builder& builder, const ir::Instruction& origin, ir::Type source);

  ir::Builder& builder;
  ir::Function& function;
  const ir::Instruction origin; ///< the operation being expanded

  ir::Type type(ir::Value value) const { return function.type(value); }
  bool has(target::Feature feature) const { return function.subtarget.has(feature); }
  bool has(target::Opcode opcode) const;
  /// Whether the processor computes in this type. Others are only stored, and are computed in f32.
  bool isNative(ir::Type type) const;
  bool mayApproximate() const { return origin.has(ir::flag::ApproximateFunctions); }
  /// Whether `!fpmath` allows an error of so many ULP.
  bool tolerates(double ulp) const { return origin.accuracy >= ulp * 10; }
  /// How the steps treat f32 denormals.
  ir::DenormalMode f32Mode() const {
    return origin.has(ir::flag::KeepsDenormals) ? ir::DenormalMode() : function.floatMode.f32;
  }
  /// Whether the f32 `value` may be a denormal that does not count as zero.
  bool mayBeDenormal(ir::Value value) const;

  /// A constant of the same type as `model`.
  ir::Value number(ir::Value model, double value) { return builder.floatConstant(type(model), value); }
  /// An operation whose result has the type of its first operand.
  ir::Value emit(ir::Op op, ir::Operands operands, ir::Flags flags = 0) {
    return builder.emit(op, type(operands[0]), operands, flags | inherited);
  }
  ir::Value intrinsic(ir::Intrinsic which, ir::Operands operands, ir::Flags flags = 0) {
    return builder.intrinsic(which, type(operands[0]), operands, flags | inherited);
  }
  ir::Value convert(ir::Op op, ir::Type to, ir::Value value, ir::Flags flags = 0) {
    return builder.cast(op, to, value, flags | inherited);
  }

  ir::Value add(ir::Value a, ir::Value b, ir::Flags flags = 0) { return emit(ir::Op::FAdd, {a, b}, flags); }
  ir::Value sub(ir::Value a, ir::Value b, ir::Flags flags = 0) { return emit(ir::Op::FSub, {a, b}, flags); }
  ir::Value mul(ir::Value a, ir::Value b, ir::Flags flags = 0) { return emit(ir::Op::FMul, {a, b}, flags); }
  ir::Value mul(ir::Value a, double b, ir::Flags flags = 0) { return mul(a, number(a, b), flags); }
  ir::Value fma(ir::Value a, ir::Value b, ir::Value c) { return emit(ir::Op::Fma, {a, b, c}); }
  ir::Value ldexp(ir::Value a, ir::Value exponent) { return emit(ir::Op::Ldexp, {a, exponent}); }
  ir::Value copySign(ir::Value magnitude, ir::Value sign) { return emit(ir::Op::CopySign, {magnitude, sign}); }
  ir::Value neg(ir::Value value);
  ir::Value abs(ir::Value value);
  /// Whether `value` is a constant that widens the same in every mode.
  bool canWidenAtOnce(ir::Value value) const;
  /// The exact conversion to a type that is at least as wide.
  ir::Value widen(ir::Type to, ir::Value value);
  ir::Value narrow(ir::Type to, ir::Value value, ir::Flags flags = 0) {
    return convert(ir::Op::FpTrunc, to, value, flags);
  }
  ir::Value bitsOf(ir::Value value) { return builder.bitcast(type(value).asInteger(), value); }
  /// The two results of `frexp`; the exponent is an i32.
  ir::Value mantissa(ir::Value value) { return emit(ir::Op::FrexpMantissa, {value}); }
  ir::Value exponent(ir::Value value) {
    return convert(ir::Op::FrexpExponent, type(value).withElement(ir::i32), value);
  }

  ir::Value compare(ir::Predicate predicate, ir::Value a, ir::Value b) {
    return builder.fcmp(predicate, a, b, inherited);
  }
  ir::Value compare(ir::Predicate predicate, ir::Value a, double b) { return compare(predicate, a, number(a, b)); }
  ir::Value select(ir::Value condition, ir::Value a, ir::Value b) { return builder.select(condition, a, b); }
  /// The i32 `amount` where `condition` holds, else 0.
  ir::Value amountIf(ir::Value condition, int amount) {
    return select(condition, builder.int32(amount), builder.int32(0));
  }

private:
  ir::Flags inherited; ///< what every step takes from the origin
};

// The expansions, by topic. Each gives none where the operation is legal.

ir::Value lowerDivision(FloatBuilder& b, ir::Value dividend, ir::Value divisor);
/// The f32 quotient within 2.5 ULP, with denormals flushed.
ir::Value lowerFastDivision(FloatBuilder& b, ir::Value dividend, ir::Value divisor);
ir::Value lowerSquareRoot(FloatBuilder& b, ir::Value x);
/// Exponentials, logarithms, powers, sine and cosine.
ir::Value lowerElementaryFunction(FloatBuilder& b, ir::Operands operands);
ir::Value lowerConversion(FloatBuilder& b, ir::Value x);
/// The intrinsics that read and set the rounding mode and the environment.
ir::Value lowerEnvironmentAccess(ir::Builder& builder, const ir::Instruction& access, ir::Operands operands);

} // namespace swell::lower
