// Computes with integers of more than 64 bits, a word at a time.

#include "lower/legalize/legalizer.h"

namespace swell::lower {

using namespace ir;

namespace {

Values wordsOf(Builder& b, Value value) {
  Values words;
  for (unsigned offset = 0; offset < b.type(value).bits(); offset += 64)
    words.push_back(readBits(b, i64, value, offset));
  return words;
}

Values addWords(Builder& b, Op op, const Values& x, const Values& y) {
  Values sum;
  Value carry = b.boolean(false);
  for (size_t i = 0; i < x.size(); ++i) {
    Value incoming = b.zext(i64, carry);
    Value partial = b.binary(op, x[i], y[i]);
    sum.push_back(b.binary(op, partial, incoming));
    carry = op == Op::Add ? b.bitOr(b.icmp(Predicate::Ult, partial, x[i]), b.icmp(Predicate::Ult, sum[i], partial))
                          : b.bitOr(b.icmp(Predicate::Ult, x[i], y[i]), b.icmp(Predicate::Ult, partial, incoming));
  }
  return sum;
}

/// Long multiplication on dwords. A product of two leaves room in 64 bits for the digit and the carry.
Value multiply(Builder& b, Value x, Value y) {
  Type type = b.type(x);
  unsigned size = type.dwords();
  Values digits(size, b.int32(0));
  for (unsigned i = 0; i < size; ++i) {
    Value factor = readField(b, x, i * 32, 32);
    Value carry = b.int32(0);
    for (unsigned j = 0; i + j < size && !b.function.isConstant(factor, 0); ++j) {
      Value other = readField(b, y, j * 32, 32);
      Value& digit = digits[i + j];
      if (i + j + 1 == size) {
        digit = b.add(b.add(b.mul(factor, other), digit), carry);
        break;
      }
      Value sum = b.add(b.add(b.emit(Op::MulWideU, i64, {factor, other}), b.zext(i64, digit)), b.zext(i64, carry));
      digit = b.low(sum);
      carry = b.high(sum);
    }
  }
  return b.bitcast(type, b.buildVector(digits));
}

/// Moves whole words first, by one stage for each bit of the amount, and then bits across their borders.
Values shiftWords(Builder& b, Op op, Values words, Value amount) {
  bool isLeft = op == Op::Shl;
  Value fill = op == Op::AShr ? b.ashr(words.back(), 63) : b.int64(0);
  if (isLeft)
    std::ranges::reverse(words);
  auto at = [&](size_t index) { return index < words.size() ? words[index] : fill; };
  for (size_t step = 1; step < words.size(); step *= 2) {
    Value moves = b.icmp(Predicate::Ne, b.bitAnd(amount, step * 64), 0);
    for (size_t i = 0; i < words.size(); ++i)
      words[i] = b.select(moves, at(i + step), words[i]);
  }
  Value count = b.zext(i64, b.bitAnd(amount, 63));
  for (size_t i = 0; i + 1 < words.size(); ++i)
    words[i] = isLeft ? b.ternary(Op::FunnelShl, words[i], words[i + 1], count)
                      : b.ternary(Op::FunnelShr, words[i + 1], words[i], count);
  words.back() = b.binary(op, words.back(), count);
  if (isLeft)
    std::ranges::reverse(words);
  return words;
}

Value compare(Builder& b, Predicate predicate, const Values& x, const Values& y) {
  Value result = b.icmp(asUnsigned(predicate), x[0], y[0]);
  for (size_t i = 1; i < x.size(); ++i) {
    Value here = b.icmp(i + 1 < x.size() ? asUnsigned(predicate) : predicate, x[i], y[i]);
    if (isEquality(predicate))
      result = b.binary(predicate == Predicate::Eq ? Op::And : Op::Or, result, here);
    else
      result = b.select(b.icmp(Predicate::Eq, x[i], y[i]), result, here);
  }
  return result;
}

} // namespace

Value splitMultiword(Builder& b, const Instruction& instruction, Operands operands) {
  Op op = instruction.op;
  auto join = [&](const Values& words) { return b.bitcast(instruction.type, b.buildVector(words)); };
  switch (op) {
  case Op::Select:
  case Op::And:
  case Op::Or:
  case Op::Xor: {
    Values x = wordsOf(b, operands[operands.size() - 2]);
    Values y = wordsOf(b, operands.back());
    for (size_t i = 0; i < x.size(); ++i)
      x[i] = op == Op::Select ? b.select(operands[0], x[i], y[i]) : b.binary(op, x[i], y[i]);
    return join(x);
  }
  case Op::Add:
  case Op::Sub: {
    Values x = wordsOf(b, operands[0]);
    return join(addWords(b, op, x, wordsOf(b, operands[1])));
  }
  case Op::Mul:
    return multiply(b, operands[0], operands[1]);
  case Op::Shl:
  case Op::LShr:
  case Op::AShr: {
    Value amount = readField(b, operands[1], 0, 32);
    return join(shiftWords(b, op, wordsOf(b, operands[0]), amount));
  }
  case Op::ICmp: {
    Values x = wordsOf(b, operands[0]);
    return compare(b, instruction.predicate(), x, wordsOf(b, operands[1]));
  }
  default:
    return {};
  }
}

} // namespace swell::lower
