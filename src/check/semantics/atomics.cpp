// Atomic operations.

#include "check/semantics/atomics.h"

#include "check/semantics/floats.h"

#include <algorithm>

namespace swell::check {
namespace {

using llvm::APInt;

struct Change {
  std::string_view name;
  bool commutes;
  APInt (*apply)(const APInt& old, const APInt& operand);
};

constexpr Change integerChanges[] = {
    {"add", true, [](const APInt& a, const APInt& b) { return a + b; }},
    {"sub", true, [](const APInt& a, const APInt& b) { return a - b; }},
    {"and", true, [](const APInt& a, const APInt& b) { return a & b; }},
    {"or", true, [](const APInt& a, const APInt& b) { return a | b; }},
    {"xor", true, [](const APInt& a, const APInt& b) { return a ^ b; }},
    {"nand", false, [](const APInt& a, const APInt& b) { return ~(a & b); }},
    {"min", true, [](const APInt& a, const APInt& b) { return llvm::APIntOps::smin(a, b); }},
    {"max", true, [](const APInt& a, const APInt& b) { return llvm::APIntOps::smax(a, b); }},
    {"umin", true, [](const APInt& a, const APInt& b) { return llvm::APIntOps::umin(a, b); }},
    {"umax", true, [](const APInt& a, const APInt& b) { return llvm::APIntOps::umax(a, b); }},
    {"uinc_wrap", false, [](const APInt& a, const APInt& b) { return a.uge(b) ? a - a : a + 1; }},
    {"udec_wrap", false, [](const APInt& a, const APInt& b) { return a.isZero() || a.ugt(b) ? b : a - 1; }},
    {"usub_cond", false, [](const APInt& a, const APInt& b) { return a.uge(b) ? a - b : a; }},
    {"usub_sat", true, [](const APInt& a, const APInt& b) { return a.usub_sat(b); }},
};

/// Memory's own adders may flush denormals. Contended sums are taken to commute, within the error of any order.
Scalar changedFloat(std::string_view name, const Scalar& old, const Scalar& operand, Format format) {
  Real a = readReal(old, format);
  Real b = readReal(operand, format);
  Doubt doubt = std::max(a.doubt, b.doubt);
  a.allowFlush(format);
  b.allowFlush(format);
  Real result;
  if (name == "fadd" || name == "fsub") {
    result = sum(a, name == "fsub" ? negated(b) : b, format);
    result.terms = std::min(a.terms + 1, 255u);
    result.scale = std::max(a.terms ? a.scale : 0, a.magnitude()) + b.magnitude();
    if (!(result.scale < infoOf(format).largest))
      result = Real::anything(result.value);
    else if (a.terms)
      result.allowError(result.terms * ulpAt(result.scale, format), format);
  } else {
    result = extremeNumber(a, b, name.starts_with("fmax"));
    result.nan = std::max({result.nan, a.nan, b.nan});
  }
  result.allowFlush(format);
  result.allowEitherZero();
  result.doubt = doubt;
  return writeReal(result, format);
}

void atomic(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  readModifyWrite(access, access.pointer(0), operation.name.substr(operation.name.rfind('.') + 1),
                  operation.result.type, wave.in(operation, 1, lane), wave.out(operation, lane));
}

void compareAndExchange(Access& access, Wave& wave, const Operation& operation, unsigned lane) {
  const Type& type = operation.operands[1].type;
  Scalar* result = wave.out(operation, lane);
  bool equal = exchangeIfEqual(access, wave, access.pointer(0), type, wave.in(operation, 1, lane),
                               wave.in(operation, 2, lane), result);
  result[type.limbs()] = {.bits = equal};
}

/// Adds or subtracts the number of active lanes, once for the wave.
template <int Sign>
void countLanes(Wave& wave, const Operation& operation) {
  wave.uniform(operation, 0);
  Access access(wave, operation, *wave.active);
  Scalar change{.bits = static_cast<uint32_t>(Sign * std::popcount(wave.active.mask))};
  Scalar old;
  readModifyWrite(access, access.pointer(0), "add", operation.result.type, &change, &old);
  for (unsigned lane : wave.active)
    *wave.out(operation, lane) = old;
}

constexpr Meaning meanings[] = {
    {"cmpxchg", eachLane<compareAndExchange>},
    {"atomicrmw.", eachLane<atomic>},
    {"llvm.amdgcn.ds.append", countLanes<1>},
    {"llvm.amdgcn.ds.consume", countLanes<-1>},
};

} // namespace

void readModifyWrite(Access& access, const Pointer& pointer, std::string_view name, const Type& type,
                     const Scalar* operand, Scalar* result) {
  const Change* change = std::ranges::find(integerChanges, name, &Change::name);
  bool isInteger = change != std::end(integerChanges);
  access.update(pointer, type, isInteger ? change->commutes : name != "xchg", [&](Scalar* value) {
    std::copy_n(value, type.scalars(), result);
    if (name == "xchg") {
      std::copy_n(operand, type.scalars(), value);
    } else if (isInteger) {
      Integer a = readInteger(value, type.bits);
      Integer b = readInteger(operand, type.bits);
      Doubt doubt = std::max(a.doubt, b.doubt);
      APInt unknown = doubt == Doubt::None ? APInt::getZero(type.bits) : APInt::getAllOnes(type.bits);
      writeInteger(value, {change->apply(a.value, b.value), unknown, doubt});
    } else {
      for (unsigned element = 0; element < type.count; ++element)
        value[element] = changedFloat(name, value[element], operand[element], type.format);
    }
  });
}

bool exchangeIfEqual(Access& access, Wave& wave, const Pointer& pointer, const Type& type, const Scalar* expected,
                     const Scalar* replacement, Scalar* result) {
  bool equal = true;
  access.update(pointer, type, false, [&](Scalar* value) {
    for (unsigned limb = 0; limb < type.limbs(); ++limb)
      equal &= wave.decide(value[limb], "a comparand") == wave.decide(expected[limb], "a comparand");
    std::copy_n(value, type.limbs(), result);
    if (equal)
      std::copy_n(replacement, type.limbs(), value);
  });
  return equal;
}

std::span<const Meaning> atomicMeanings() {
  return meanings;
}

} // namespace swell::check
