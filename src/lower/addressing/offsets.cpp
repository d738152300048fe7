// Moves the constant part of each address into the offset of its access. A constant crosses an extension only where
// flags or known bits prove that the narrow sum does not wrap. It assumes legal IR, and leaves it to selection whether
// the instruction has room for the offset.

#include "ir/analysis/known_bits.h"
#include "ir/builder.h"
#include "ir/intrinsics.h"
#include "lower/addressing/addressing.h"

#include <array>

namespace swell::lower {

using namespace ir;

namespace {

/// In what sense a value equals the sum of its parts. Only an exact sum may be widened part by part.
enum class Arithmetic : uint8_t { Wrapping, Unsigned, Signed };

struct Sum {
  Value variable;
  int64_t constant = 0;
};

/// Pulls constants out through additions, scaling and extensions. What is left is built beside the original.
class OffsetSplitter {
public:
  explicit OffsetSplitter(Function& function) : function(function), builder(function), known(function) {}

  void run() {
    const bool isGraphics = !function.isKernel() && function.signature.convention != CallingConvention::Function;
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (isAccess(function.op(value)))
          splitAddress(value);
        else if (isGraphics && function.op(value) == Op::Intrinsic)
          splitBufferOffset(value);
  }

private:
  /// Bounds the recursion. A constant that lies deeper stays in the address.
  static constexpr unsigned maxDepth = 8;
  /// Small enough that sums and products of two such constants cannot overflow.
  static constexpr int64_t maxConstant = int64_t(1) << 30;

  void splitAddress(Value access) {
    Instruction& instruction = function[access];
    AddressSpace space = instruction.memory.space;
    Value address = function.operand(access, 0);
    // Where the hardware checks or swizzles the register before it adds the offset, the register must not wrap.
    bool mustNotWrap =
        space == AddressSpace::Constant32 ||
        (space == AddressSpace::Private && !function.subtarget.has(target::Feature::SignedScratchAddresses));
    Sum sum = space == AddressSpace::Flat
                  ? splitWithinObject(address)
                  : split(address, mustNotWrap ? Arithmetic::Unsigned : Arithmetic::Wrapping, 0);
    if (mustNotWrap && instruction.offset() == 0)
      instruction.flags |= flag::NoUnsignedWrap;
    function.setOperand(access, 0, sum.variable);
    instruction.immediate += sum.constant;
  }

  /// A buffer intrinsic has no field for it, so the constant becomes the last term of a sum.
  void splitBufferOffset(Value access) {
    const BufferAccess& buffer = info(function[access].intrinsic()).buffer;
    if (!buffer && !function[access].is(Intrinsic::s_buffer_load))
      return;
    const unsigned index = buffer ? buffer.offset() : 1;
    const Sum sum = split(function.operand(access, index), Arithmetic::Unsigned, 0);
    builder.insertBefore(access);
    function.setOperand(access, index, builder.add(sum.variable, sum.constant, flag::NoUnsignedWrap));
  }

  /// The register alone picks the aperture of a flat access, so it must point into the same object.
  Sum splitWithinObject(Value address) const {
    Sum sum{address};
    for (unsigned depth = 0; depth < maxDepth && function.op(sum.variable) == Op::PtrAdd; ++depth) {
      int64_t step = function.signedConstant(function.operand(sum.variable, 1)).value_or(0);
      if (!function[sum.variable].has(flag::InBounds) || step <= 0 || step > maxConstant)
        break;
      sum = {function.operand(sum.variable, 0), sum.constant + step};
    }
    return sum;
  }

  Sum split(Value value, Arithmetic arithmetic, unsigned depth) {
    if (depth > maxDepth || function.type(value).isVector() || !function[value].block)
      return {value};
    IndexMap<Value, Sum>& cache = caches[unsigned(arithmetic)];
    if (value.index >= cache.size())
      cache.resize(function.valueCount() + function.valueCount() / 4);
    if (!cache[value].variable) {
      Sum sum = compute(value, arithmetic, depth + 1);
      bool isUseful = sum.constant && sum.constant >= -maxConstant && sum.constant <= maxConstant;
      cache[value] = isUseful ? sum : Sum{value};
    }
    return cache[value];
  }

  Sum compute(Value value, Arithmetic arithmetic, unsigned depth) {
    switch (Op op = function.op(value)) {
    case Op::Or:
    case Op::Add:
    case Op::PtrAdd:
      return splitAddition(value, arithmetic, depth);
    case Op::Shl:
    case Op::Mul:
      return splitScaling(value, arithmetic, depth);
    case Op::ZExt:
    case Op::SExt:
    case Op::MulWideU:
    case Op::MulWideS:
      if (arithmetic != Arithmetic::Wrapping || function.type(function.operand(value, 0)) != i32)
        return {value};
      return splitWidening(value, op == Op::SExt || op == Op::MulWideS, depth);
    default:
      return {value};
    }
  }

