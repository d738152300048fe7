// Widens operations on narrow and odd integers, and expands those that have no instruction.

#include "lower/legalize/legality.h"
#include "lower/legalize/legalizer.h"
#include "support/error.h"

namespace swell::lower {

using namespace ir;

namespace {

/// The flag of a Trunc that promises that `extension` would restore its operand.
Flags restoringFlag(Op extension) {
  return extension == Op::ZExt ? flag::NoUnsignedWrap : extension == Op::SExt ? flag::NoSignedWrap : 0;
}

/// Extends the low `bits` bits of `value` over the rest of it.
Value extendInPlace(Builder& b, Op extension, Value value, unsigned bits) {
  Type type = b.type(value);
  unsigned spare = type.bits() - bits;
  if (extension == Op::AnyExt)
    return value;
  if (type == i32 && extension == Op::SExt)
    return b.ternary(Op::BitExtractS, value, b.int32(0), b.int32(bits));
  if (type == i32)
    return b.bitAnd(value, lowBitMask(bits));
  Values dwords;
  for (unsigned i = 0; i < bits / 32; ++i)
    dwords.push_back(readField(b, value, i * 32, 32));
  if (spare % 32 != 0)
    dwords.push_back(extendInPlace(b, extension, readField(b, value, bits / 32 * 32, 32), bits % 32));
  dwords.resize(type.dwords(), extension == Op::SExt ? b.ashr(dwords.back(), 31) : b.int32(0));
  return b.bitcast(type, b.buildVector(dwords));
}

/// Rewrites an operation on one integer type, given its operands.
class IntegerRules {
public:
  IntegerRules(Builder& builder, KnownBitsAnalysis& known, const Instruction& instruction, Operands operands)
      : b(builder), function(builder.function), known(known), instruction(instruction), operands(operands),
        op(instruction.op), x(operands[0]), y(operands.size() > 1 ? operands[1] : Value()),
        type(op == Op::ICmp ? builder.type(x) : instruction.type), bits(type.elementBits()) {}

  Value run() {
    if (type == i1)
      if (Value logic = onBits())
        return logic;
    if (type == i1 || type == i16 || isOddInteger(type))
      return widen();
    if (isMultiword(type))
      if (Value split = splitMultiword(b, instruction, operands))
        return split;
    return expand();
  }

private:
  Value onBits() {
    switch (op) {
    case Op::Add:
    case Op::Sub:
      return b.bitXor(x, y);
    case Op::Mul:
      return b.bitAnd(x, y);
    case Op::ICmp:
      if (!isEquality(instruction.predicate()))
        return {};
      return instruction.predicate() == Predicate::Ne ? b.bitXor(x, y) : b.bitXor(x, b.bitNot(y));
    default:
      return {};
    }
  }

