// Translates one function's blocks, phis, terminators and constants, and hands other instructions to "instructions/".
// An aggregate becomes one value for each leaf. It assumes that LLVM's verifier has passed the function.

#include "import/function_importer.h"

#include "import/attributes.h"
#include "import/limits.h"
#include "ir/intrinsics.h"
#include "support/error.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

namespace swell::import {

using ir::Op;
using ir::Value;

namespace {

/// `softwqm` has helper lanes in a shader that asks for them elsewhere. That is settled here, since what asks may turn
/// out to be dead.
void settleSoftWholeQuads(ir::Function& function) {
  using enum ir::Intrinsic;
  if (!isShader(function.signature.convention))
    return;
  const bool derivesInSamples = function.signature.convention == ir::CallingConvention::PixelShader;
  bool asksForHelpers = false;
  for (Value value : IndexRange<Value>{function.valueCount()})
    asksForHelpers |= function[value].is(wqm) || (derivesInSamples && function[value].is(image_sample));
  for (Value value : IndexRange<Value>{asksForHelpers ? function.valueCount() : 0})
    if (function[value].is(softwqm))
      function[value].immediate = uint64_t(wqm);
}

/// What `llvm.loop` asks, as `ir::BlockData::unrollCount` has it.
uint16_t importUnrollPragma(const llvm::MDNode& loop) {
  uint16_t count = 0;
  for (const llvm::MDOperand& operand : loop.operands()) {
    const auto* hint = llvm::dyn_cast_or_null<llvm::MDNode>(operand);
    const std::string name = stringOperand(hint, 0);
    if (name == "llvm.loop.unroll.disable")
      return 1;
    if (name == "llvm.loop.unroll.count")
      count = uint16_t(std::min<uint32_t>(integerOperand(hint, 1), ir::BlockData::unrollFully));
    else if (name == "llvm.loop.unroll.enable" || name == "llvm.loop.unroll.full")
      count = count ? count : ir::BlockData::unrollFully;
    else if (name == "llvm.loop.disable_nonforced")
      count = count ? count : 1;
  }
  return count;
}

} // namespace

FunctionImporter::FunctionImporter(ModuleImporter& module, const llvm::Function& source, ir::Function& function)
    : module(module), layout(module.layout), source(source), function(function), builder(function) {
  static constexpr std::pair<std::string_view, ir::Flags> attributeFlags[] = {
      {"no-nans-fp-math", ir::flag::NoNans},
      {"no-infs-fp-math", ir::flag::NoInfinities},
      {"no-signed-zeros-fp-math", ir::flag::NoSignedZeros},
  };
  for (auto [attribute, flag] : attributeFlags)
    if (function.attribute(attribute) == "true")
      floatFlags |= flag;
  if (module.options.contractEverywhere)
    floatFlags |= ir::flag::AllowContract;
}

void FunctionImporter::run() {
  unsigned instructionCount = source.getInstructionCount();
  if (instructionCount > limit::functionValues)
    countValues(instructionCount);
  translations.reserve(instructionCount + source.arg_size());
  importBlocks();
  importArguments();
  for (ir::Block block : function.blocks()) {
    builder.insertAtEnd(block);
    for (const llvm::Instruction& instruction : *sourceBlocks[block.index]) {
      builder.location = module.debugInfo().locationOf(instruction.getDebugLoc().get());
      importInstruction(instruction);
    }
  }
  completePhis();
  branchAroundMaskedAccesses();
  settleSoftWholeQuads(function);
  function.variables = module.debugInfo().importVariables(source, [&](auto* value) { return knownValueOf(value); });
}

/// Unlike `valueOf`, it adds no instruction. It gives none for an aggregate, and for a value in unreachable code.
Value FunctionImporter::knownValueOf(const llvm::Value* value) {
  const llvm::Type* type = value->getType();
  if (llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(value) && !type->isVectorTy() && type->getScalarSizeInBits() <= 64)
    return valueOf(value);
  const auto found = translations.find(value);
  return found == translations.end() || type->isAggregateType() ? Value() : Value(found->second.index);
}

void FunctionImporter::countValues(uint64_t count) {
  valueCount += count;
  if (valueCount > limit::functionValues)
    fail("the function is too large: it may compute ", limit::functionValues, " scalars and vector elements");
}

void FunctionImporter::importBlocks() {
  std::vector<ir::Block> blockOf(source.getMaxBlockNumber());
  std::vector<const llvm::BasicBlock*> inInputOrder;
  for (const llvm::BasicBlock& block : source) {
    blockOf[block.getNumber()] = function.addBlock();
    inInputOrder.push_back(&block);
  }
  for (const llvm::BasicBlock& block : source) {
    ir::Block from = blockOf[block.getNumber()];
    // Nothing unwinds on a GPU.
    if (const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(block.getTerminator())) {
      function.addEdge(from, blockOf[invoke->getNormalDest()->getNumber()]);
      continue;
    }
    bool isBranch = llvm::isa<llvm::BranchInst>(block.getTerminator());
    for (const llvm::BasicBlock* successor : llvm::successors(&block)) {
      ir::Block to = blockOf[successor->getNumber()];
      if (!isBranch || !llvm::is_contained(function[from].successors, to))
        function.addEdge(from, to);
    }
  }
  std::vector<ir::Block> order = ir::reversePostOrder(function);
  function.reorderBlocks(order);
  for (ir::Block block : order)
    sourceBlocks.push_back(inInputOrder[block.index]);
}

void FunctionImporter::importArguments() {
  builder.insertAtEnd(ir::Function::entry());
  Values parameters;
  for (const ir::Parameter& parameter : function.signature.parameters) {
    parameters.push_back(builder.emit(Op::Argument, parameter.type, {}, 0, parameters.size()));
    function[parameters.back()].divergent = !function.isKernel() && !parameter.inRegister;
  }
  std::span<const Value> remaining = parameters;
  for (const llvm::Argument& argument : source.args()) {
    unsigned count = countLeaves(argument.getType());
    define(argument, remaining.first(count));
    remaining = remaining.subspan(count);
  }
  if (source.isVarArg())
    variadicArguments = remaining.front();
}

void FunctionImporter::importPhi(const llvm::PHINode& phi) {
  Values phis;
  for (const Leaf& leaf : leavesOf(phi.getType(), layout)) {
    phis.push_back(builder.append({Op::Phi, leaf.type}, {}));
    countValues(uint64_t(leaf.type.lanes() - 1) * phi.getNumIncomingValues());
  }
  define(phi, phis);
}

void FunctionImporter::completePhis() {
  std::vector<const llvm::Value*> incoming(source.getMaxBlockNumber());
  Values leaves;
  for (ir::Block block : function.blocks()) {
    for (const llvm::PHINode& phi : sourceBlocks[block.index]->phis()) {
      for (unsigned i = 0; i < phi.getNumIncomingValues(); ++i)
        incoming[phi.getIncomingBlock(i)->getNumber()] = phi.getIncomingValue(i);
      Values phis = valuesOf(&phi);
      for (ir::Block predecessor : function[block].predecessors) {
        builder.insertBefore(function.terminator(predecessor));
        leaves.clear();
        appendValuesOf(leaves, incoming[sourceBlocks[predecessor.index]->getNumber()]);
        for (unsigned i = 0; i < phis.size(); ++i)
          function.addOperand(phis[i], leaves[i]);
      }
    }
  }
}

void FunctionImporter::importTerminator(const llvm::Instruction& terminator) {
  Values operands;
  Op op = Op::Br;
  switch (terminator.getOpcode()) {
  case llvm::Instruction::Br:
    if (function[builder.block()].successors.size() == 2) {
      op = Op::CondBr;
      operands.push_back(valueOf(llvm::cast<llvm::BranchInst>(terminator).getCondition()));
    }
    break;
  case llvm::Instruction::Switch:
    if (const auto& choice = llvm::cast<llvm::SwitchInst>(terminator); choice.getNumCases() > 0) {
      op = Op::Switch;
      operands.push_back(valueOf(choice.getCondition()));
      for (const auto& entry : choice.cases())
        operands.push_back(valueOf(entry.getCaseValue()));
    }
    break;
  case llvm::Instruction::Invoke:
    importCall(llvm::cast<llvm::CallBase>(terminator));
    break;
  case llvm::Instruction::Ret:
    op = Op::Ret;
    if (terminator.getNumOperands() > 0)
      appendValuesOf(operands, terminator.getOperand(0));
    break;
  case llvm::Instruction::Unreachable:
    op = Op::Unreachable;
    break;
  default:
    fail("the instruction '", terminator.getOpcodeName(), "' is not supported");
  }
  builder.append({op, ir::voidType}, operands);
  if (const llvm::MDNode* loop = terminator.getMetadata(llvm::LLVMContext::MD_loop))
    for (ir::Block header : function[builder.block()].successors)
      if (header <= builder.block())
        function[header].unrollCount = importUnrollPragma(*loop);
}

Value FunctionImporter::valueOf(const llvm::Value* value) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value))
    return importConstant(constant);
  auto found = translations.find(value);
  if (found == translations.end())
    fail("an operand of type ", describe(value->getType()), " is not supported");
  return Value(found->second.index);
}

