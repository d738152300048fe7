// The algebra of source modifiers. It works from the outside in, so an absolute value hides every sign beneath it.

#include "select/float/modifiers.h"

#include "select/integer/integers.h"

namespace swell::select {
namespace {

using ir::Op;

/// Keeps the time linear on absurdly long stacks.
constexpr unsigned maxDepth = 16;

/// Takes one operation off `current`, if it only changes the sign of each element of `width` bits.
bool stripSign(const ir::Function& function, SignedValue& current, unsigned width) {
  const ir::Value value = current.value;
  const Op op = function.op(value);
  if (function.type(value).elementBits() != width)
    return false;
  const uint64_t sign = uint64_t(1) << (width - 1);
  const auto masksWith = [&](Op logic, uint64_t mask) {
    return op == logic && !function.type(value).isVector() && function.isConstant(function.operand(value, 1), mask);
  };
  const bool setsSign = masksWith(Op::Or, sign);
  const bool negates = op == Op::FNeg || masksWith(Op::Xor, sign) || setsSign;
  const bool clearsSign = op == Op::FAbs || masksWith(Op::And, ~sign) || setsSign;
  const bool renames = op == Op::Bitcast && function.type(function.operand(value, 0)).elementBits() == width;
  if (!negates && !clearsSign && !renames)
    return false;
  current = {function.operand(value, 0), current.neg != (negates && !current.abs), current.abs || clearsSign};
  return true;
}

SignedValue stripSigns(const ir::Function& function, SignedValue current) {
  const unsigned width = function.type(current.value).elementBits();
  for (unsigned depth = 0; depth < maxDepth && stripSign(function, current, width);)
    ++depth;
  return current;
}

Source withSigns(Source source, const SignedValue& signs) {
  source.neg = signs.neg;
  source.abs = signs.abs;
  return source;
}

/// A scalar whose own signs have been stripped. If it is a lane of a pair, those of the pair go too.
Source laneSource(const Context& context, SignedValue scalar) {
  const ir::Function& function = context.function;
  if (function.type(scalar.value).bits() != 16)
    return withSigns(context.source(scalar.value), scalar);
  if (function.op(scalar.value) != Op::Extract || function.type(function.operand(scalar.value, 0)).lanes() != 2)
    return withSigns(halfSource(context, scalar.value), scalar);
  const SignedValue pair = stripSigns(function, {function.operand(scalar.value, 0), scalar.neg, scalar.abs});
  Source source = withSigns(context.source(pair.value), pair);
  source.high = function[scalar.value].immediate == 1;
  return source;
}

/// The aligned pair of registers that holds `lane`, one dword, with `high` telling which of the two it is.
std::optional<Source> enclosingPair(const Context& context, Source lane) {
  const mir::Operand operand = lane.operand;
  if (!operand.isValue() || (operand.offset | 1) >= context.machine.values[operand.value()].dwords)
    return std::nullopt;
  lane.operand = mir::Operand::of(operand.value(), 2, operand.offset & ~1u);
  lane.high = operand.offset & 1;
  return lane;
}

/// A pair that is built of two lanes, as one packed source.
std::optional<Source> packLanes(Context& context, ir::Value pair) {
  const ir::Function& function = context.function;
  Source low = laneSource(context, stripSigns(function, SignedValue{function.operand(pair, 0)}));
  Source high = laneSource(context, stripSigns(function, SignedValue{function.operand(pair, 1)}));
  if (high.isUndefined())
    high = low;
  if (low.abs || high.abs || !low.operand.isValue() || !high.operand.isValue())
    return std::nullopt;
  if (function.type(pair).elementBits() == 32) {
    const auto lowPair = enclosingPair(context, low);
    const auto highPair = enclosingPair(context, high);
    if (lowPair && highPair && lowPair->sameBitsAs(*highPair)) {
      low = *lowPair;
      high = *highPair;
    } else if (low.sameBitsAs(high)) {
      low.operand = high.operand = context.join({low.operand, mir::Operand::undefined()}).operand;
    } else if (low.neg || high.neg) {
      low.operand = high.operand = context.join({low.operand, high.operand}).operand;
      high.high = true;
    }
  }
  if (!low.sameBitsAs(high))
    return std::nullopt;
  low.negHigh = high.neg;
  low.lowForHigh = !high.high;
  return low;
}

Source pairSource(Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  SignedValue pair = stripSigns(function, SignedValue{value});
  // A packed instruction has no `abs`.
  if (pair.abs)
    pair = function.op(value) == Op::FNeg ? SignedValue{function.operand(value, 0), true} : SignedValue{value};
  const auto lanes = function.op(pair.value) == Op::BuildVector ? packLanes(context, pair.value) : std::nullopt;
  const Source source = lanes.value_or(context.source(pair.value));
  return pair.neg ? negated(source, true) : source;
}

} // namespace

SignedValue stripSigns(const ir::Function& function, ir::Value value) {
  return stripSigns(function, SignedValue{value});
}

Source floatSource(Context& context, ir::Value value) {
  if (context.function.type(value).isVector())
    return pairSource(context, value);
  return laneSource(context, stripSigns(context.function, value));
}

Source mixedSource(const Context& context, ir::Value value) {
  const ir::Function& function = context.function;
  const SignedValue wide = stripSigns(function, value);
  if (function.op(wide.value) != Op::FpExt || function.floatMode.strict)
    return laneSource(context, wide);
  Source source = laneSource(context, stripSigns(function, {function.operand(wide.value, 0), wide.neg, wide.abs}));
  source.widened = true;
  return source;
}

Source negated(Source source, bool packed) {
  source.neg = !source.neg;
  source.negHigh ^= packed;
  return source;
}

} // namespace swell::select
