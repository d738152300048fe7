// Most 64-bit divisions are of sizes and indices that fit 32 bits, and dividing those costs a fifth as much. So this
// pass tests the operands and branches to a 32-bit division. It runs before legalisation, and not in functions that are
// optimised for size.

#include "ir/analysis/known_bits.h"
#include "ir/builder.h"
#include "lower/expand/expand.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::lower {
namespace {

using namespace ir;

bool isSigned(Op op) {
  return op == Op::SDiv || op == Op::SRem;
}

/// The quotients and remainders of the same two numbers in one block, which share their work.
using Divisions = llvm::SmallVector<Value, 2>;

class Bypass {
public:
  explicit Bypass(Function& function) : function(function), builder(function), known(function) {}

  bool run() {
    std::vector<Divisions> groups;
    llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, size_t> groupOf;
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        if (!mayGain(value))
          continue;
        std::span<const Value> operands = function.operands(value);
        auto [entry, isNew] = groupOf.try_emplace(
            {block.index, operands[0].index, operands[1].index, isSigned(function.op(value))}, groups.size());
        (isNew ? groups.emplace_back() : groups[entry->second]).push_back(value);
      }
    }
    // Going backwards, splitting a block moves each instruction once.
    for (const Divisions& divisions : llvm::reverse(groups))
      addShortPath(divisions);
    return !groups.empty();
  }

private:
  bool mayGain(Value value) {
    Op op = function.op(value);
    if (op < Op::UDiv || op > Op::SRem || function.type(value) != i64)
      return false;
    Value divisor = function.operand(value, 1);
    if (function.isConstant(divisor) || function.op(divisor) == Op::Shl)
      return false;
    KnownBits dividend = known(function.operand(value, 0));
    bool isShortAlready = isSigned(op) ? dividend.signedWidth() < 32 && known(divisor).signedWidth() <= 32
                                       : dividend.unsignedWidth() <= 32;
    return !isShortAlready && !((dividend.ones | known(divisor).ones) >> 32);
  }

  void addShortPath(const Divisions& divisions) {
    Value first = divisions.front();
    builder.insertBefore(first);
    Value x = function.operand(first, 0);
    Value y = function.operand(first, 1);
    Value isShort = builder.icmp(Predicate::Eq, builder.trunc(i32, builder.lshr(builder.bitOr(x, y), 32)), 0);
    Block head = function[first].block;
    Block join = function.splitBlock(first);
    Block shortPath = function.addBlock();
    Block longPath = function.addBlock();
    builder.insertAtEnd(head);
    builder.condBr(isShort, shortPath, longPath);
    for (Block path : {shortPath, longPath}) {
      builder.insertAtEnd(path);
      builder.br(join);
    }
    for (Value division : divisions) {
      Op op = function.op(division);
      builder.insertAtEnd(shortPath);
      Value dividend = builder.trunc(i32, x);
      Value narrow =
          builder.binary(op == Op::UDiv || op == Op::SDiv ? Op::UDiv : Op::URem, dividend, builder.trunc(i32, y));
      Value widened = builder.zext(i64, narrow);
      builder.insertAtEnd(longPath);
      Value wide = builder.emit(function[division], {x, y});
      function.replace(division, builder.phi(join, i64, {widened, wide}));
    }
  }

  Function& function;
  Builder builder;
  KnownBitsAnalysis known;
};

} // namespace

opt::ChangedControlFlow bypassLongDivisions(Function& function) {
  return !function.attribute("optsize") && !function.attribute("minsize") && Bypass(function).run();
}

} // namespace swell::lower
