// Transfer functions for known bits and copies of the sign. They trust wrap flags and ranges, so what they say of a
// value that is poison may be false: `Freeze` therefore passes nothing on.

#include "ir/analysis/known_bits.h"

#include "ir/intrinsics.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace swell::ir {
namespace {

/// These bound the recursion and the work of one question. Beyond them nothing is known.
constexpr unsigned maxDepth = 12;
constexpr unsigned maxPhiOperands = 8;

KnownBits unknown(unsigned width) {
  return {0, 0, uint8_t(width)};
}

KnownBits exactly(unsigned width, uint64_t bits) {
  return {~bits & lowBitMask(width), bits, uint8_t(width)};
}

/// An unsigned number of at most `bits` bits.
KnownBits below(unsigned width, unsigned bits) {
  return {lowBitMask(width) & ~lowBitMask(bits), 0, uint8_t(width)};
}

/// Adds that the value is a signed number of at most `bits` bits.
KnownBits withSignedWidth(KnownBits known, unsigned bits) {
  if (bits && bits <= known.width)
    known.signBits = uint8_t(std::max<unsigned>(known.signBits, known.width - bits + 1));
  return known;
}

/// What holds for a value that is one of the two.
KnownBits either(KnownBits a, KnownBits b) {
  return {a.zeros & b.zeros, a.ones & b.ones, a.width, std::min(a.signBits, b.signBits)};
}

KnownBits inverted(KnownBits a) {
  return {a.ones, a.zeros, a.width, a.signBits};
}

KnownBits sum(KnownBits a, KnownBits b, bool carry, bool noSignedWrap) {
  // A carry is known where the smallest and the largest possible sums agree on it.
  uint64_t largest = ~a.zeros + ~b.zeros + carry;
  uint64_t smallest = a.ones + b.ones + carry;
  uint64_t knownCarries = ~(largest ^ a.zeros ^ b.zeros) | (smallest ^ a.ones ^ b.ones);
  uint64_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & knownCarries;
  KnownBits result{~largest & known, smallest & known, a.width};
  if (noSignedWrap && a.isNonNegative() && b.isNonNegative())
    result.zeros |= uint64_t(1) << (a.width - 1);
  return withSignedWidth(result, std::max(a.signedWidth(), b.signedWidth()) + 1);
}

KnownBits product(KnownBits a, KnownBits b, bool noSignedWrap) {
  uint64_t largest = 0;
  bool overflows = __builtin_mul_overflow(a.maybeOnes(), b.maybeOnes(), &largest);
  KnownBits result = below(a.width, overflows ? 64 : std::bit_width(largest));
  result.zeros |= lowBitMask(a.trailingZeros() + b.trailingZeros()) & a.mask();
  if (noSignedWrap && a.isNonNegative() && b.isNonNegative())
    result.zeros |= uint64_t(1) << (a.width - 1);
  return withSignedWidth(result, a.signedWidth() + b.signedWidth());
}

KnownBits truncated(KnownBits a, unsigned width) {
  uint64_t mask = lowBitMask(width);
  return withSignedWidth({a.zeros & mask, a.ones & mask, uint8_t(width)}, a.signedWidth());
}

KnownBits extended(KnownBits a, unsigned width, bool isSigned) {
  uint64_t mask = lowBitMask(width);
  if (!isSigned)
    return {a.zeros | (mask & ~a.mask()), a.ones, uint8_t(width)};
  uint64_t zeros = signExtend(a.zeros, a.width);
  uint64_t ones = signExtend(a.ones, a.width);
  return withSignedWidth({zeros & mask, ones & mask, uint8_t(width)}, a.signedWidth());
}

/// `bits` bits from `offset` on, extended again.
KnownBits field(KnownBits a, unsigned offset, unsigned bits, bool isSigned) {
  KnownBits moved{a.zeros >> offset, a.ones >> offset, uint8_t(a.width - offset)};
  moved = withSignedWidth(moved, a.signedWidth() > offset ? a.signedWidth() - offset : 1);
  return extended(truncated(moved, bits), a.width, isSigned);
}

KnownBits shiftedLeft(KnownBits a, KnownBits amount, bool noSignedWrap) {
  unsigned least = unsigned(std::min<uint64_t>(amount.ones, a.width - 1));
  unsigned most = unsigned(std::min<uint64_t>(amount.maybeOnes(), a.width - 1));
  KnownBits result = below(a.width, a.unsignedWidth() + most);
  result.zeros |= lowBitMask(a.trailingZeros() + least) & a.mask();
  if (amount.isConstant())
    result = {(a.zeros << least | lowBitMask(least)) & a.mask(), a.ones << least & a.mask(), a.width};
  if (noSignedWrap && a.isNonNegative())
    result.zeros |= uint64_t(1) << (a.width - 1);
  return withSignedWidth(result, a.signedWidth() + most);
}

KnownBits shiftedRight(KnownBits a, KnownBits amount, bool isSigned) {
  unsigned least = unsigned(std::min<uint64_t>(amount.ones, a.width - 1));
  KnownBits result = field(a, least, a.width - least, isSigned);
  if (amount.isConstant())
    return result;
  KnownBits range = below(a.width, result.unsignedWidth());
  return isSigned ? withSignedWidth(range, result.signedWidth()) : range;
}

KnownBits permutedBytes(KnownBits selectors) {
  constexpr uint64_t zeroSelector = 0x0c;
  KnownBits result = unknown(32);
  for (unsigned shift = 0; shift < 32 && selectors.isConstant(); shift += 8)
    if ((selectors.ones >> shift & 0xff) == zeroSelector)
      result.zeros |= uint64_t(0xff) << shift;
  return result;
}

/// Makes the three kinds of knowledge agree.
KnownBits normalized(KnownBits known) {
  known.ones &= ~known.zeros; // They clash only in poison.
  unsigned unused = 64 - known.width;
  uint64_t signCopies = known.mask() & ~lowBitMask(known.width - known.signBits);
  if (known.zeros & signCopies)
    known = {known.zeros | signCopies, known.ones & ~signCopies, known.width, known.signBits};
  int equal = std::max(std::countl_one(known.zeros << unused), std::countl_one(known.ones << unused));
  known.signBits = uint8_t(std::max<int>(known.signBits, equal));
  return known;
}

bool isTracked(Type type) {
  return type.isInteger() && !type.isVector() && type.bits() <= 64;
}

} // namespace