  /// Computes in the widened type, with the operands extended only as far as the operation looks.
  Value widen() {
    Type wide = widenedType(bits);
    unsigned spare = wide.bits() - bits;
    auto any = [&](Value value) { return b.cast(Op::AnyExt, wide, value); };
    auto zero = [&](Value value) { return b.zext(wide, value); };
    auto sign = [&](Value value) { return b.sext(wide, value); };
    auto narrow = [&](Value value, Flags flags = 0) { return b.cast(Op::Trunc, type, value, flags); };
    auto fromZero = [&](Value value) { return narrow(value, flag::NoUnsignedWrap); };
    auto fromSign = [&](Value value) { return narrow(value, flag::NoSignedWrap); };
    auto largest = [&](unsigned width) { return b.lshr(b.constant(wide, ~uint64_t(0)), wide.bits() - width); };

    switch (op) {
    case Op::Select:
      return narrow(b.select(x, any(operands[1]), any(operands[2])));
    case Op::Add:
    case Op::PtrAdd:
    case Op::Sub:
    case Op::And:
    case Op::Or:
    case Op::Xor:
      return narrow(b.binary(op, any(x), any(y)));
    case Op::Mul:
      return narrow(b.binary(bits <= 24 ? Op::Mul24U : op, any(x), any(y)));
    case Op::Shl:
      return narrow(b.shl(any(x), zero(y)));
    case Op::AShr:
      return fromSign(b.ashr(sign(x), zero(y)));
    case Op::LShr:
    case Op::UDiv:
    case Op::URem:
    case Op::UMin:
    case Op::UMax:
      return fromZero(b.binary(op, zero(x), zero(y), instruction.flags & flag::Exact));
    case Op::SDiv:
    case Op::SRem:
    case Op::SMin:
    case Op::SMax:
      return fromSign(b.binary(op, sign(x), sign(y), instruction.flags & flag::Exact));
    case Op::ICmp:
      if (Predicate predicate = instruction.predicate(); isSigned(predicate))
        return b.icmp(predicate, sign(x), sign(y));
      return b.icmp(instruction.predicate(), zero(x), zero(y));
    case Op::Abs:
      return fromZero(b.unary(op, sign(x)));
    case Op::UAddSat:
      return fromZero(b.binary(Op::UMin, b.add(zero(x), zero(y)), largest(bits)));
    case Op::USubSat:
      return fromZero(b.binary(op, zero(x), zero(y)));
    case Op::SAddSat:
    case Op::SSubSat: {
      Value most = b.lshr(largest(bits), 1);
      Value exact = b.binary(op == Op::SAddSat ? Op::Add : Op::Sub, sign(x), sign(y));
      return fromSign(b.binary(Op::SMin, b.binary(Op::SMax, exact, b.bitNot(most)), most));
    }
    case Op::PopCount:
      return fromZero(b.unary(op, zero(x)));
    case Op::LeadingZeros:
      if (instruction.has(flag::ZeroIsPoison))
        return narrow(b.unary(op, b.shl(any(x), spare), flag::ZeroIsPoison));
      return fromZero(b.sub(b.unary(op, zero(x)), spare));
    case Op::TrailingZeros:
      if (instruction.has(flag::ZeroIsPoison))
        return narrow(b.unary(op, any(x), flag::ZeroIsPoison));
      return fromZero(b.unary(op, b.bitOr(any(x), b.shl(b.constant(wide, 1), bits)), flag::ZeroIsPoison));
    case Op::ByteSwap:
      if (type == i16 && isLegal(Op::BytePermute, i32))
        return fromZero(b.ternary(Op::BytePermute, b.int32(0), any(x), b.int32(0x0c0c0001)));
      [[fallthrough]];
    case Op::BitReverse:
      return fromZero(b.lshr(b.unary(op, any(x)), spare));
    default:
      return expand();
    }
  }

  bool isLegal(Op operation, Type on) const { return isLegalIntegerOperation(function.subtarget, operation, on); }

  Value expand() {
    switch (op) {
    case Op::PtrAdd:
      return b.add(x, y);
    case Op::Mul:
      return multiply64();
    case Op::MulHiU:
    case Op::MulHiS:
      return multiplyHigh();
    case Op::UDiv:
    case Op::SDiv:
    case Op::URem:
    case Op::SRem:
      return expandDivision(b, known, instruction, x, y);
    case Op::SMin:
      return b.select(b.icmp(Predicate::Slt, x, y), x, y);
    case Op::SMax:
      return b.select(b.icmp(Predicate::Sgt, x, y), x, y);
    case Op::UMin:
      return b.select(b.icmp(Predicate::Ult, x, y), x, y);
    case Op::UMax:
      return b.select(b.icmp(Predicate::Ugt, x, y), x, y);
    case Op::Abs:
      return absolute();
    case Op::UAddSat:
      return b.add(b.binary(Op::UMin, x, b.bitNot(y)), y);
    case Op::USubSat:
      return b.sub(b.binary(Op::UMax, x, y), y);
    case Op::SAddSat:
    case Op::SSubSat:
      return saturateSigned();
    case Op::FunnelShl:
    case Op::FunnelShr:
      return funnelShift();
    case Op::PopCount:
      return countOnes();
    case Op::LeadingZeros:
    case Op::TrailingZeros:
      return countZeros();
    case Op::BitReverse:
    case Op::ByteSwap:
      return type == i32 ? swapBytes() : reverseDwords();
    case Op::BytePermute:
      fail("llvm.amdgcn.perm needs gfx8 or later, not ", function.subtarget.processor->name);
    default:
      internalError("cannot legalise ", name(op), " of ", type);
    }
  }

