#pragma once

#include "import/alias_scopes.h"
#include "import/module_importer.h"
#include "import/types.h"
#include "ir/builder.h"

#include <llvm/ADT/DenseMap.h>

namespace llvm {
class AllocaInst;
class AtomicCmpXchgInst;
class AtomicRMWInst;
class BasicBlock;
class CallBase;
class FenceInst;
class GEPOperator;
class Instruction;
class LoadInst;
class MemIntrinsic;
class PHINode;
class StoreInst;
class User;
class VAArgInst;
class Value;
} // namespace llvm

namespace swell::import {

/// Translates the code of one function. It keeps the blocks as they are, in reverse post-order.
class FunctionImporter {
public:
  FunctionImporter(ModuleImporter& module, const llvm::Function& source, ir::Function& function);
  void run();

private:
  /// One value for each leaf of a type.
  using Values = llvm::SmallVector<ir::Value, 8>;

  // Blocks and values: function_importer.cpp.
  void importBlocks();
  void importArguments();
  void importPhi(const llvm::PHINode& phi);
  void completePhis();
  void importTerminator(const llvm::Instruction& terminator);
  ir::Value valueOf(const llvm::Value* value);
  ir::Value knownValueOf(const llvm::Value* value);
  ir::Value operand(const llvm::User& user, unsigned index);
  void appendValuesOf(Values& values, const llvm::Value* value);
  Values valuesOf(const llvm::Value* value);
  void define(const llvm::Value& value, ir::Operands leaves);
  ir::Value importConstant(const llvm::Constant* constant);
  ir::Value importCompoundConstant(const llvm::Constant* constant);
  void countValues(uint64_t count);

  // Computations: operations.cpp.
  void importInstruction(const llvm::Instruction& instruction);
  ir::Value importOperator(const llvm::User& user, unsigned opcode);
  ir::Value importArithmetic(const llvm::User& user, ir::Op op, unsigned operandCount);
  ir::Value importPointerCast(const llvm::User& user);
  ir::Value importAddrSpaceCast(const llvm::Value* pointer, const llvm::Type* to, ir::Flags flags);
  ir::Value importAddress(const llvm::GEPOperator& address);
  ir::Value offsetPointer(ir::Value pointer, const llvm::Type* type, ir::Value offset, ir::Flags flags);
  ir::Value importShuffle(const llvm::User& shuffle, llvm::ArrayRef<int> mask);
  void importAggregateOperation(const llvm::Instruction& instruction);
  ir::Instruction describeOperation(const llvm::User& user, ir::Op op, ir::Type type) const;

  // Memory: memory.cpp.
  ir::MemoryAccess describeAccess(const llvm::Instruction& instruction, const llvm::Value* pointer);
  void importLoad(const llvm::LoadInst& load);
  void importStore(const llvm::StoreInst& store);
  Values loadLeaves(llvm::Type* type, ir::Value address, const ir::MemoryAccess& memory);
  void storeLeaves(const llvm::Value* value, ir::Value address, const ir::MemoryAccess& memory, uint64_t offset);
  void importAtomic(const llvm::AtomicRMWInst& atomic);
  void importCompareAndSwap(const llvm::AtomicCmpXchgInst& atomic);
  void importFence(const llvm::FenceInst& fence);
  void importAlloca(const llvm::AllocaInst& alloca);
  ir::Value addStackSlot(uint64_t bytes, uint64_t alignment);
  void importMemoryIntrinsic(const llvm::MemIntrinsic& call);
  void noteRange(const llvm::Instruction& instruction, ir::Value value);

  // Calls: calls.cpp.
  void importCall(const llvm::CallBase& call);
  void importChain(const llvm::CallBase& call);
  void importWholeWaveCall(const llvm::CallBase& call);
  void importCallByIntrinsic(const llvm::CallBase& call, ir::Signature signature, unsigned argumentCount);
  void importInlineAsm(const llvm::CallBase& call);
  ir::Value packVariadicArguments(const llvm::CallBase& call);
  void importVariadicArgument(const llvm::VAArgInst& instruction);
  void defineResults(const llvm::CallBase& call, ir::Instruction prototype, ir::Operands operands);

  // Intrinsics: intrinsics.cpp and target_intrinsics.cpp.
  void importIntrinsic(const llvm::CallBase& call);
  ir::Value expandIntrinsic(const llvm::CallBase& call);
  ir::Value expandConstrained(const llvm::CallBase& call);
  void importOverflow(const llvm::CallBase& call);
  void importTargetIntrinsic(const llvm::CallBase& call);
  ir::Value expandTargetIntrinsic(const llvm::CallBase& call);
  ir::Value importWorkitemId(const llvm::CallBase& call, unsigned dimension);

  // Intrinsics on vectors: vector_intrinsics.cpp.
  bool importVectorIntrinsic(const llvm::CallBase& call);
  ir::Value expandReduction(const llvm::CallBase& call, ir::Op op);
  ir::Value accessLane(const llvm::CallBase& call, unsigned pointerIndex, unsigned lane, ir::Value enabled,
                       ir::Value data);
  void branchAroundMaskedAccesses();

  /// A value's translation: the value itself, or for an aggregate the place of its first leaf in `aggregates`.
  struct Translation {
    uint32_t index;
    ir::Block block; ///< of a constant, whose instructions serve only that block
  };

  ModuleImporter& module;
  const llvm::DataLayout& layout;
  const llvm::Function& source;
  ir::Function& function;
  ir::Builder builder;
  AliasScopeNumbering aliasScopes{source};
  ir::Flags floatFlags = 0; ///< those that attributes and options give every operation
  std::vector<const llvm::BasicBlock*> sourceBlocks;
  llvm::DenseMap<const llvm::Value*, Translation> translations;
  std::vector<ir::Value> aggregates;
  llvm::DenseMap<const llvm::Function*, ir::Intrinsic> intrinsics;
  std::vector<ir::Value> maskedAccesses; ///< each a Select of the access, until that gets a branch
  ir::Value variadicArguments;
  uint64_t valueCount = 0;
  unsigned constantDepth = 0;
};

} // namespace swell::import
