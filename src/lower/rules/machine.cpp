// Forms 24-bit products, bit fields, byte permutations and funnel shifts. It assumes legal IR and known divergence.

#include "lower/rules/rules.h"

#include <array>
#include <bit>

namespace swell::lower {

using namespace ir;

namespace {

/// The vector unit multiplies 24-bit numbers four times as fast as 32-bit ones, and can add to the product.
Value multiply24(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  if (!function[value].divergent || function.type(value) != i32)
    return {};
  KnownBits a = rewriter.known(rewriter.operand(value, 0));
  KnownBits b = rewriter.known(rewriter.operand(value, 1));
  Op op = function.op(value);
  if (a.unsignedWidth() <= 24 && b.unsignedWidth() <= 24)
    return rewriter.builder.emit(op == Op::Mul ? Op::Mul24U : Op::MulHi24U, i32, function.operands(value));
  if (a.signedWidth() <= 24 && b.signedWidth() <= 24 && op != Op::MulHiU)
    return rewriter.builder.emit(op == Op::Mul ? Op::Mul24S : Op::MulHi24S, i32, function.operands(value));
  return {};
}

/// A factor with two bits, or with one run of them, takes at most three fast instructions.
Value multiplyByShifts(Rewriter& rewriter, Value value) {
  Builder& builder = rewriter.builder;
  const uint64_t factor = rewriter.constantOperand(value, Op::Mul).value_or(0);
  if (!rewriter.function[value].divergent || rewriter.function.type(value) != i32 || std::popcount(factor) < 2 ||
      factor >> 31)
    return {};
  const Value x = rewriter.operand(value, 0);
  const unsigned low = std::countr_zero(factor);
  const unsigned width = std::bit_width(factor >> low);
  if (std::popcount(factor) == 2)
    return builder.shl(builder.add(builder.shl(x, width - 1), x), low);
  return std::has_single_bit((factor >> low) + 1) ? builder.shl(builder.sub(builder.shl(x, width), x), low) : Value();
}

Value bitField(Builder& builder, bool isSigned, Value source, uint64_t offset, uint64_t width) {
  return builder.ternary(isSigned ? Op::BitExtractS : Op::BitExtractU, source, builder.int32(offset),
                         builder.int32(width));
}

/// (x >> a) & (2^n - 1) is a bit field.
Value maskedShift(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Value shift = rewriter.operand(value, 0);
  uint64_t mask = rewriter.constantOperand(value, Op::And).value_or(0);
  Op op = function.op(shift);
  if (function.type(value) != i32 || (op != Op::LShr && op != Op::AShr) || !mask || !std::has_single_bit(mask + 1))
    return {};
  unsigned width = std::bit_width(mask);
  Value source = rewriter.operand(shift, 0);
  if (std::optional<uint64_t> offset = rewriter.constantOperand(shift, op))
    return *offset + width <= 32 ? bitField(rewriter.builder, false, source, *offset, width) : Value();
  if (op != Op::LShr || !function[shift].divergent || !rewriter.hasOneUse(shift))
    return {};
  return rewriter.builder.ternary(Op::BitExtractU, source, rewriter.operand(shift, 1), rewriter.builder.int32(width));
}

/// (x << a) >> b and (x & mask) >> b are bit fields.
Value shiftedField(Rewriter& rewriter, Value value) {
  Op op = rewriter.function.op(value);
  Value inner = rewriter.operand(value, 0);
  uint64_t down = rewriter.constantOperand(value, op).value_or(0);
  if (rewriter.function.type(value) != i32 || down == 0 || down >= 32)
    return {};
  if (std::optional<uint64_t> up = rewriter.constantOperand(inner, Op::Shl); up && *up <= down)
    return bitField(rewriter.builder, op == Op::AShr, rewriter.operand(inner, 0), down - *up, 32 - down);
  uint64_t mask = rewriter.constantOperand(inner, Op::And).value_or(0) >> down;
  if (op == Op::LShr && mask && std::has_single_bit(mask + 1))
    return bitField(rewriter.builder, false, rewriter.operand(inner, 0), down, std::bit_width(mask));
  return {};
}

/// The low bits of a field are a narrower field.
Value maskedField(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Value field = rewriter.operand(value, 0);
  uint64_t mask = rewriter.constantOperand(value, Op::And).value_or(0);
  if (function.op(field) != Op::BitExtractU || !mask || !std::has_single_bit(mask + 1))
    return {};
  uint64_t width = function.constantBits(rewriter.operand(field, 2)).value_or(0) & 31;
  if (width < unsigned(std::bit_width(mask)))
    return {};
  return rewriter.builder.ternary(Op::BitExtractU, rewriter.operand(field, 0), rewriter.operand(field, 1),
                                  rewriter.builder.int32(std::bit_width(mask)));
}

/// A field of a shifted value is a field of the value.
Value fieldOfShift(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Value shift = rewriter.operand(value, 0);
  std::optional<uint64_t> down = rewriter.constantOperand(shift, function.op(shift) == Op::AShr ? Op::AShr : Op::LShr);
  std::optional<uint64_t> offset = function.constantBits(rewriter.operand(value, 1));
  std::optional<uint64_t> width = function.constantBits(rewriter.operand(value, 2));
  if (!down || !offset || !width || *width == 0 || *down + *offset + *width > 32)
    return {};
  return bitField(rewriter.builder, function.op(value) == Op::BitExtractS, rewriter.operand(shift, 0), *down + *offset,
                  *width);
}

/// The value and the number of the bit that `condition` compares with zero, or none.
std::pair<Value, Value> testedBit(Rewriter& rewriter, Value condition) {
  Function& function = rewriter.function;
  if (function.op(condition) != Op::ICmp || !isEquality(function[condition].predicate()))
    return {};
  Value masked = rewriter.operand(condition, 0);
  if (function.op(masked) != Op::And || function.type(masked) != i32 ||
      !function.isConstant(rewriter.operand(condition, 1), 0))
    return {};
  for (unsigned side : {1, 0}) {
    Value bit = rewriter.operand(masked, side);
    if (uint64_t mask = function.constantBits(bit).value_or(0); std::has_single_bit(mask))
      return {rewriter.operand(masked, 1 - side), rewriter.builder.int32(std::countr_zero(mask))};
    if (function.op(bit) == Op::Shl && function.isConstant(rewriter.operand(bit, 0), 1))
      return {rewriter.operand(masked, 1 - side), rewriter.operand(bit, 1)};
  }
  return {};
}

/// c ? x : 0  ->  x & mask, where the mask is a bit field or spares each of several scalars a copy.
Value selectByMask(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Builder& builder = rewriter.builder;
  Value condition = rewriter.operand(value, 0);
  bool keepsIfTrue = function.isConstant(rewriter.operand(value, 2), 0);
  Value kept = rewriter.operand(value, keepsIfTrue ? 1 : 2);
  if (function.type(value) != i32 || !function[condition].divergent || !function[kept].block ||
      !(keepsIfTrue || function.isConstant(rewriter.operand(value, 1), 0)))
    return {};
  auto [tested, bit] = testedBit(rewriter, condition);
  if (tested && keepsIfTrue == (function[condition].predicate() == Predicate::Ne))
    return builder.bitAnd(kept, builder.ternary(Op::BitExtractS, tested, bit, builder.int32(1)));
  if (function[kept].divergent || rewriter.hasOneUse(condition) || function.subtarget.has(target::Feature::Vop3Literal))
    return {};
  return builder.bitAnd(
      kept, builder.select(condition, builder.int32(keepsIfTrue ? -1 : 0), builder.int32(keepsIfTrue ? 0 : -1)));
}

/// sext (x & 1 << n != 0) is a signed field of one bit.
Value spreadBit(Rewriter& rewriter, Value value) {
  Value condition = rewriter.operand(value, 0);
  if (rewriter.function.type(value) != i32 || !rewriter.hasOneUse(condition))
    return {};
  auto [tested, bit] = testedBit(rewriter, condition);
  if (!tested || rewriter.function[condition].predicate() != Predicate::Ne)
    return {};
  return rewriter.builder.ternary(Op::BitExtractS, tested, bit, rewriter.builder.int32(1));
}

/// x < c ? a : b  ->  x > c - 1 ? b : a, so that a test and its opposite are one compare.
Value selectByGreater(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  Value condition = rewriter.operand(value, 0);
  uint64_t bound = rewriter.constantOperand(condition, Op::ICmp).value_or(0);
  if (bound == 0 || function[condition].predicate() != Predicate::Ult || !rewriter.hasOneUse(condition))
    return {};
  Value opposite = rewriter.builder.icmp(Predicate::Ugt, rewriter.operand(condition, 0), bound - 1);
  return rewriter.builder.select(opposite, rewriter.operand(value, 2), rewriter.operand(value, 1));
}

/// Traces each byte of a value to the dword that it was copied from.
class ByteTracer {
public:
  static constexpr uint8_t zeroSelector = 0x0c;

