// Translates calls and inline assembly. Variadic arguments travel in a buffer on the caller's stack.

#include "import/function_importer.h"

#include "import/attributes.h"
#include "support/error.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace swell::import {

using ir::AddressSpace;
using ir::MemoryAccess;
using ir::Op;
using ir::Value;

namespace {

/// Each variadic argument starts at a multiple of this in the caller's buffer, whatever its type.
constexpr unsigned variadicAlignment = 4;

bool hasOnlyScalarResults(const llvm::InlineAsm& assembly) {
  return llvm::all_of(assembly.ParseConstraints(), [](const llvm::InlineAsm::ConstraintInfo& constraint) {
    return constraint.Type != llvm::InlineAsm::isOutput || llvm::all_of(constraint.Codes, [](llvm::StringRef code) {
             return code == "s" || code == "r" || code.starts_with("{s") || code.starts_with("{vcc") ||
                    code.starts_with("{exec") || code == "{m0}";
           });
  });
}

} // namespace

void FunctionImporter::defineResults(const llvm::CallBase& call, ir::Instruction prototype, ir::Operands operands) {
  Leaves leaves = leavesOf(call.getType(), layout);
  prototype.type = leaves.size() == 1 ? leaves[0].type : ir::voidType;
  Value producer = builder.append(prototype, operands);
  if (call.getType()->isIntegerTy())
    noteRange(call, producer);
  Values results;
  for (const Leaf& leaf : leaves)
    results.push_back(leaves.size() == 1 ? producer : builder.result(leaf.type, producer, unsigned(results.size())));
  define(call, results);
}

void FunctionImporter::importCall(const llvm::CallBase& call) {
  if (call.isInlineAsm())
    return importInlineAsm(call);
  const llvm::Function* callee = call.getCalledFunction();
  if (call.getIntrinsicID() == llvm::Intrinsic::amdgcn_cs_chain)
    return importChain(call);
  if (call.getIntrinsicID() == llvm::Intrinsic::amdgcn_call_whole_wave)
    return importWholeWaveCall(call);
  if (callee && callee->getIntrinsicID() != llvm::Intrinsic::not_intrinsic)
    return importIntrinsic(call);

  const llvm::FunctionType* type = call.getFunctionType();
  llvm::AttributeList attributes = call.getAttributes();
  if (callee)
    attributes = llvm::AttributeList::get(call.getContext(), {callee->getAttributes(), attributes});
  ir::Signature signature = importSignature(type, call.getCallingConv(), attributes, layout);
  if (!isCallable(signature.convention))
    fail("a kernel or a shader cannot be called");

  Values operands = {valueOf(call.getCalledOperand())};
  if (builder.type(operands[0]) != ir::i64)
    fail("a call through a ", describe(call.getCalledOperand()->getType()), " is not supported");
  for (unsigned i = 0; i < type->getNumParams(); ++i)
    appendValuesOf(operands, call.getArgOperand(i));
  if (type->isVarArg())
    operands.push_back(packVariadicArguments(call));

  ir::Instruction prototype(Op::Call, ir::voidType, 0, function.callSignatures.size());
  if (call.isTailCall() && !type->isVarArg())
    prototype.flags |= ir::flag::TailCall | (call.isMustTailCall() ? ir::flag::MustTailCall : 0);
  if (call.isNoInline() || call.cannotDuplicate())
    prototype.flags |= ir::flag::NoInline;
  if (call.doesNotAccessMemory() && !call.mayHaveSideEffects())
    prototype.flags |= ir::flag::NoMemoryEffects;
  function.callSignatures.push_back(std::move(signature));
  defineResults(call, prototype, operands);
}

/// It becomes a call whose first argument is the callee's EXEC.
void FunctionImporter::importChain(const llvm::CallBase& call) {
  constexpr unsigned lanes = 1, scalars = 2, vectors = 3, flags = 4;
  if (!function.isConstant(operand(call, flags), 0))
    fail("llvm.amdgcn.cs.chain with dynamic VGPRs is not supported");
  if (!call.getArgOperand(lanes)->getType()->isIntegerTy(function.subtarget.waveSize))
    fail("the mask of llvm.amdgcn.cs.chain must be an i", function.subtarget.waveSize);
  ir::Signature signature{ir::CallingConvention::Chain};
  for (unsigned index : {lanes, scalars, vectors})
    for (const Leaf& leaf : leavesOf(call.getArgOperand(index)->getType(), layout))
      signature.parameters.push_back({.type = leaf.type, .inRegister = index != vectors});
  importCallByIntrinsic(call, std::move(signature), vectors);
}

