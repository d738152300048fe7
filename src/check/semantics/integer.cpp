// Integer arithmetic, at any width.

#include "check/semantics/semantics.h"

#include <llvm/Support/KnownBits.h>

#include <algorithm>

namespace swell::check {
namespace {

using llvm::APInt;
using llvm::KnownBits;

/// One element of each operand.
struct Case {
  const Operation& operation;
  const Flags& flags;
  unsigned width; ///< of the result
  APInt a = APInt();
  APInt b = APInt();
  APInt c = APInt();
  bool poison = false;

  APInt& operator[](unsigned index) { return index == 0 ? a : index == 1 ? b : c; }
};

/// The same, where some bits are unknown.
struct Known {
  const Case& exact;
  KnownBits a;
  KnownBits b;
  KnownBits c;
};

using ExactRule = APInt (*)(Case&);
using KnownRule = KnownBits (*)(const Known&);

KnownBits knownBits(const Integer& integer) {
  KnownBits known;
  known.One = integer.value & ~integer.unknown;
  known.Zero = ~integer.value & ~integer.unknown;
  return known;
}

/// Whether the result is an address in the same object as an operand, or is the same wherever the objects lie.
std::optional<uint16_t> resultingObject(const Operation& operation, const Scalar& a, const Scalar& b) {
  std::string_view name = operation.name;
  if (a.unknown || b.unknown || operation.result.type.bits > 64)
    return std::nullopt;
  if (name == "icmp") {
    bool isEquality = operation.numbers[0] <= 33;
    bool isNull = !b.object && b.bits == 0 && operation.operands[0].type.bits == 64;
    return a.object == b.object || (isEquality && (b.object || isNull) && a.object) ? std::optional(0) : std::nullopt;
  }
  if (name == "sub" && (a.object == b.object || !b.object))
    return a.object - b.object;
  bool keepsObject = name == "add" || name == "ptrtoint" || name == "inttoptr" || name == "zext";
  if (keepsObject && !(a.object && b.object) && operation.result.type.bits >= 32)
    return a.object + b.object;
  return std::nullopt;
}

void computeInDoubt(Case& exact, const Scalar* const* operands, Scalar* result, ExactRule rule, KnownRule knownRule) {
  const Operation& operation = exact.operation;
  unsigned count = std::min<size_t>(3, operation.operands.size());
  Known known{exact};
  Integer outcome;
  for (unsigned index = 0; index < count; ++index) {
    Integer integer = readInteger(operands[index], operation.operands[index].type.bits);
    exact[index] = integer.value;
    (index == 0 ? known.a : index == 1 ? known.b : known.c) = knownBits(integer);
    outcome.doubt = std::max(outcome.doubt, integer.doubt);
  }
  outcome.value = rule(exact);
  outcome.unknown = APInt::getZero(exact.width);
  if (exact.poison) {
    outcome.doubt = Doubt::Poison;
  } else if (outcome.doubt != Doubt::None && outcome.doubt != Doubt::Poison) {
    Scalar second = count > 1 ? *operands[1] : Scalar();
    if (auto object = resultingObject(operation, *operands[0], second)) {
      *result = {.bits = outcome.value.getZExtValue(), .object = *object};
      return;
    }
    KnownBits bits = knownRule ? knownRule(known) : KnownBits(exact.width);
    outcome.unknown = ~(bits.Zero ^ bits.One);
  }
  writeInteger(result, outcome);
}

/// Fills the elements of a result, or of one member of it, which starts at the scalar `first`.
void compute(Wave& wave, const Operation& operation, const Type& type, unsigned first, ExactRule rule,
             KnownRule knownRule) {
  unsigned count = std::min<size_t>(3, operation.operands.size());
  Case exact{operation, operation.flags, type.bits};
  bool narrow = type.bits <= 64;
  for (unsigned index = 0; index < count; ++index) {
    narrow &= operation.operands[index].type.bits <= 64;
    exact[index] = APInt::getZero(operation.operands[index].type.bits);
  }
  for (unsigned lane : wave.active) {
    Scalar* result = wave.out(operation, lane) + first;
    for (unsigned element = 0; element < type.count; ++element, result += type.limbs()) {
      const Scalar* operands[3];
      bool plain = narrow;
      for (unsigned index = 0; index < count; ++index) {
        operands[index] = elementOf(wave, operation.operands[index], lane, element);
        plain &= operands[index]->isFixed();
        exact[index] = operands[index]->bits;
      }
      exact.poison = false;
      if (!plain) {
        computeInDoubt(exact, operands, result, rule, knownRule);
        continue;
      }
      uint64_t bits = rule(exact).getZExtValue();
      *result = exact.poison ? Scalar::doubtful(Doubt::Poison, type.bits, bits) : Scalar{.bits = bits};
    }
  }
}

template <auto Rule, auto WhenInDoubt = nullptr>
void integer(Wave& wave, const Operation& operation) {
  compute(wave, operation, operation.result.type, 0, Rule, WhenInDoubt);
}

using Checked = APInt (APInt::*)(const APInt&, bool&) const;

template <Checked Function>
bool overflows(const Case& x) {
  bool overflow = false;
  (void)(x.a.*Function)(x.b, overflow);
  return overflow;
}

template <Checked Signed, Checked Unsigned>
void checkWrap(Case& x) {
  x.poison = (x.flags.noSignedWrap && overflows<Signed>(x)) || (x.flags.noUnsignedWrap && overflows<Unsigned>(x));
}

template <Checked Function>
void withOverflow(Wave& wave, const Operation& operation) {
  const Type& type = operation.operands[0].type;
  auto wrapped = [](Case& x) {
    bool overflow = false;
    return (x.a.*Function)(x.b, overflow);
  };
  auto flag = [](Case& x) { return APInt(1, overflows<Function>(x)); };
  compute(wave, operation, type, 0, wrapped, nullptr);
  compute(wave, operation, Type::integer(1, type.count), type.scalars(), flag, nullptr);
}

APInt add(Case& x) {
  checkWrap<&APInt::sadd_ov, &APInt::uadd_ov>(x);
  return x.a + x.b;
}

APInt subtract(Case& x) {
  checkWrap<&APInt::ssub_ov, &APInt::usub_ov>(x);
  return x.a - x.b;
}

APInt multiply(Case& x) {
  checkWrap<&APInt::smul_ov, &APInt::umul_ov>(x);
  return x.a * x.b;
}

APInt bitwiseOr(Case& x) {
  x.poison = x.flags.disjoint && x.a.intersects(x.b);
  return x.a | x.b;
}

APInt shiftLeft(Case& x) {
  checkWrap<&APInt::sshl_ov, &APInt::ushl_ov>(x);
  x.poison |= x.b.uge(x.width);
  return x.a.shl(x.b);
}

template <bool Signed>
APInt shiftRight(Case& x) {
  x.poison = x.b.uge(x.width) || (x.flags.exact && x.b.ugt(x.a.countr_zero()));
  return Signed ? x.a.ashr(x.b) : x.a.lshr(x.b);
}

template <bool Signed>
APInt shiftLeftSaturating(Case& x) {
  x.poison = x.b.uge(x.width);
  return Signed ? x.a.sshl_sat(x.b) : x.a.ushl_sat(x.b);
}

template <bool Left>
APInt funnelShift(Case& x) {
  unsigned amount = x.c.urem(x.width);
  if (!amount)
    return Left ? x.a : x.b;
  unsigned left = Left ? amount : x.width - amount;
  return x.a.shl(left) | x.b.lshr(x.width - left);
}

template <bool Signed, bool Remainder>
void divide(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active)
    for (unsigned index = 0; index < operation.result.type.scalars(); ++index)
      wave.decide(wave.in(operation, 1, lane)[index], "a divisor");
  auto rule = [](Case& x) {
    if (x.b.isZero() || (Signed && x.a.isMinSignedValue() && x.b.isAllOnes()))
      undecided("a division is by zero, or overflows");
    APInt remainder = Signed ? x.a.srem(x.b) : x.a.urem(x.b);
    x.poison = x.flags.exact && !remainder.isZero();
    return Remainder ? remainder : Signed ? x.a.sdiv(x.b) : x.a.udiv(x.b);
  };
  compute(wave, operation, operation.result.type, 0, rule, nullptr);
}

APInt truncate(Case& x) {
  x.poison = (x.flags.noUnsignedWrap && !x.a.isIntN(x.width)) || (x.flags.noSignedWrap && !x.a.isSignedIntN(x.width));
  return x.a.trunc(x.width);
}

APInt zeroExtend(Case& x) {
  x.poison = x.flags.nonNegative && x.a.isNegative();
  return x.a.zextOrTrunc(x.width);
}

KnownBits knownResized(const Known& x) {
  return x.a.zextOrTrunc(x.exact.width);
}
KnownBits knownAnd(const Known& x) {
  return x.a & x.b;
}

APInt compare(Case& x) {
  x.poison = x.flags.sameSign && x.a.isNegative() != x.b.isNegative();
  return APInt(1, comparesTrue(x.operation.numbers[0], x.a, x.b));
}

KnownBits knownComparison(const Known& x) {
  using Comparison = std::optional<bool> (*)(const KnownBits&, const KnownBits&);
  constexpr Comparison byPredicate[] = {KnownBits::eq,  KnownBits::ne,  KnownBits::ugt, KnownBits::uge, KnownBits::ult,
                                        KnownBits::ule, KnownBits::sgt, KnownBits::sge, KnownBits::slt, KnownBits::sle};
  std::optional<bool> result = byPredicate[x.exact.operation.numbers[0] - 32](x.a, x.b);
  return result ? KnownBits::makeConstant(APInt(1, *result)) : KnownBits(1);
}

template <bool Signed>
APInt threeWay(Case& x) {
  int order = x.a == x.b ? 0 : (Signed ? x.a.slt(x.b) : x.a.ult(x.b)) ? -1 : 1;
  return APInt(x.width, order, true);
}

template <bool Leading>
APInt countZeros(Case& x) {
  x.poison = x.a.isZero() && x.b.isOne();
  return APInt(x.width, Leading ? x.a.countl_zero() : x.a.countr_zero());
}

APInt absoluteValue(Case& x) {
  x.poison = x.a.isMinSignedValue() && x.b.isOne();
  return x.a.abs();
}

/// Poisons what lies outside the range [b, c), which may wrap.
APInt restrictToRange(Case& x) {
  x.poison = x.b != x.c && (x.a - x.b).uge(x.c - x.b);
  return x.a;
}

// The AMDGPU intrinsics below follow the ISA manuals' descriptions of the instructions that they stand for.

/// Element `index` of `width` bits, extended to 64.
int64_t part(const APInt& value, unsigned index, unsigned width, bool isSigned) {
  APInt bits = value.extractBits(width, index * width);
  return isSigned ? bits.getSExtValue() : static_cast<int64_t>(bits.getZExtValue());
}

APInt wrapped(const Case& x, uint64_t value) {
  return APInt(64, value).zextOrTrunc(x.width);
}

template <bool Signed, unsigned Shift>
APInt multiply24(Case& x) {
  return wrapped(x, part(x.a, 0, 24, Signed) * part(x.b, 0, 24, Signed) >> Shift);
}

template <bool Signed>
APInt bitField(Case& x) {
  unsigned offset = x.b.getZExtValue() % x.width;
  unsigned size = x.c.getZExtValue() % x.width;
  if (!size)
    return APInt::getZero(x.width);
  APInt field = (Signed ? x.a.ashr(offset) : x.a.lshr(offset)).trunc(size);
  return Signed ? field.sext(x.width) : field.zext(x.width);
}

APInt permuteBytes(Case& x) {
  APInt source = x.a.concat(x.b);
  uint64_t result = 0;
  for (unsigned index = 0; index < 4; ++index) {
    int64_t selector = part(x.c, index, 8, false);
    bool ones = selector < 12 ? selector >= 8 && source[16 * (selector - 8) + 15] : selector > 12;
    result |= (selector < 8 ? part(source, selector, 8, false) : ones ? 0xff : 0) << 8 * index;
  }
  return wrapped(x, result);
}

template <unsigned Width, unsigned Shift = 0, bool SkipZeros = false>
APInt sumOfDifferences(Case& x) {
  uint64_t sum = 0;
  for (unsigned index = 0; index < 32 / Width; ++index)
    if (!SkipZeros || part(x.b, index, Width, false))
      sum += std::abs(part(x.a, index, Width, false) - part(x.b, index, Width, false));
  return x.c + (sum << Shift);
}

APInt averageBytes(Case& x) {
  uint64_t result = 0;
  for (unsigned index = 0; index < 4; ++index)
    result |= (part(x.a, index, 8, false) + part(x.b, index, 8, false) + x.c[8 * index]) >> 1 << 8 * index;
  return wrapped(x, result);
}

/// The fourth operand is a truth table, in whose index the first operand's bit is the highest.
void lookUpBits(Wave& wave, const Operation& operation) {
  uint64_t table = wave.immediate(operation, 3);
  unsigned width = operation.result.type.bits;
  for (unsigned lane : wave.active) {
    Scalar result;
    uint64_t terms[8];
    std::ranges::fill(terms, lowMask(width));
    for (unsigned index = 0; index < 3; ++index) {
      Scalar operand = asData(*wave.in(operation, index, lane), width);
      result.unknown |= operand.unknown;
      result.doubt = std::max<Doubt>(result.doubt, operand.doubt);
      for (unsigned row = 0; row < 8; ++row)
        terms[row] &= row >> (2 - index) & 1 ? operand.bits : ~operand.bits;
    }
    for (unsigned row = 0; row < 8; ++row)
      result.bits |= table >> row & 1 ? terms[row] : 0;
    *wave.out(operation, lane) = result;
  }
}

APInt leadingSignBits(Case& x) {
  return x.a.isZero() || x.a.isAllOnes() ? APInt::getAllOnes(x.width) : APInt(x.width, x.a.getNumSignBits());
}

/// The operands are a, b, c and clamp; or, with `Mixed`, each of a and b comes after a flag that says it is signed.
template <unsigned Width, bool Signed, bool Mixed = false>
void dotProduct(Wave& wave, const Operation& operation) {
  constexpr unsigned first = Mixed ? 1 : 0;
  constexpr unsigned second = Mixed ? 3 : 1;
  for (unsigned lane : wave.active) {
    Doubt doubt = Doubt::None;
    auto word = [&](unsigned index) {
      Scalar packed;
      reinterpret(wave.in(operation, index, lane), operation.operands[index].type, &packed, Type::integer(32));
      doubt = std::max<Doubt>(doubt, asData(packed, 32).doubt);
      return APInt(32, packed.bits);
    };
    APInt a = word(first);
    APInt b = word(second);
    int64_t sum = part(word(second + 1), 0, 32, Signed);
    for (unsigned index = 0; index < 32 / Width; ++index)
      sum += part(a, index, Width, Mixed ? wave.immediate(operation, 0) : Signed) *
             part(b, index, Width, Mixed ? wave.immediate(operation, 2) : Signed);
    if (wave.immediate(operation, second + 2))
      sum = std::clamp<int64_t>(sum, Signed ? INT32_MIN : 0, Signed ? int64_t(INT32_MAX) : int64_t(UINT32_MAX));
    uint64_t bits = sum & lowMask(32);
    *wave.out(operation, lane) = doubt == Doubt::None ? Scalar{.bits = bits} : Scalar::doubtful(doubt, 32, bits);
  }
}

template <bool Signed>
void packSaturating(Wave& wave, const Operation& operation) {
  for (unsigned lane : wave.active) {
    for (unsigned half = 0; half < 2; ++half) {
      Integer source = readInteger(wave.in(operation, half, lane), 32);
      APInt unknown = source.unknown.isZero() ? APInt::getZero(16) : APInt::getAllOnes(16);
      APInt value = Signed ? source.value.truncSSat(16) : source.value.truncUSat(16);
      writeInteger(wave.out(operation, lane) + half, {value, unknown, source.doubt});
    }
  }
}

/// llvm.vector.reduce.X folds with the instruction or the intrinsic X.
void reduce(Wave& wave, const Operation& operation) {
  std::string_view name = operation.name.substr(operation.name.rfind('.') + 1);
  if (name == "fmin" || name == "fmax")
    return reduceWith(wave, operation, concat("llvm.", name.substr(1), "num"));
  if (name == "fminimum" || name == "fmaximum")
    name.remove_prefix(1);
  reduceWith(wave, operation, findMeaning(name) ? std::string(name) : concat("llvm.", name));
}

constexpr Meaning meanings[] = {
    {"add", integer<add, [](const Known& x) { return KnownBits::add(x.a, x.b); }>},
    {"sub", integer<subtract, [](const Known& x) { return KnownBits::sub(x.a, x.b); }>},
    {"mul", integer<multiply, [](const Known& x) { return KnownBits::mul(x.a, x.b); }>},
    {"udiv", divide<false, false>},
    {"sdiv", divide<true, false>},
    {"urem", divide<false, true>},
    {"srem", divide<true, true>},
    {"and", integer<[](Case& x) { return x.a & x.b; }, knownAnd>},
    {"or", integer<bitwiseOr, [](const Known& x) { return x.a | x.b; }>},
    {"xor", integer<[](Case& x) { return x.a ^ x.b; }, [](const Known& x) { return x.a ^ x.b; }>},
    {"shl", integer<shiftLeft, [](const Known& x) { return KnownBits::shl(x.a, x.b); }>},
    {"lshr", integer<shiftRight<false>, [](const Known& x) { return KnownBits::lshr(x.a, x.b); }>},
    {"ashr", integer<shiftRight<true>, [](const Known& x) { return KnownBits::ashr(x.a, x.b); }>},
    {"trunc", integer<truncate, knownResized>},
    {"zext", integer<zeroExtend, knownResized>},
    {"sext",
     integer<[](Case& x) { return x.a.sext(x.width); }, [](const Known& x) { return x.a.sext(x.exact.width); }>},
    {"ptrtoint", integer<zeroExtend, knownResized>},
    {"ptrtoaddr", integer<zeroExtend, knownResized>},
    {"inttoptr", integer<zeroExtend, knownResized>},
    {"icmp", integer<compare, knownComparison>},
    {"range", integer<restrictToRange, knownResized>},
    {"llvm.abs", integer<absoluteValue, [](const Known& x) { return x.a.abs(); }>},
    {"llvm.smin", integer<[](Case& x) { return llvm::APIntOps::smin(x.a, x.b); }>},
    {"llvm.smax", integer<[](Case& x) { return llvm::APIntOps::smax(x.a, x.b); }>},
    {"llvm.umin", integer<[](Case& x) { return llvm::APIntOps::umin(x.a, x.b); }>},
    {"llvm.umax", integer<[](Case& x) { return llvm::APIntOps::umax(x.a, x.b); }>},
    {"llvm.scmp", integer<threeWay<true>>},
    {"llvm.ucmp", integer<threeWay<false>>},
    {"llvm.ctlz", integer<countZeros<true>>},
    {"llvm.cttz", integer<countZeros<false>>},
    {"llvm.ctpop", integer<[](Case& x) { return APInt(x.width, x.a.popcount()); }>},
    {"llvm.bswap", integer<[](Case& x) { return x.a.byteSwap(); }, [](const Known& x) { return x.a.byteSwap(); }>},
    {"llvm.bitreverse", integer<[](Case& x) { return x.a.reverseBits(); }>},
    {"llvm.fshl", integer<funnelShift<true>>},
    {"llvm.fshr", integer<funnelShift<false>>},
    {"llvm.ptrmask", integer<[](Case& x) { return x.a & x.b; }, knownAnd>},
    {"llvm.sadd.sat", integer<[](Case& x) { return x.a.sadd_sat(x.b); }>},
    {"llvm.uadd.sat", integer<[](Case& x) { return x.a.uadd_sat(x.b); }>},
    {"llvm.ssub.sat", integer<[](Case& x) { return x.a.ssub_sat(x.b); }>},
    {"llvm.usub.sat", integer<[](Case& x) { return x.a.usub_sat(x.b); }>},
    {"llvm.sshl.sat", integer<shiftLeftSaturating<true>>},
    {"llvm.ushl.sat", integer<shiftLeftSaturating<false>>},
    {"llvm.sadd.with.overflow", withOverflow<&APInt::sadd_ov>},
    {"llvm.uadd.with.overflow", withOverflow<&APInt::uadd_ov>},
    {"llvm.ssub.with.overflow", withOverflow<&APInt::ssub_ov>},
    {"llvm.usub.with.overflow", withOverflow<&APInt::usub_ov>},
    {"llvm.smul.with.overflow", withOverflow<&APInt::smul_ov>},
    {"llvm.umul.with.overflow", withOverflow<&APInt::umul_ov>},
    {"llvm.vector.reduce.", reduce},
    {"llvm.amdgcn.mul.u24", integer<multiply24<false, 0>>},
    {"llvm.amdgcn.mul.i24", integer<multiply24<true, 0>>},
    {"llvm.amdgcn.mulhi.u24", integer<multiply24<false, 32>>},
    {"llvm.amdgcn.mulhi.i24", integer<multiply24<true, 32>>},
    {"llvm.amdgcn.ubfe", integer<bitField<false>>},
    {"llvm.amdgcn.sbfe", integer<bitField<true>>},
    {"llvm.amdgcn.sffbh", integer<leadingSignBits>},
    {"llvm.amdgcn.alignbyte", integer<[](Case& x) { return x.a.concat(x.b).lshr(x.c.urem(4) * 8).trunc(32); }>},
    {"llvm.amdgcn.perm", integer<permuteBytes>},
    {"llvm.amdgcn.bitop3", lookUpBits},
    {"llvm.amdgcn.lerp", integer<averageBytes>},
    {"llvm.amdgcn.sad.u8", integer<sumOfDifferences<8>>},
    {"llvm.amdgcn.sad.hi.u8", integer<sumOfDifferences<8, 16>>},
    {"llvm.amdgcn.sad.u16", integer<sumOfDifferences<16>>},
    {"llvm.amdgcn.msad.u8", integer<sumOfDifferences<8, 0, true>>},
    {"llvm.amdgcn.cvt.pk.i16", packSaturating<true>},
    {"llvm.amdgcn.cvt.pk.u16", packSaturating<false>},
    {"llvm.amdgcn.sdot2", dotProduct<16, true>},
    {"llvm.amdgcn.udot2", dotProduct<16, false>},
    {"llvm.amdgcn.sdot4", dotProduct<8, true>},
    {"llvm.amdgcn.udot4", dotProduct<8, false>},
    {"llvm.amdgcn.sdot8", dotProduct<4, true>},
    {"llvm.amdgcn.udot8", dotProduct<4, false>},
    {"llvm.amdgcn.sudot4", dotProduct<8, true, true>},
    {"llvm.amdgcn.sudot8", dotProduct<4, true, true>},
};

} // namespace

bool comparesTrue(unsigned predicate, const APInt& a, const APInt& b) {
  // LLVM numbers them from 32: eq, ne, then gt, ge, lt and le without sign, and again with it.
  if (predicate < 34)
    return (a == b) == (predicate == 32);
  if (a == b)
    return predicate % 2;
  return (predicate < 38 ? a.ugt(b) : a.sgt(b)) == ((predicate - 34) % 4 < 2);
}

std::span<const Meaning> integerMeanings() {
  return meanings;
}

} // namespace swell::check