  /// Zero, if there is no source.
  struct Byte {
    Value source;
    uint8_t index = 0;
  };
  using Bytes = std::array<Byte, 4>;

  explicit ByteTracer(Rewriter& rewriter) : rewriter(rewriter), function(rewriter.function) {}

  /// How many instructions would go, if the root were made straight from the sources.
  unsigned saved = 0;

  std::optional<Bytes> through(Value value, unsigned depth, bool dies) {
    unsigned savedBefore = saved;
    std::optional<Bytes> bytes = depth < maxDepth ? apply(value, depth + 1, dies) : std::nullopt;
    saved = bytes ? saved + dies : savedBefore;
    return bytes;
  }

private:
  /// Bounds the recursion, which may branch at each level.
  static constexpr unsigned maxDepth = 5;

  Bytes of(Value value, unsigned depth, bool userDies) {
    if (std::optional<Bytes> bytes = through(value, depth, userDies && rewriter.hasOneUse(value)))
      return *bytes;
    Bytes bytes;
    uint64_t maybeOnes = rewriter.known(value).maybeOnes();
    for (uint8_t index = 0; index < 4; ++index)
      if (maybeOnes >> 8 * index & 0xff)
        bytes[index] = {value, index};
    return bytes;
  }

  /// `selectors` numbers the bytes of `low` from 0, and those of `high` from 4.
  static std::optional<Bytes> permute(const Bytes& high, const Bytes& low, uint64_t selectors) {
    Bytes bytes;
    for (unsigned index = 0; index < 4; ++index) {
      unsigned selector = selectors >> 8 * index & 0xff;
      if (selector >= 8 && selector != zeroSelector)
        return std::nullopt;
      if (selector < 8)
        bytes[index] = (selector < 4 ? low : high)[selector % 4];
    }
    return bytes;
  }