KnownBits KnownBitsAnalysis::lookUp(Value value, unsigned depth) {
  if (value.index < cache.size() && cache[value].epoch == epoch)
    return cache[value].known;
  const Instruction& instruction = function[value];
  if (!isTracked(instruction.type))
    return unknown(64);
  unsigned width = instruction.type.bits();
  if (depth > maxDepth && instruction.op != Op::Constant)
    return unknown(width);
  if (value.index >= cache.size())
    cache.resize(function.valueCount() + function.valueCount() / 4);
  cache[value] = {unknown(width), epoch}; // Ends a cycle.
  KnownBits known = compute(value, depth + 1);
  known.zeros |= below(width, width - std::min<unsigned>(width, instruction.knownLeadingZeros)).zeros;
  return cache[value].known = normalized(known);
}

KnownBits KnownBitsAnalysis::compute(Value value, unsigned depth) {
  const Instruction& instruction = function[value];
  unsigned width = instruction.type.bits();
  bool noSignedWrap = instruction.has(flag::NoSignedWrap);
  auto operand = [&](unsigned index) { return lookUp(function.operand(value, index), depth); };
  auto bitwise = [&](auto combine) {
    KnownBits a = operand(0);
    KnownBits b = operand(1);
    KnownBits result = either(a, b);
    std::tie(result.zeros, result.ones) = combine(a, b);
    return result;
  };
  // Evaluates in a fixed order, since the cache makes the order matter.
  auto binary = [&](auto rule, auto... extras) {
    KnownBits a = operand(0);
    return rule(a, operand(1), extras...);
  };

  switch (instruction.op) {
  case Op::Constant:
    return exactly(width, instruction.immediate);
  case Op::Phi:
    return ofPhi(value, depth);
  case Op::Select: {
    KnownBits ifTrue = operand(1);
    return either(ifTrue, operand(2));
  }
  case Op::And:
    return bitwise([](KnownBits a, KnownBits b) { return std::pair(a.zeros | b.zeros, a.ones & b.ones); });
  case Op::Or:
    return bitwise([](KnownBits a, KnownBits b) { return std::pair(a.zeros & b.zeros, a.ones | b.ones); });
  case Op::Xor:
    return bitwise([](KnownBits a, KnownBits b) {
      return std::pair((a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros));
    });
  case Op::Add:
  case Op::PtrAdd:
    return binary(sum, false, noSignedWrap && instruction.op == Op::Add);
  case Op::Sub:
    return binary([&](KnownBits a, KnownBits b) {
      KnownBits result = sum(a, inverted(b), true, noSignedWrap);
      if (instruction.has(flag::NoUnsignedWrap))
        result.zeros |= below(width, a.unsignedWidth()).zeros;
      return result;
    });
  case Op::Mul:
    return binary(product, noSignedWrap);
  case Op::Mul24U:
  case Op::Mul24S:
    return binary([&](KnownBits a, KnownBits b) {
      bool isSigned = instruction.op == Op::Mul24S;
      return product(normalized(field(a, 0, 24, isSigned)), normalized(field(b, 0, 24, isSigned)), false);
    });
  case Op::MulWideU:
  case Op::MulWideS:
    return binary([&](KnownBits a, KnownBits b) {
      bool isSigned = instruction.op == Op::MulWideS;
      return product(normalized(extended(a, 64, isSigned)), normalized(extended(b, 64, isSigned)), false);
    });
  case Op::MulHiU:
    return binary([&](KnownBits a, KnownBits b) {
      return below(width, std::max(a.unsignedWidth() + b.unsignedWidth(), width) - width);
    });
  case Op::MulHi24U:
    return below(width, 16);
  case Op::UDiv:
    return binary([&](KnownBits a, KnownBits b) {
      return below(width, std::bit_width(a.maybeOnes() / std::max<uint64_t>(b.ones, 1)));
    });
  case Op::URem:
  case Op::UMin:
    return binary(
        [&](KnownBits a, KnownBits b) { return below(width, std::min(a.unsignedWidth(), b.unsignedWidth())); });
  case Op::SMax:
    return binary([&](KnownBits a, KnownBits b) {
      KnownBits result = either(a, b);
      result.zeros |= (a.zeros | b.zeros) & uint64_t(1) << (width - 1);
      return result;
    });
  case Op::SMin:
    return binary([&](KnownBits a, KnownBits b) {
      KnownBits result = either(a, b);
      if (result.isNonNegative())
        result.zeros |= below(width, std::min(a.unsignedWidth(), b.unsignedWidth())).zeros;
      return result;
    });
  case Op::UMax:
    return binary(either);
  case Op::Shl:
    return binary(shiftedLeft, noSignedWrap);
  case Op::LShr:
  case Op::AShr:
    return binary(shiftedRight, instruction.op == Op::AShr);
  case Op::BitExtractU:
  case Op::BitExtractS: {
    KnownBits offset = operand(1);
    KnownBits size = operand(2);
    unsigned bits = size.ones & 31;
    bool isSigned = instruction.op == Op::BitExtractS;
    if (!size.isConstant() || !bits)
      break;
    if (offset.isConstant() && offset.ones < 32 && offset.ones + bits <= 32)
      return field(operand(0), unsigned(offset.ones), bits, isSigned);
    return field(unknown(width), 0, bits, isSigned);
  }
  case Op::BytePermute:
    return permutedBytes(operand(2));
  case Op::PopCount:
  case Op::LeadingZeros:
  case Op::TrailingZeros:
    return instruction.has(flag::ZeroIsPoison) ? unknown(width) : below(width, std::bit_width(width));
  case Op::Trunc:
    return truncated(operand(0), width);
  case Op::ZExt:
  case Op::SExt:
    return extended(operand(0), width, instruction.op == Op::SExt);
  case Op::AnyExt: {
    KnownBits low = operand(0);
    return {low.zeros, low.ones, uint8_t(width)};
  }
  case Op::Bitcast: {
    Value halves = function.operand(value, 0);
    if (function.op(halves) != Op::BuildVector || function.type(halves) != v2i32)
      break;
    KnownBits low = lookUp(function.operand(halves, 0), depth);
    KnownBits high = lookUp(function.operand(halves, 1), depth);
    return {low.zeros | high.zeros << 32, low.ones | high.ones << 32, 64, high.signBits};
  }
  case Op::Extract: {
    Value vector = function.operand(value, 0);
    if (function.op(vector) != Op::Bitcast || !isTracked(function.type(function.operand(vector, 0))))
      break;
    KnownBits whole = lookUp(function.operand(vector, 0), depth);
    return truncated(field(whole, unsigned(instruction.immediate) * width, width, true), width);
  }
  case Op::Load:
    if (instruction.memory.bytes * 8 >= width)
      break;
    return extended(unknown(instruction.memory.bytes * 8), width, instruction.memory.has(access::SignExtend));
  case Op::Input:
    return {lowBitMask(instruction.memory.alignmentLog2), 0, uint8_t(width)};
  case Op::StackAddress: {
    constexpr unsigned privateAddressBits = 24;
    KnownBits address = below(width, privateAddressBits);
    address.zeros |= function.stackSlots[instruction.immediate].alignment - 1;
    return address;
  }
  case Op::Intrinsic:
    if (instruction.is(Intrinsic::mbcnt_lo) || instruction.is(Intrinsic::mbcnt_hi)) {
      bool addsNothing = instruction.is(Intrinsic::mbcnt_hi) && function.subtarget.isWave32();
      return sum(below(width, addsNothing ? 0 : function.subtarget.isWave32() ? 5 : 6), operand(1), false, false);
    }
    break;
  default:
    break;
  }
  return unknown(width);
}

