// The steps that the floating-point expansions are written with, and the choice of a multiply-add for a function's
// mode.

#include "lower/float/float_builder.h"

#include "ir/intrinsics.h"
#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

#include <algorithm>

namespace swell::lower {

using namespace ir;
using target::Feature;
using target::Opcode;

namespace {

llvm::APFloat fromBits(Type type, uint64_t bits) {
  return {semanticsOf(type), llvm::APInt(type.bits(), bits & lowBitMask(type.bits()))};
}

/// The sign bit of each element.
uint64_t signBits(Type type) {
  uint64_t bits = 0;
  for (unsigned lane = 1; lane <= type.lanes(); ++lane)
    bits |= uint64_t(1) << (lane * type.elementBits() - 1);
  return bits;
}

/// bf16 is computed in f32, but its denormals follow the mode of the other types.
Instruction withOwnMode(const FloatMode& mode, Instruction instruction, Type source) {
  bool computesBf16 = source.element() == bf16 || (instruction.type.element() == bf16 && source.element() == f64);
  if (computesBf16 && mode.f32 != DenormalMode() && !mode.f16f64.flushes())
    instruction.flags |= flag::KeepsDenormals;
  return instruction;
}

} // namespace

bool isNumber(const Function& function, Value value, double number) {
  if (!function.isConstant(value))
    return false;
  Type type = function.type(value);
  for (unsigned lane = 0; lane < type.lanes(); ++lane)
    if (!fromBits(type.element(), function[value].immediate >> lane * type.elementBits()).isExactlyValue(number))
      return false;
  return true;
}

std::optional<Op> chooseMultiplyAdd(const Function& function, Type type, Operands operands, bool mayFuse) {
  const target::Subtarget& subtarget = function.subtarget;
  auto has = [&](Opcode opcode) { return target::hasOpcode(subtarget, opcode); };
  bool single = type == f32;
  bool hasMad = single ? has(Opcode::v_mad_f32) : type == f16 && has(Opcode::v_mac_f16);
  bool madIsExact = hasMad && function.floatMode.denormals(type).flushes() && !function.floatMode.strict;
  bool fmaIsFast = !single || subtarget.has(Feature::FastFmaF32);
  if (!mayFuse || !fmaIsFast)
    return madIsExact ? std::optional(Op::FMad) : std::nullopt;
  if (!madIsExact)
    return Op::Fma;

  // Both will do, so the one wins that has a short encoding for these operands.
  bool hasConstant = std::ranges::any_of(operands, [&](Value operand) { return function.isConstant(operand); });
  return single && has(hasConstant ? Opcode::v_fmaak_f32 : Opcode::v_fmac_f32) ? Op::Fma : Op::FMad;
}

FloatBuilder::FloatBuilder(Builder& builder, const Instruction& origin, Type source)
    : builder(builder), function(builder.function), origin(withOwnMode(function.floatMode, origin, source)),
      inherited(this->origin.flags & (flag::Strict | flag::KeepsDenormals)) {}

bool FloatBuilder::has(Opcode opcode) const {
  return target::hasOpcode(function.subtarget, opcode);
}

bool FloatBuilder::isNative(Type type) const {
  return type.element() == f16 ? has(Feature::Instructions16Bit) : type.element() != bf16;
}

bool FloatBuilder::mayBeDenormal(Value value) const {
  if (f32Mode().input == Denormals::Flush)
    return false;
  switch (function.op(value)) {
  case Op::FpExt:
    return type(function.operand(value, 0)) != f16;
  case Op::SiToFp:
  case Op::UiToFp:
    return false;
  default:
    return !function[value].is(Intrinsic::frexp_mant) && !function[value].is(Intrinsic::sqrt) &&
           !function[value].is(Intrinsic::exp2) && !function[value].is(Intrinsic::log);
  }
}

Value FloatBuilder::neg(Value value) {
  if (auto bits = function.constantBits(value))
    return function.constant(type(value), *bits ^ signBits(type(value)));
  return function.op(value) == Op::FNeg ? function.operand(value, 0) : builder.unary(Op::FNeg, value);
}

Value FloatBuilder::abs(Value value) {
  if (auto bits = function.constantBits(value))
    return function.constant(type(value), *bits & ~signBits(type(value)));
  return builder.unary(Op::FAbs, value);
}

bool FloatBuilder::canWidenAtOnce(Value value) const {
  auto constant = floatValue(function, value);
  return constant && !constant->isNaN() && !constant->isDenormal();
}

Value FloatBuilder::widen(Type to, Value value) {
  if (canWidenAtOnce(value))
    return builder.floatConstant(to, floatValue(function, value)->convertToDouble());
  return convert(Op::FpExt, to, value);
}

} // namespace swell::lower