/// The callee's first parameter is not passed.
void FunctionImporter::importWholeWaveCall(const llvm::CallBase& call) {
  const auto& callee = *llvm::cast<llvm::Function>(call.getArgOperand(0));
  ir::Signature signature =
      importSignature(callee.getFunctionType(), callee.getCallingConv(), callee.getAttributes(), layout);
  signature.parameters.erase(signature.parameters.begin());
  importCallByIntrinsic(call, std::move(signature), call.arg_size() - 1);
}

/// The intrinsic's operands start with the callee and its arguments.
void FunctionImporter::importCallByIntrinsic(const llvm::CallBase& call, ir::Signature signature,
                                             unsigned argumentCount) {
  Values operands;
  for (unsigned index = 0; index <= argumentCount; ++index)
    appendValuesOf(operands, call.getArgOperand(index));
  if (builder.type(operands[0]) != ir::i64)
    fail("a call through a ", describe(call.getArgOperand(0)->getType()), " is not supported");
  function.callSignatures.push_back(std::move(signature));
  defineResults(call, {Op::Call, ir::voidType, ir::flag::NoInline, function.callSignatures.size() - 1}, operands);
}

void FunctionImporter::importInlineAsm(const llvm::CallBase& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  ir::InlineAsm imported{assembly.getAsmString().str(), assembly.getConstraintString().str()};
  imported.hasSideEffects = assembly.hasSideEffects();
  for (const Leaf& leaf : leavesOf(call.getType(), layout))
    imported.results.push_back(leaf.type);

  Values operands;
  for (const llvm::Value* argument : call.args()) {
    if (argument->getType()->isAggregateType())
      fail("an inline assembly operand of type ", describe(argument->getType()), " is not supported");
    operands.push_back(valueOf(argument));
  }
  ir::Instruction prototype(Op::InlineAsm, ir::voidType, 0, function.inlineAsms.size());
  if (!imported.hasSideEffects && !imported.results.empty() && !assembly.getConstraintString().contains("~{memory}"))
    prototype.flags |= ir::flag::NoMemoryEffects;
  if (hasOnlyScalarResults(assembly))
    prototype.flags |= ir::flag::ScalarResults;
  function.inlineAsms.push_back(std::move(imported));
  defineResults(call, prototype, operands);
}

Value FunctionImporter::packVariadicArguments(const llvm::CallBase& call) {
  auto slotSize = [&](unsigned index) {
    llvm::Type* type =
        call.isByValArgument(index) ? call.getParamByValType(index) : call.getArgOperand(index)->getType();
    return layout.getTypeAllocSize(type).getFixedValue();
  };
  unsigned first = call.getFunctionType()->getNumParams();
  uint64_t size = 0;
  for (unsigned i = first; i < call.arg_size(); ++i)
    size += llvm::alignTo(slotSize(i), variadicAlignment);
  Value buffer = addStackSlot(size, variadicAlignment);

  MemoryAccess memory = MemoryAccess::plain(AddressSpace::Private, 0, variadicAlignment);
  uint64_t offset = 0;
  for (unsigned i = first; i < call.arg_size(); ++i) {
    if (call.isByValArgument(i)) {
      MemoryAccess copy = memory;
      copy.sourceSpace = addressSpaceOf(call.getArgOperand(i)->getType());
      copy.sourceAlignmentLog2 = llvm::Log2(call.getParamAlign(i).valueOrOne());
      builder.access(Op::MemCopy, ir::voidType,
                     {builder.ptrAdd(buffer, offset), operand(call, i), builder.int32(uint32_t(slotSize(i)))}, copy);
    } else {
      storeLeaves(call.getArgOperand(i), buffer, memory, offset);
    }
    offset += llvm::alignTo(slotSize(i), variadicAlignment);
  }
  return builder.addrSpaceCast(buffer, AddressSpace::Private, AddressSpace::Flat, ir::flag::NonNull);
}

void FunctionImporter::importVariadicArgument(const llvm::VAArgInst& instruction) {
  Value list = operand(instruction, 0);
  MemoryAccess cursor = MemoryAccess::plain(addressSpaceOf(instruction.getOperand(0)->getType()), 8, 4);
  Value next = builder.load(ir::i64, list, cursor);
  define(instruction,
         loadLeaves(instruction.getType(), next, MemoryAccess::plain(AddressSpace::Flat, 0, variadicAlignment)));
  uint64_t size = llvm::alignTo(layout.getTypeAllocSize(instruction.getType()).getFixedValue(), variadicAlignment);
  builder.store(list, builder.ptrAdd(next, size), cursor);
}

} // namespace swell::import
