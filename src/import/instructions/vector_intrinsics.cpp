// Writes out LLVM's intrinsics on whole vectors, such as reductions and masked accesses, element by element.

#include "import/function_importer.h"

#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Intrinsics.h>

namespace swell::import {

using ir::Op;
using ir::Type;
using ir::Value;
namespace id = llvm::Intrinsic;

namespace {

constexpr std::pair<id::ID, Op> reductions[] = {
    {id::vector_reduce_add, Op::Add},          {id::vector_reduce_mul, Op::Mul},
    {id::vector_reduce_and, Op::And},          {id::vector_reduce_or, Op::Or},
    {id::vector_reduce_xor, Op::Xor},          {id::vector_reduce_smin, Op::SMin},
    {id::vector_reduce_smax, Op::SMax},        {id::vector_reduce_umin, Op::UMin},
    {id::vector_reduce_umax, Op::UMax},        {id::vector_reduce_fadd, Op::FAdd},
    {id::vector_reduce_fmul, Op::FMul},        {id::vector_reduce_fmin, Op::MinNum},
    {id::vector_reduce_fmax, Op::MaxNum},      {id::vector_reduce_fminimum, Op::Minimum},
    {id::vector_reduce_fmaximum, Op::Maximum},
};

} // namespace

bool FunctionImporter::importVectorIntrinsic(const llvm::CallBase& call) {
  id::ID which = call.getIntrinsicID();
  for (auto [reduction, op] : reductions) {
    if (reduction == which) {
      define(call, {expandReduction(call, op)});
      return true;
    }
  }
  auto defineLanes = [&](auto lane) {
    Values elements;
    for (unsigned i = 0; i < importType(call.getType()).lanes(); ++i)
      elements.push_back(lane(i));
    define(call, {builder.buildVector(elements)});
    return true;
  };
  auto laneOf = [&](unsigned argument, unsigned index) { return builder.extract(operand(call, argument), index); };
  auto lanesOf = [&](unsigned argument) { return builder.type(operand(call, argument)).lanes(); };
  auto position = [&] { return unsigned(function[operand(call, call.arg_size() - 1)].immediate); };

  switch (which) {
  case id::vector_reverse:
    return defineLanes([&](unsigned i) { return laneOf(0, lanesOf(0) - 1 - i); });
  case id::vector_extract:
    return defineLanes([&](unsigned i) { return laneOf(0, position() + i); });
  case id::vector_insert:
    return defineLanes(
        [&](unsigned i) { return i - position() < lanesOf(1) ? laneOf(1, i - position()) : laneOf(0, i); });
  case id::vector_interleave2:
    return defineLanes([&](unsigned i) { return laneOf(i % 2, i / 2); });
  case id::stepvector:
    return defineLanes([&](unsigned i) {
      uint64_t number = i;
      return builder.constantFromWords(importType(call.getType()).element(), {&number, 1});
    });
  case id::masked_load:
  case id::masked_gather:
    return defineLanes([&](unsigned i) { return accessLane(call, 0, i, laneOf(1, i), laneOf(2, i)); });
  case id::masked_store:
  case id::masked_scatter:
    for (unsigned i = 0; i < lanesOf(0); ++i)
      accessLane(call, 1, i, laneOf(2, i), laneOf(0, i));
    return true;
  default:
    return false;
  }
}

Value FunctionImporter::expandReduction(const llvm::CallBase& call, Op op) {
  Value vector = operand(call, call.arg_size() - 1);
  ir::Instruction step = describeOperation(call, op, importType(call.getType()));
  Values terms;
  if (call.arg_size() == 2)
    terms.push_back(operand(call, 0));
  for (unsigned i = 0; i < builder.type(vector).lanes(); ++i)
    terms.push_back(builder.extract(vector, i));
  countValues(terms.size());
  Value total = terms.front();
  for (Value term : llvm::drop_begin(terms))
    total = builder.emit(step, {total, term});
  return total;
}

/// One element of a masked access. `data` is what a store writes, or what a load that is masked off gives.
Value FunctionImporter::accessLane(const llvm::CallBase& call, unsigned pointerIndex, unsigned lane, Value enabled,
                                   Value data) {
  Type type = builder.type(data);
  if (type.bits() % 8 != 0)
    fail("a masked access to elements of type ", type, " is not supported");
  const llvm::Value* pointer = call.getArgOperand(pointerIndex);
  bool isGathered = pointer->getType()->isVectorTy();
  Value address = isGathered ? builder.extract(valueOf(pointer), lane) : valueOf(pointer);
  unsigned offset = isGathered ? 0 : lane * type.bytes();
  ir::MemoryAccess memory = describeAccess(call, pointer);
  memory.alignmentLog2 = llvm::Log2(call.getParamAlign(pointerIndex).valueOrOne());
  memory = memory.slice(offset, type.bytes());
  countValues(1);
  bool stores = call.getType()->isVoidTy();
  Value access = stores ? builder.store(address, data, memory, offset) : builder.load(type, address, memory, offset);
  maskedAccesses.push_back(builder.append({Op::Select, builder.type(access)}, {enabled, access, data}));
  return maskedAccesses.back();
}

/// Runs last, since it adds blocks, and backwards, so that splitting a block moves each instruction once.
void FunctionImporter::branchAroundMaskedAccesses() {
  for (Value select : llvm::reverse(maskedAccesses)) {
    Value access = function.operand(select, 1);
    ir::Block head = function[select].block;
    ir::Block join = function.splitBlock(select);
    ir::Block taken = function.addBlock();
    function.insert(access, taken);
    builder.insertAtEnd(head);
    builder.condBr(function.operand(select, 0), taken, join);
    builder.insertAtEnd(taken);
    builder.br(join);
    if (function.op(access) == Op::Load)
      function.replace(select, builder.phi(join, builder.type(access), {function.operand(select, 2), access}));
    else
      function.remove(select);
  }
}

} // namespace swell::import