  static std::optional<Bytes> window(const Bytes& high, const Bytes& low, uint64_t bits) {
    return permute(high, low, 0x03020100 + 0x01010101 * (bits / 8));
  }

  static std::optional<Bytes> masked(std::optional<Bytes> bytes, uint64_t mask) {
    for (unsigned index = 0; bytes && index < 4; ++index) {
      unsigned part = mask >> 8 * index & 0xff;
      if (part == 0)
        (*bytes)[index] = {};
      else if (part != 0xff)
        return std::nullopt;
    }
    return bytes;
  }

  std::optional<Bytes> apply(Value value, unsigned depth, bool dies) {
    auto source = [&](unsigned index) { return of(rewriter.operand(value, index), depth, dies); };
    auto constant = [&](unsigned index) { return function.constantBits(rewriter.operand(value, index)); };
    auto isWholeBytes = [&](unsigned index) { return constant(index) && !(*constant(index) & ~uint64_t(24)); };
    switch (Op op = function.op(value)) {
    case Op::Or: {
      Bytes bytes = source(0);
      Bytes other = source(1);
      for (unsigned index = 0; index < 4; ++index) {
        if (bytes[index].source && other[index].source)
          return std::nullopt;
        if (other[index].source)
          bytes[index] = other[index];
      }
      return bytes;
    }
    case Op::And:
      return constant(1) && masked(Bytes(), *constant(1)) ? masked(source(0), *constant(1)) : std::nullopt;
    case Op::Shl:
      return isWholeBytes(1) ? window(source(0), {}, 32 - *constant(1)) : std::nullopt;
    case Op::LShr:
      return isWholeBytes(1) ? window({}, source(0), *constant(1)) : std::nullopt;
    case Op::BitExtractU:
      if (!isWholeBytes(1) || !isWholeBytes(2))
        return std::nullopt;
      return masked(window({}, source(0), *constant(1)), lowBitMask(unsigned(*constant(2))));
    case Op::FunnelShr:
    case Op::BytePermute: {
      if (op == Op::FunnelShr ? !isWholeBytes(2) : !constant(2))
        return std::nullopt;
      Bytes high = source(0);
      return op == Op::FunnelShr ? window(high, source(1), *constant(2)) : permute(high, source(1), *constant(2));
    }
    default:
      return std::nullopt;
    }
  }

