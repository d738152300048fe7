#include "ir/builder.h"
#include "ir/known_bits.h"
#include "lower/memory_passes.h"
#include "target/immediates.h"
#include "target/opcodes.h"

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>
#include <bit>

namespace swell::lower {

using namespace ir;
using target::Feature;

namespace {

target::OffsetRange offsetRangeOf(const target::Subtarget& subtarget, const Instruction& access) {
  using enum target::Opcode;
  if (isScalarLoad(access))
    return offsetRange(subtarget, s_load_b32);
  switch (access.memory.space) {
  case AddressSpace::Local:
  case AddressSpace::Region:
    return offsetRange(subtarget, ds_load_b32);
  case AddressSpace::Private:
    return offsetRange(subtarget, subtarget.has(Feature::FlatScratchInstructions) ? scratch_load_b32 : buffer_load_b32);
  case AddressSpace::Flat:
    return offsetRange(subtarget, flat_load_b32);
  default:
    return offsetRange(subtarget, subtarget.has(Feature::GlobalInstructions) ? global_load_b32
                                  : subtarget.has(Feature::FlatForGlobal)    ? flat_load_b32
                                                                             : buffer_load_b32);
  }
}

/// A 64-bit address as a sum of uniform and divergent terms.
struct Terms {
  llvm::SmallVector<Value, 4> uniform;
  llvm::SmallVector<Value, 4> divergent;
};

class AddressFitting {
public:
  explicit AddressFitting(Function& function) : function(function), builder(function), known(function) {}

  void run() {
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (isAccess(function.op(value)))
          fit(value);
  }

private:
  static constexpr unsigned maxDepth = 4;

  void fit(Value access) {
    Instruction& instruction = function[access];
    Value address = function.operand(access, 0);
    int64_t excess = excessOf(instruction);
    instruction.immediate -= excess;
    builder.insertBefore(access);
    AddressSpace space = instruction.memory.space;
    bool takesScalarBase = function.subtarget.has(Feature::GlobalInstructions) &&
                           (space == AddressSpace::Global || space == AddressSpace::Constant);
    Value rebased = takesScalarBase && function[address].divergent ? withScalarBase(address, excess) : Value();
    function.setOperand(access, 0, rebased ? rebased : builder.ptrAdd(address, excess));
  }

  /// What must leave the offset: a multiple of the range's size, so that neighbours agree on it.
  int64_t excessOf(const Instruction& access) const {
    target::OffsetRange range = offsetRangeOf(function.subtarget, access);
    int64_t offset = access.offset();
    if (range.contains(offset))
      return 0;
    int64_t step = int64_t(std::bit_floor(uint64_t(range.maximum - range.minimum + range.multiple)));
    int64_t kept = ((offset - range.minimum) & (step - 1)) + range.minimum;
    // A segment's address must not pass below zero on the way.
    bool mayWrap = isSegment(access.memory.space) && offset < 0;
    return range.contains(kept) && !mayWrap ? offset - kept : offset;
  }

  void collect(Value value, unsigned depth, Terms& terms) {
    Op op = function.op(value);
    if (!function[value].divergent)
      return terms.uniform.push_back(value);
    if ((op != Op::Add && op != Op::PtrAdd) || depth == maxDepth)
      return terms.divergent.push_back(value);
    for (Value operand : function.operands(value))
      collect(operand, depth + 1, terms);
  }

  Value withScalarBase(Value address, int64_t excess) {
    Terms terms;
    collect(address, 0, terms);
    uint64_t largest = 0;
    for (Value term : terms.divergent)
      largest += std::min<uint64_t>(known(term).maybeOnes(), uint64_t(1) << 32);
    if (terms.uniform.empty() || terms.divergent.empty() || largest >> 32)
      return {};

    Value base = terms.uniform[0];
    for (Value term : llvm::ArrayRef(terms.uniform).drop_front())
      base = builder.ptrAdd(base, term);
    Value offset = builder.int32(0);
    for (Value term : terms.divergent)
      offset = builder.add(builder.low(term), offset, flag::NoUnsignedWrap);
    // One vector addition is shorter than two scalar ones.
    if (excess > 0 && (largest + excess) >> 32 == 0)
      offset = builder.add(offset, excess, flag::NoUnsignedWrap);
    else
      base = builder.ptrAdd(base, excess);
    return builder.ptrAdd(base, builder.zext(i64, offset));
  }

  Function& function;
  Builder builder;
  KnownBitsAnalysis known;
};

} // namespace

void fitAddresses(Function& function) {
  AddressFitting(function).run();
}

} // namespace swell::lower
