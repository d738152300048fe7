#include "ir/ops.h"

#include "ir/instruction.h"
#include "ir/intrinsics.h"
#include "target/encoding/opcodes.h"
#include "target/encoding/registers.h"

#include <algorithm>

namespace swell::ir {
namespace {

using namespace trait;

constexpr std::string_view opNames[] = {
#define SWELL_OP(name, traits) #name,
#include "ir/ops.def"
#undef SWELL_OP
};

using enum target::Opcode;

constexpr IntrinsicInfo intrinsics[] = {
#define SWELL_INTRINSIC(enumerator, ...) {__VA_ARGS__},
#include "ir/intrinsics.def"
#undef SWELL_INTRINSIC
};

constexpr unsigned firstIntegerPredicate = unsigned(Predicate::Eq);

} // namespace

std::string_view name(Op op) {
  return opNames[unsigned(op)];
}

const IntrinsicInfo& info(Intrinsic intrinsic) {
  return intrinsics[unsigned(intrinsic)];
}

std::string_view name(Intrinsic intrinsic) {
  return intrinsics[unsigned(intrinsic)].name;
}

Traits traitsOf(Intrinsic intrinsic) {
  return intrinsics[unsigned(intrinsic)].traits;
}

std::optional<Intrinsic> findIntrinsic(std::string_view name) {
  const IntrinsicInfo* row = std::ranges::find(intrinsics, name, &IntrinsicInfo::name);
  if (row == std::end(intrinsics))
    return std::nullopt;
  return Intrinsic(row - intrinsics);
}

std::string_view name(Predicate predicate) {
  static constexpr std::string_view floating[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                                  "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};
  static constexpr std::string_view integer[] = {"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"};
  unsigned number = unsigned(predicate);
  return number < firstIntegerPredicate ? floating[number] : integer[number - firstIntegerPredicate];
}

Predicate inverse(Predicate predicate) {
  using enum Predicate;
  static constexpr Predicate integer[] = {Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt};
  unsigned number = unsigned(predicate);
  return number < firstIntegerPredicate ? Predicate(number ^ 15) : integer[number - firstIntegerPredicate];
}

Predicate swapped(Predicate predicate) {
  using enum Predicate;
  static constexpr Predicate integer[] = {Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge};
  unsigned number = unsigned(predicate);
  if (number >= firstIntegerPredicate)
    return integer[number - firstIntegerPredicate];
  return Predicate((number & 9) | (number & 2) << 1 | (number & 4) >> 1);
}

bool Instruction::isSpeculatable() const {
  return isPure() && !is(Intrinsic::s_buffer_load);
}

bool Instruction::isLifetimeMarker() const {
  return is(Intrinsic::lifetime_start) || is(Intrinsic::lifetime_end);
}

Traits Instruction::traits() const {
  Traits traits = op == Op::Intrinsic ? traitsOf(intrinsic()) : traitsOf(op);
  switch (op) {
  case Op::Input:
    return immediate >= target::code::firstVgpr ? Divergent : traits;
  case Op::Load:
    // Each lane has its own private memory at the same address.
    if (memory.space == AddressSpace::Private || memory.space == AddressSpace::Flat)
      traits |= Divergent;
    return memory.isSimple() ? traits : traits | Writes;
  case Op::AtomicRmw:
  case Op::AtomicCmpXchg:
    return traits | Divergent;
  case Op::DynamicAlloca:
  case Op::StackSave:
    return traits | Uniform;
  case Op::Call:
  case Op::InlineAsm:
    if (has(flag::NoMemoryEffects))
      traits &= ~(Reads | Writes);
    return traits | (has(flag::ScalarResults) ? Uniform : Divergent);
  default:
    return has(flag::Strict) || memory.has(access::Volatile) ? traits | Reads | Writes : traits;
  }
}

} // namespace swell::ir
