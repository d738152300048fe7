#pragma once

#include "check/reader/source.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>

// What the files that read LLVM's data structures share.

namespace llvm {
class AllocaInst;
class BasicBlock;
class CallInst;
class Constant;
class DataLayout;
class Function;
class GlobalValue;
class Type;
class Use;
class Value;
} // namespace llvm

namespace swell::check {

/// Thrown for IR that the interpreter has no form for.
struct Untranslatable {
  std::string what;
};

/// Translates the types and constants of a module, and lays out its variables.
class ModuleReader {
public:
  ModuleReader(const llvm::Module& module, Program& program);

  Type typeOf(llvm::Type* type) const;
  llvm::SmallVector<Field, 1> fieldsOf(llvm::Type* type) const;
  /// Notes in `user` the symbols that the constant names.
  Operand operandOf(const llvm::Constant* constant, Function& user);

  /// A copy of a name that lives as long as the program.
  std::string_view keep(std::string name) { return *program.names.insert(std::move(name)).first; }

  const llvm::DataLayout& layout;

private:
  void addFields(llvm::Type* type, uint64_t offset, llvm::SmallVectorImpl<Field>& fields) const;
  void evaluate(const llvm::Constant* constant, llvm::SmallVectorImpl<Scalar>& scalars);
  Scalar evaluateAddress(const llvm::Constant* constant);
  void initialise(Symbol& symbol, const llvm::Constant* constant, uint64_t offset);

  Program& program;
  llvm::DenseMap<const llvm::GlobalValue*, uint16_t> objects;
  llvm::DenseMap<const llvm::Constant*, Operand> operands;
};

void translateFunction(ModuleReader& reader, const llvm::Function& source, const Dialect& dialect, Function& function);

/// Names an operation, and gives it the meaning of that name.
void setMeaning(Operation& operation, std::string_view name);

/// Where the operations go that stand for one instruction.
struct Expansion {
  ModuleReader& module;
  Function& function;
  Block& block;
  llvm::function_ref<Operand(const Type&)> temporary;
};
/// Adds the operations that inline assembly stands for. `whole` has the call's arguments, result and flags.
void expandAssembly(const llvm::CallInst& call, const Operation& whole, const Expansion& expansion);

/// The instructions that run in all lanes, because `llvm.amdgcn.strict.wwm` takes what they compute.
llvm::DenseSet<const llvm::Instruction*> findWholeWaveInstructions(const llvm::Function& function);
/// Whether even a whole-wave instruction reads this operand in the active lanes alone.
bool isReadInActiveLanes(const llvm::Use& use);

/// The stack slots that the interpreter keeps as values.
struct Slots {
  struct Slot {
    llvm::Type* type = nullptr; ///< of every access
    std::vector<const llvm::Value*> storedValues;
  };
  llvm::DenseMap<const llvm::AllocaInst*, Slot> all;
  /// For the allocas themselves, and for their casts, loads, stores and lifetime markers.
  llvm::DenseMap<const llvm::Value*, const llvm::AllocaInst*> usedBy;
  llvm::DenseSet<const llvm::Value*> directLoads; ///< whose users can read the slot itself
};
Slots findSlots(const llvm::Function& function);
/// Whether a value lives only between instructions of its own block.
bool livesInItsBlock(const llvm::Instruction& instruction);

/// The ranks that `Edge::rank` describes.
struct BlockRanks {
  /// Of each block that can be reached; the entry has 0.
  llvm::DenseMap<const llvm::BasicBlock*, uint32_t> ofBlock;
  /// Of the edges that go back to the start of a cycle.
  llvm::DenseMap<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>, uint32_t> ofBackEdge;
};
BlockRanks rankBlocks(const llvm::Function& function);

/// Why no kernel can call the function, or nothing.
std::string obstacleToCalling(const llvm::Function& function);
/// Adds a kernel in which each lane loads the function's arguments, calls it and stores what it gives.
llvm::Function* addCallingKernel(llvm::Function& function);

/// Defines the functions and variables that the module uses and only declares. Returns whether there were any.
bool addStandIns(llvm::Module& module);

} // namespace swell::check