KnownBits KnownBitsAnalysis::ofPhi(Value phi, unsigned depth) {
  std::span<const Value> operands = function.operands(phi);
  unsigned width = function.type(phi).bits();
  if (operands.empty() || operands.size() > maxPhiOperands)
    return unknown(width);

  // A counter keeps the low zeros of its start and its step, and its sign if it cannot wrap.
  for (unsigned index = 0; operands.size() == 2 && index < 2; ++index) {
    const Instruction& next = function[operands[index]];
    if ((next.op != Op::Add && next.op != Op::PtrAdd) || function.operand(operands[index], 0) != phi)
      continue;
    KnownBits start = lookUp(operands[1 - index], depth);
    KnownBits step = lookUp(function.operand(operands[index], 1), depth);
    KnownBits result = unknown(width);
    result.zeros = lowBitMask(std::min(start.trailingZeros(), step.trailingZeros()));
    if (next.op == Op::Add && next.has(flag::NoSignedWrap) && start.isNonNegative() && step.isNonNegative())
      result.zeros |= uint64_t(1) << (width - 1);
    return result;
  }

  KnownBits result = lookUp(operands[0], depth);
  for (Value operand : operands.subspan(1))
    if (result.zeros || result.ones || result.signBits > 1)
      result = either(result, lookUp(operand, depth));
  return result;
}

