#pragma once

#include <cstdint>
#include <string_view>

namespace swell::ir {

/// What an instruction does. "ir/ops.def" describes each.
enum class Op : uint8_t {
#define SWELL_OP(name, traits) name,
#include "ir/ops.def"
#undef SWELL_OP
};

/// What a pass may assume about an operation or an intrinsic: a set of bits from `trait`.
using Traits = uint16_t;

namespace trait {
constexpr Traits Pure = 0;
constexpr Traits Commutative = 1 << 0;
constexpr Traits Pinned = 1 << 1; ///< belongs to its place, but may be removed when unused
constexpr Traits Reads = 1 << 2;
constexpr Traits Writes = 1 << 3;     ///< memory, or any other state
constexpr Traits Convergent = 1 << 4; ///< depends on which lanes are active
constexpr Traits Terminator = 1 << 5;
constexpr Traits Divergent = 1 << 6; ///< may differ between lanes, whatever the operands
constexpr Traits Uniform = 1 << 7;   ///< is the same in all lanes, whatever the operands
} // namespace trait

std::string_view name(Op op);

/// The traits that all instructions with this operation have. `Instruction::traits` knows more.
inline Traits traitsOf(Op op) {
  using namespace trait;
  static constexpr Traits table[] = {
#define SWELL_OP(name, traits) traits,
#include "ir/ops.def"
#undef SWELL_OP
  };
  return table[unsigned(op)];
}

constexpr bool isShift(Op op) {
  return op >= Op::Shl && op <= Op::AShr;
}
constexpr bool isBitwise(Op op) {
  return op >= Op::And && op <= Op::Xor;
}

/// A comparison, numbered as in LLVM. A floating-point one is the set of outcomes that satisfy it:
/// 1 equal, 2 greater, 4 less, 8 unordered.
enum class Predicate : uint8_t {
  // clang-format off
  False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, FUeq, FUgt, FUge, FUlt, FUle, FUne, True,
  Eq = 32, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle,
  // clang-format on
};

std::string_view name(Predicate predicate);
/// The predicate that holds exactly when this one does not.
Predicate inverse(Predicate predicate);
/// The predicate that gives the same answer with the operands exchanged.
Predicate swapped(Predicate predicate);
constexpr bool isSigned(Predicate predicate) {
  return predicate >= Predicate::Sgt;
}
constexpr Predicate asUnsigned(Predicate predicate) {
  constexpr unsigned distance = unsigned(Predicate::Sgt) - unsigned(Predicate::Ugt);
  return isSigned(predicate) ? Predicate(unsigned(predicate) - distance) : predicate;
}
constexpr bool isEquality(Predicate predicate) {
  return predicate == Predicate::Eq || predicate == Predicate::Ne;
}

/// Promises and permissions on an instruction: a set of bits from `flag`.
using Flags = uint32_t;

namespace flag {
constexpr Flags NoUnsignedWrap = 1 << 0;
constexpr Flags NoSignedWrap = 1 << 1; ///< on PtrAdd, LLVM's `nusw`
constexpr Flags Exact = 1 << 2;
constexpr Flags Disjoint = 1 << 3;
constexpr Flags NonNegative = 1 << 4;
constexpr Flags InBounds = 1 << 5;
constexpr Flags ZeroIsPoison = 1 << 6;
constexpr Flags NonNull = 1 << 7; ///< the operand of an AddrSpaceCast is not null

constexpr Flags NoNans = 1 << 8;
constexpr Flags NoInfinities = 1 << 9;
constexpr Flags NoSignedZeros = 1 << 10;
constexpr Flags AllowReciprocal = 1 << 11;
constexpr Flags AllowContract = 1 << 12;
constexpr Flags ApproximateFunctions = 1 << 13;
constexpr Flags AllowReassociation = 1 << 14;
constexpr Flags FastMath = 0x7f << 8;
constexpr Flags Strict = 1 << 15; ///< a constrained operation, which keeps its place among changes of mode

constexpr Flags TailCall = 1 << 16; ///< the call may be a jump
constexpr Flags MustTailCall = 1 << 17;
constexpr Flags NoMemoryEffects = 1 << 18; ///< a call or an asm that only computes its results
constexpr Flags ScalarResults = 1 << 19;   ///< an asm whose results are all in scalar registers
constexpr Flags NoInline = 1 << 20;        ///< a call that must stay one

constexpr Flags KeepsDenormals = 1 << 21; ///< an f32 operation that keeps them, whatever the function's mode
constexpr Flags SomeLaneTakes = 1 << 22;  ///< a branch whose condition holds in at least one of any active lanes
} // namespace flag

} // namespace swell::ir