  Rewriter& rewriter;
  Function& function;
};

/// A dword made of the bytes of at most two others is one permutation.
Value permuteBytes(Rewriter& rewriter, Value value) {
  Function& function = rewriter.function;
  if (function.type(value) != i32)
    return {};
  ByteTracer tracer(rewriter);
  std::optional<ByteTracer::Bytes> bytes = tracer.through(value, 0, true);
  if (!bytes)
    return {};
  Value sources[2];
  uint32_t selectors = 0;
  for (unsigned index = 0; index < 4; ++index) {
    auto [source, position] = (*bytes)[index];
    unsigned side = sources[0] && sources[0] != source;
    if (source && sources[side] && sources[side] != source)
      return {};
    if (source)
      sources[side] = source;
    selectors |= uint32_t(source ? 4 * side + position : ByteTracer::zeroSelector) << 8 * index;
  }
  if (selectors == 0x03020100)
    return sources[0];
  // Selection joins an Or with one shift or mask by itself.
  unsigned worthwhile = function.op(value) == Op::Or ? 3 : 2;
  if (!sources[0] || tracer.saved < worthwhile || !function[value].divergent ||
      function.subtarget.generation < target::Generation::Gfx8)
    return {};
  return rewriter.builder.ternary(Op::BytePermute, sources[1] ? sources[1] : sources[0], sources[0],
                                  rewriter.builder.int32(selectors));
}

/// (x << a) | (y >> (32 - a)) is a funnel shift.
Value funnelShift(Rewriter& rewriter, Value value) {
  if (rewriter.function.type(value) != i32 || !rewriter.function[value].divergent)
    return {};
  for (unsigned side : {0, 1}) {
    Value high = rewriter.operand(value, side);
    Value low = rewriter.operand(value, 1 - side);
    std::optional<uint64_t> up = rewriter.constantOperand(high, Op::Shl);
    std::optional<uint64_t> down = rewriter.constantOperand(low, Op::LShr);
    if (up && down && *up + *down == 32)
      return rewriter.builder.ternary(Op::FunnelShr, rewriter.operand(high, 0), rewriter.operand(low, 0),
                                      rewriter.operand(low, 1));
  }
  return {};
}

// clang-format off
constexpr Rule rules[] = {
    {Op::Mul, multiply24},   {Op::MulHiU, multiply24}, {Op::MulHiS, multiply24},
    {Op::Mul, multiplyByShifts}, {Op::And, maskedField}, {Op::Select, selectByGreater},
    {Op::And, maskedShift},  {Op::LShr, shiftedField}, {Op::AShr, shiftedField},
    {Op::Or, permuteBytes},  {Op::Or, funnelShift},    {Op::BytePermute, permuteBytes},
    {Op::Select, selectByMask}, {Op::BitExtractU, fieldOfShift}, {Op::BitExtractS, fieldOfShift},
    {Op::SExt, spreadBit},
};
// clang-format on

} // namespace

std::span<const Rule> machineRules() {
  return rules;
}

} // namespace swell::lower