Value FunctionImporter::operand(const llvm::User& user, unsigned index) {
  return valueOf(user.getOperand(index));
}

void FunctionImporter::appendValuesOf(Values& values, const llvm::Value* value) {
  if (!value->getType()->isAggregateType())
    return values.push_back(valueOf(value));
  unsigned count = countLeaves(value->getType());
  countValues(count);
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
    for (unsigned i = 0; const llvm::Constant* member = constant->getAggregateElement(i); ++i)
      appendValuesOf(values, member);
  } else {
    auto first = aggregates.begin() + translations.lookup(value).index;
    values.append(first, first + count);
  }
}

FunctionImporter::Values FunctionImporter::valuesOf(const llvm::Value* value) {
  Values values;
  appendValuesOf(values, value);
  return values;
}

void FunctionImporter::define(const llvm::Value& value, ir::Operands leaves) {
  for (Value leaf : leaves) {
    const ir::Type type = function.type(leaf);
    // A wide product multiplies each word by half of the other's words.
    const uint64_t work = function.op(leaf) == Op::Mul ? std::max(type.elementBits() / 64, 1u) : 1;
    countValues(work * std::max(type.lanes(), type.dwords()));
  }
  if (value.getType()->isAggregateType()) {
    translations.try_emplace(&value, Translation{uint32_t(aggregates.size())});
    aggregates.insert(aggregates.end(), leaves.begin(), leaves.end());
  } else if (!leaves.empty()) {
    translations.try_emplace(&value, Translation{leaves[0].index});
  }
}