  Value dword(Value value, unsigned index) { return readField(b, value, index * 32, 32); }

  Value multiply64() {
    if (auto factor = function.constantBits(y); factor && std::has_single_bit(*factor))
      return b.shl(x, std::countr_zero(*factor), instruction.flags & flag::NoUnsignedWrap);
    KnownBits left = known(x);
    KnownBits right = known(y);
    bool leftIsDword = left.unsignedWidth() <= 32;
    bool rightIsDword = right.unsignedWidth() <= 32;
    Value xLow = dword(x, 0);
    Value yLow = dword(y, 0);
    if (!(leftIsDword && rightIsDword) && left.signedWidth() <= 32 && right.signedWidth() <= 32)
      return b.emit(Op::MulWideS, i64, {xLow, yLow});
    Value product = b.emit(Op::MulWideU, i64, {xLow, yLow});
    if (leftIsDword && rightIsDword)
      return product;
    Value cross = b.add(leftIsDword ? b.int32(0) : b.mul(dword(x, 1), yLow),
                        rightIsDword ? b.int32(0) : b.mul(xLow, dword(y, 1)));
    return b.pair(b.low(product), b.add(b.high(product), cross));
  }

  Value multiplyHigh() {
    bool isSigned = op == Op::MulHiS;
    if (type != i64) {
      Type twice = Type::integer(bits * 2);
      Op extension = isSigned ? Op::SExt : Op::ZExt;
      return b.trunc(type, b.lshr(b.mul(b.cast(extension, twice, x), b.cast(extension, twice, y)), bits));
    }
    if (isSigned) {
      Value excess = b.add(b.bitAnd(b.ashr(x, 63), y), b.bitAnd(b.ashr(y, 63), x));
      return b.sub(b.binary(Op::MulHiU, x, y), excess);
    }
    // No sum overflows: a product of two dwords leaves room for two more.
    auto product = [&](unsigned i, unsigned j) { return b.emit(Op::MulWideU, i64, {dword(x, i), dword(y, j)}); };
    Value first = b.add(product(0, 1), b.zext(i64, b.binary(Op::MulHiU, dword(x, 0), dword(y, 0))));
    Value second = b.add(product(1, 0), b.zext(i64, b.low(first)));
    return b.add(b.add(product(1, 1), b.zext(i64, b.high(first))), b.zext(i64, b.high(second)));
  }

  Value absolute() {
    if (isLegal(Op::SMax, type))
      return b.binary(Op::SMax, x, b.negate(x));
    Value sign = b.ashr(x, bits - 1);
    return b.sub(b.bitXor(x, sign), sign);
  }

  Value saturateSigned() {
    bool adds = op == Op::SAddSat;
    Value wrapped = b.binary(adds ? Op::Add : Op::Sub, x, y);
    if (bits > 32 && bits % 32 == 0)
      return saturateBySigns(adds, wrapped);
    Value overflows =
        b.bitXor(b.icmp(adds ? Predicate::Slt : Predicate::Sgt, y, 0), b.icmp(Predicate::Slt, wrapped, x));
    Value limit = b.bitXor(b.ashr(wrapped, bits - 1), b.shl(b.constant(type, 1), bits - 1));
    return b.select(overflows, limit, wrapped);
  }

  /// Only the top dwords tell whether a wide sum overflows: it has lost a sign that both its terms have.
  Value saturateBySigns(bool adds, Value wrapped) {
    auto top = [&](Value value) { return dword(value, type.dwords() - 1); };
    Value termsDiffer = b.bitXor(top(x), top(y));
    Value lostSign = b.bitAnd(b.bitXor(top(x), top(wrapped)), adds ? b.bitNot(termsDiffer) : termsDiffer);
    Values limit(type.dwords(), b.ashr(top(wrapped), 31));
    limit.back() = b.bitXor(limit.back(), uint32_t(1) << 31);
    return b.select(b.icmp(Predicate::Slt, lostSign, 0), b.bitcast(type, b.buildVector(limit)), wrapped);
  }