bool KnownBitsAnalysis::isUnsignedSum(Value sum) {
  const Instruction& instruction = function[sum];
  if (instruction.has(instruction.op == Op::Or ? flag::Disjoint : flag::NoUnsignedWrap))
    return true;
  KnownBits a = lookUp(function.operand(sum, 0), 0);
  KnownBits b = lookUp(function.operand(sum, 1), 0);
  if (instruction.op == Op::Or)
    return !(a.maybeOnes() & b.maybeOnes());
  // An address that stays in its object does not wrap when it moves up.
  if (instruction.has(flag::NoSignedWrap) && b.isNonNegative() && (instruction.op == Op::PtrAdd || a.isNonNegative()))
    return true;
  return a.maybeOnes() <= a.mask() - b.maybeOnes();
}

bool KnownBitsAnalysis::isSignedSum(Value sum) {
  const Instruction& instruction = function[sum];
  if (instruction.op == Op::Or)
    return isUnsignedSum(sum);
  if (instruction.op == Op::Add && instruction.has(flag::NoSignedWrap))
    return true;
  KnownBits a = lookUp(function.operand(sum, 0), 0);
  KnownBits b = lookUp(function.operand(sum, 1), 0);
  if (a.isNonNegative() && b.isNonNegative())
    return a.maybeOnes() + b.maybeOnes() <= a.mask() >> 1;
  return a.signBits > 1 && b.signBits > 1;
}

} // namespace swell::ir