  Value rebuild(Value original, Op op, Operands operands, Flags flags = 0) {
    builder.insertBefore(original);
    return builder.emit(op, function.type(original), operands, flags);
  }

  static Flags flagsFor(Arithmetic arithmetic) { return arithmetic == Arithmetic::Unsigned ? flag::NoUnsignedWrap : 0; }

  Sum splitAddition(Value value, Arithmetic arithmetic, unsigned depth) {
    bool isExact = arithmetic == Arithmetic::Signed                                     ? known.isSignedSum(value)
                   : arithmetic == Arithmetic::Unsigned || function.op(value) == Op::Or ? known.isUnsignedSum(value)
                                                                                        : true;
    if (!isExact)
      return {value};
    unsigned side = function.isConstant(function.operand(value, 0)); // as the address of a variable in LDS is
    Sum left = split(function.operand(value, side), arithmetic, depth);
    Value other = function.operand(value, 1 - side);
    if (std::optional<int64_t> constant = function.signedConstant(other)) {
      bool fits = *constant >= (arithmetic == Arithmetic::Unsigned ? 0 : -maxConstant) && *constant <= maxConstant;
      return fits ? Sum{left.variable, left.constant + *constant} : Sum{value};
    }
    // A signed sum that has lost a term from its middle may overflow.
    if (arithmetic == Arithmetic::Signed)
      return {value};
    Sum right = split(other, arithmetic, depth);
    if (left.constant + right.constant == 0)
      return {value};
    Op op = function.op(value) == Op::PtrAdd ? Op::PtrAdd : Op::Add;
    return {rebuild(value, op, {left.variable, right.variable}, flagsFor(arithmetic)), left.constant + right.constant};
  }

  Sum splitScaling(Value value, Arithmetic arithmetic, unsigned depth) {
    Op op = function.op(value);
    Value scaled = function.operand(value, 0);
    int64_t amount = function.signedConstant(function.operand(value, 1)).value_or(0);
    int64_t factor = op == Op::Mul ? amount : amount > 0 && amount < 30 ? int64_t(1) << amount : 0;
    if (factor <= 0 || factor > maxConstant || arithmetic == Arithmetic::Signed)
      return {value};
    if (arithmetic == Arithmetic::Unsigned && !function[value].has(flag::NoUnsignedWrap)) {
      KnownBits bits = known(scaled);
      bool staysPositive = function[value].has(flag::NoSignedWrap) && bits.isNonNegative();
      if (!staysPositive && bits.maybeOnes() > bits.mask() / factor)
        return {value};
    }
    Sum inner = split(scaled, arithmetic, depth);
    if (!inner.constant)
      return {value};
    return {rebuild(value, op, {inner.variable, function.operand(value, 1)}, flagsFor(arithmetic)),
            inner.constant * factor};
  }

  Sum splitWidening(Value value, bool isSigned, unsigned depth) {
    bool isProduct = function[value].operandCount() == 2;
    int64_t factor = isProduct ? function.signedConstant(function.operand(value, 1)).value_or(0) : 1;
    if (factor <= 0)
      return {value};
    // Both extensions are the same for a number that is not negative, so either kind of sum will do.
    Value narrow = function.operand(value, 0);
    bool isEither = function[value].has(flag::NonNegative) || known(narrow).isNonNegative();
    Sum inner = isSigned && !isEither ? Sum() : split(narrow, Arithmetic::Unsigned, depth);
    bool staysSigned = !inner.constant && (isSigned || isEither);
    if (staysSigned)
      inner = split(narrow, Arithmetic::Signed, depth);
    if (!inner.constant)
      return {value};
    if (!isProduct)
      return {rebuild(value, staysSigned ? Op::SExt : Op::ZExt, {inner.variable}), inner.constant};
    return {rebuild(value, staysSigned ? Op::MulWideS : Op::MulWideU, {inner.variable, function.operand(value, 1)}),
            inner.constant * factor};
  }

  Function& function;
  Builder builder;
  KnownBitsAnalysis known;
  std::array<IndexMap<Value, Sum>, 3> caches;
};

} // namespace

void splitOffsets(Function& function) {
  OffsetSplitter(function).run();
}

} // namespace swell::lower