  Value funnelShift() {
    bool isLeft = op == Op::FunnelShl;
    Value amount = bits > 64 ? moduloWidth(operands[2]) : operands[2];
    if (auto count = function.constantBits(amount)) {
      unsigned remainder = unsigned(*count % bits);
      if (remainder == 0)
        return isLeft ? x : y;
      return funnelShiftRight(isLeft ? bits - remainder : remainder);
    }
    if (bits == 1)
      return isLeft ? x : y;
    if (type == i32 && x == y)
      return b.ternary(Op::FunnelShr, x, x, b.negate(amount));
    if (type == i32)
      return b.ternary(Op::FunnelShr, b.lshr(x, 1), b.ternary(Op::FunnelShr, x, y, b.int32(1)), b.bitNot(amount));
    // The other side moves in two steps, so that neither is by the whole width.
    Value count = bits > 64                   ? b.zext(type, amount)
                  : std::has_single_bit(bits) ? b.bitAnd(amount, bits - 1)
                                              : b.binary(Op::URem, amount, bits);
    Value rest = b.sub(b.constant(type, bits - 1), count);
    return isLeft ? b.bitOr(b.shl(x, count), b.lshr(b.lshr(y, 1), rest), flag::Disjoint)
                  : b.bitOr(b.shl(b.shl(x, 1), rest), b.lshr(y, count), flag::Disjoint);
  }

  /// An i32, found a dword at a time, since it is too late for a loop that divides.
  Value moduloWidth(Value amount) {
    if (std::has_single_bit(bits))
      return b.bitAnd(dword(amount, 0), bits - 1);
    Value remainder = b.int32(0);
    for (unsigned i = type.dwords(); i-- > 0;) {
      Value digit = b.bitAnd(dword(amount, i), lowBitMask(bits - i * 32));
      remainder = b.low(b.binary(Op::URem, b.pair(digit, remainder), bits));
    }
    return remainder;
  }

  Value funnelShiftRight(unsigned count) {
    if (bits % 32 != 0)
      return b.bitOr(b.shl(x, bits - count), b.lshr(y, count), flag::Disjoint);
    unsigned size = type.dwords();
    auto source = [&](unsigned index) { return index < size ? dword(y, index) : dword(x, index - size); };
    Values dwords;
    for (unsigned i = count / 32; dwords.size() < size; ++i)
      dwords.push_back(count % 32 ? b.ternary(Op::FunnelShr, source(i + 1), source(i), b.int32(count % 32))
                                  : source(i));
    return readBits(b, type, b.buildVector(dwords));
  }

  Value countOnes() {
    Value count = b.int32(0);
    for (unsigned i = 0; i < type.dwords(); ++i)
      count = b.add(b.unary(Op::PopCount, dword(x, i)), count, flag::NoUnsignedWrap);
    return b.zext(type, count);
  }

  /// A dword of zeros gives all ones, which survives the `or` and loses the minimum.
  Value countZeros() {
    bool leading = op == Op::LeadingZeros;
    unsigned size = type.dwords();
    Value count;
    for (unsigned i = 0; i < size; ++i) {
      Value position = b.unary(leading ? Op::FirstBitHigh : Op::FirstBitLow, dword(x, leading ? size - 1 - i : i));
      position = b.bitOr(position, i * 32);
      count = count ? b.binary(Op::UMin, count, position) : position;
    }
    return b.zext(type, instruction.has(flag::ZeroIsPoison) ? count : b.binary(Op::UMin, count, bits));
  }

  Value swapBytes() {
    if (isLegal(Op::BytePermute, i32))
      return b.ternary(Op::BytePermute, b.int32(0), x, b.int32(0x00010203));
    auto rotated = [&](unsigned count) { return b.ternary(Op::FunnelShr, x, x, b.int32(count)); };
    return b.bitOr(b.bitAnd(rotated(24), 0x00ff00ff), b.bitAnd(rotated(8), 0xff00ff00), flag::Disjoint);
  }

  Value reverseDwords() {
    Values dwords;
    for (unsigned i = type.dwords(); i-- > 0;)
      dwords.push_back(b.unary(op, dword(x, i)));
    return b.bitcast(type, b.buildVector(dwords));
  }