Value FunctionImporter::importConstant(const llvm::Constant* constant) {
  ir::Type type = importType(constant->getType());
  auto fromBits = [&](const llvm::APInt& bits) {
    Value element = builder.constantFromWords(type.element(), {bits.getRawData(), bits.getNumWords()});
    return type.isVector() ? builder.splat(type.lanes(), element) : element;
  };
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(constant))
    return fromBits(integer->getValue());
  if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(constant))
    return fromBits(number->getValueAPF().bitcastToAPInt());
  if (llvm::isa<llvm::UndefValue>(constant))
    return builder.undef(type);

  if (auto found = translations.find(constant); found != translations.end() && found->second.block == builder.block())
    return Value(found->second.index);
  if (++constantDepth > limit::nesting)
    fail("a constant is nested more than ", limit::nesting, " deep");
  countValues(type.lanes());
  Value value = constant->isNullValue() ? builder.constantFromWords(type, {}) : importCompoundConstant(constant);
  --constantDepth;
  translations[constant] = {value.index, builder.block()};
  return value;
}

Value FunctionImporter::importCompoundConstant(const llvm::Constant* constant) {
  ir::Type type = importType(constant->getType());
  if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(constant))
    return builder.emit(Op::GlobalAddress, type, {}, 0, module.symbolOf(*global).index);
  if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(constant))
    return importOperator(*expression, expression->getOpcode());
  if (llvm::isa<llvm::DSOLocalEquivalent, llvm::NoCFIValue>(constant))
    return operand(*constant, 0);
  if (!constant->getType()->isVectorTy())
    fail(llvm::isa<llvm::BlockAddress>(constant) ? "'blockaddress'" : "this kind of constant", " is not supported");
  Values elements;
  for (unsigned i = 0; i < type.lanes(); ++i)
    elements.push_back(importConstant(constant->getAggregateElement(i)));
  return builder.buildVector(elements);
}

} // namespace swell::import
