// Regroups a divergent global address as a uniform base plus an unsigned dword, which `global_*` instructions add for
// free. Known bits must show that the divergent terms fit in that dword. It assumes legal IR and known divergence.

#include "ir/analysis/known_bits.h"
#include "ir/builder.h"
#include "lower/addressing/addressing.h"

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>

namespace swell::lower {

using namespace ir;

namespace {

/// A 64-bit address as a sum of uniform and divergent terms.
struct Terms {
  llvm::SmallVector<Value, 4> uniform;
  llvm::SmallVector<Value, 4> divergent;
};

class Rebasing {
public:
  explicit Rebasing(Function& function) : function(function), builder(function), known(function) {}

  void run() {
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        AddressSpace space = function[value].memory.space;
        if (isAccess(function.op(value)) && (space == AddressSpace::Global || space == AddressSpace::Constant))
          rebase(value);
      }
    }
  }

private:
  /// Each level may double the terms of an address.
  static constexpr unsigned maxDepth = 4;

  void collect(Value value, unsigned depth, Terms& terms) {
    Op op = function.op(value);
    if (!function[value].divergent)
      return terms.uniform.push_back(value);
    if ((op != Op::Add && op != Op::PtrAdd) || depth == maxDepth)
      return terms.divergent.push_back(value);
    for (Value operand : function.operands(value))
      collect(operand, depth + 1, terms);
  }

  void rebase(Value access) {
    Terms terms;
    collect(function.operand(access, 0), 0, terms);
    if (terms.uniform.empty() || terms.divergent.empty() || terms.uniform.size() + terms.divergent.size() == 2)
      return;
    uint64_t largest = 0;
    for (Value term : terms.divergent)
      largest += std::min<uint64_t>(known(term).maybeOnes(), uint64_t(1) << 32);
    if (largest > UINT32_MAX)
      return;

    builder.insertBefore(access);
    Value base = terms.uniform[0];
    for (Value term : llvm::ArrayRef(terms.uniform).drop_front())
      base = builder.ptrAdd(base, term);
    Value offset = builder.int32(0);
    for (Value term : terms.divergent)
      offset = builder.add(builder.low(term), offset, flag::NoUnsignedWrap);
    function.setOperand(access, 0, builder.ptrAdd(base, builder.zext(i64, offset)));
  }

  Function& function;
  Builder builder;
  KnownBitsAnalysis known;
};

} // namespace

void formScalarBases(Function& function) {
  if (function.subtarget.has(target::Feature::GlobalInstructions))
    Rebasing(function).run();
}

} // namespace swell::lower