  Builder& b;
  Function& function;
  KnownBitsAnalysis& known;
  const Instruction& instruction;
  Operands operands;
  Op op;
  Value x;
  Value y;
  Type type; ///< of the operands
  unsigned bits;
};

/// A 64-bit shift takes an i32 amount, and by 32 or more it moves only one dword.
Value legalizeShift64(Builder& b, const Instruction& shift, Value value, Value amount) {
  uint64_t count = b.function.constantBits(amount).value_or(0);
  if (count < 32 || count >= 64)
    return b.type(amount) == i32 ? Value() : b.emit(shift, {value, readField(b, amount, 0, 32)});
  if (shift.op == Op::Shl)
    return b.pair(b.int32(0), b.shl(readField(b, value, 0, 32), count - 32));
  Value moved = b.binary(shift.op, readField(b, value, 32, 32), count - 32);
  return b.cast(shift.op == Op::AShr ? Op::SExt : Op::ZExt, i64, moved);
}

} // namespace

Value legalizeInteger(Builder& builder, KnownBitsAnalysis& known, const Instruction& instruction, Operands operands) {
  Type type = builder.type(operands[0]);
  if (type == i64 && isShift(instruction.op))
    return legalizeShift64(builder, instruction, operands[0], operands[1]);
  if (isLegalIntegerOperation(builder.function.subtarget, instruction.op, type))
    return {};
  return IntegerRules(builder, known, instruction, operands).run();
}

Value legalizeTruncation(Builder& builder, const Instruction& instruction, Value source) {
  const Function& function = builder.function;
  Type from = builder.type(source);
  Type to = instruction.type;
  if (!function[source].block)
    return builder.trunc(to, source);
  if (isOddInteger(from))
    return builder.trunc(to, function.operand(source, 0));
  if (to == i1) {
    Value bit = readField(builder, source, 0, 1);
    bool isClean = instruction.has(flag::NoUnsignedWrap) && from.bits() >= 32;
    return builder.icmp(Predicate::Ne, isClean ? bit : builder.bitAnd(bit, 1), 0);
  }
  if (isOddInteger(to)) {
    Type wide = widenedType(to.bits());
    if (from == wide)
      return {};
    return builder.cast(Op::Trunc, to, builder.resize(wide, source, Op::AnyExt), from == i16 ? 0 : instruction.flags);
  }
  return isMultiword(from) ? readBits(builder, to, source) : Value();
}

Value legalizeExtension(Builder& builder, const Instruction& instruction, Value source) {
  const Function& function = builder.function;
  Op op = instruction.op;
  Type from = builder.type(source);
  Type to = instruction.type;
  if (function.op(source) == Op::Undef)
    return op == Op::AnyExt ? builder.undef(to) : builder.constant(to, 0);
  if (auto bits = function.constantBits(source)) {
    uint64_t word = *bits;
    return op == Op::SExt ? builder.constant(to, *function.signedConstant(source))
                          : builder.constantFromWords(to, {&word, 1});
  }
  if (isOddInteger(to) || to == i16)
    return builder.cast(Op::Trunc, to, builder.cast(op, widenedType(to.bits()), source), restoringFlag(op));

  if (function.op(source) == Op::Trunc && builder.type(function.operand(source, 0)) == widenedType(from.bits())) {
    Value wide = function.operand(source, 0);
    if (function[source].has(restoringFlag(op)))
      return builder.cast(op, to, wide);
    if (isOddInteger(from))
      return builder.cast(op, to, extendInPlace(builder, op, wide, from.bits()));
  }
  if (op == Op::AnyExt && from != i16)
    return builder.zext(to, source);
  if (to != i32 && from.bits() < 32)
    return builder.cast(op, to, builder.cast(op, i32, source));
  if (!isMultiword(to))
    return {};
  Values words;
  for (unsigned offset = 0; offset < from.bits(); offset += 64)
    words.push_back(from == i32 ? builder.cast(op, i64, source) : readBits(builder, i64, source, offset));
  words.resize(to.bits() / 64, op == Op::SExt ? builder.ashr(words.back(), 63) : builder.int64(0));
  return builder.bitcast(to, builder.buildVector(words));
}

} // namespace swell::lower
