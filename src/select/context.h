#pragma once

#include "ir/analysis/dominators.h"
#include "ir/analysis/known_bits.h"
#include "select/operation.h"
#include "target/isa/opcode_info.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::select {

using target::Feature;
using target::Generation;
using target::Opcode;

/// What every pattern works with: where each ir value is, and the means to emit instructions.
///
/// Instructions are selected in order, so all of a pattern's operands are already in registers. To fold an operand's
/// instruction, a pattern just reads that instruction's own operands: whatever ends up unused is swept away.
///
/// A value is in vector registers if it is divergent, or if only a vector instruction could compute it. An `i1` is a
/// lane mask, whose bits for inactive lanes may hold anything.
class Context {
  /// A copy that the blocks up to `lastBlock` may use, if `firstBlock` dominates them.
  struct SharedCopy {
    mir::Operand operand;
    uint32_t firstBlock = 0;
    uint32_t lastBlock = 0;
    uint32_t position = 0; ///< how many instructions its block had when it was last used
  };

public:
  Context(const ir::Function& function, mir::Function& machine);

  const ir::Function& function;
  mir::Function& machine;
  const target::Subtarget& subtarget;
  ir::KnownBitsAnalysis knownBits;

  bool has(Feature feature) const { return subtarget.has(feature); }
  bool has(Opcode opcode) const { return target::hasOpcode(subtarget, opcode); }
  bool atLeast(Generation generation) const { return subtarget.generation >= generation; }
  /// The one of two scalar opcodes that suits a lane mask.
  Opcode forWave(Opcode wave32, Opcode wave64) const { return subtarget.isWave32() ? wave32 : wave64; }

  // Values of the ir.

  /// Whether `source` may be asked.
  bool isDefined(ir::Value value) const { return function.isConstant(value) || places[value].isPresent(); }
  /// Where `value` is. An `i1` constant is a full or an empty mask.
  Source source(ir::Value value) const;
  /// Where operand `index` of `user` is.
  Source source(ir::Value user, unsigned index) const { return source(function.operand(user, index)); }
  /// The bits of operand `index` of `user`, which must be a constant.
  uint64_t immediate(ir::Value user, unsigned index) const;
  /// Says where `value` is from now on: in a new result, in part of another value, or a constant. No modifiers.
  void define(ir::Value value, const Source& source);
  /// Defines the `Result` instruction, if there is one, that picks result `index` of `producer`.
  void defineResult(ir::Value producer, unsigned index, const Source& source);

  uint32_t useCount(ir::Value value) const { return uses[value]; }
  /// The first instruction that reads `value`, phis aside; or none.
  ir::Value firstUser(ir::Value value) const { return firstUsers[value]; }
  /// Whether nothing ahead of `user`, phis aside, reads `value`.
  bool isFirstUse(ir::Value value, ir::Value user) const { return firstUsers[value] == user; }
  /// Whether folding `value` into the instruction being selected removes it: it has one use, and is in this block.
  bool isFoldable(ir::Value value) const { return uses[value] == 1 && function[value].block == currentBlock; }
  bool isFoldable(ir::Value value, ir::Op op) const { return function.op(value) == op && isFoldable(value); }
  /// Whether a scalar instruction can compute `value`: it is uniform, and no operand is in vector registers.
  bool suitsScalarUnit(ir::Value value) const;

  // Banks and tuples. Copies are shared.

  /// Constants and undefined sources count as scalar.
  bool isScalar(const Source& source) const { return machine.bankOf(source.operand) == mir::Bank::Scalar; }
  /// The bits of `source`, without its modifiers, in registers of `bank`. Only a uniform source can become scalar.
  mir::Operand inBank(mir::Bank bank, const Source& source);
  mir::Operand inVector(const Source& source) { return inBank(mir::Bank::Vector, source); }
  mir::Operand inScalar(const Source& source) { return inBank(mir::Bank::Scalar, source); }
  /// Like `inBank`, for a source that its instruction overwrites: a copy is not shared.
  mir::Operand forOverwriting(mir::Bank bank, const Source& source);
  /// A source for a `Copy`, a `Join` or a `Phi`: constants stay constants, as far as those can hold them.
  mir::Operand copyable(const Source& source);
  /// Some dwords of `source`. It sees through `join`, so a part may be a constant or in another bank.
  Source part(const Source& source, unsigned first, unsigned count = 1) const;
  /// The tuple of `parts`, which is scalar if they all are.
  Source join(llvm::ArrayRef<Source> parts);

  // Instructions.

  /// Emits an ALU operation, after moving into registers whichever sources and modifiers it cannot hold. The results
  /// are new values, of the bank and size that the opcode gives them.
  mir::Instruction& emitInstruction(const Operation& operation);
  /// The same, for the first result alone.
  mir::Operand emit(const Operation& operation);
  mir::Operand emit(Opcode opcode, llvm::ArrayRef<Source> sources) { return emit(Operation(opcode, sources)); }
  /// Emits an instruction exactly as it is given.
  mir::Instruction& append(Opcode opcode, llvm::ArrayRef<mir::Operand> results = {},
                           llvm::ArrayRef<mir::Operand> sources = {});
  mir::Instruction& append(mir::Pseudo pseudo, llvm::ArrayRef<mir::Operand> results = {},
                           llvm::ArrayRef<mir::Operand> sources = {});
  mir::Instruction& append(mir::Instruction* instruction);
  /// Emits an instruction whose last source is no operand of the encoding: M0, or a register's old value.
  mir::Instruction& appendWithImplicit(Opcode opcode, llvm::ArrayRef<mir::Operand> results,
                                       llvm::ArrayRef<mir::Operand> sources);
  /// Emits an instruction that stays in its place, and has no operand but its 16 bits.
  mir::Instruction& appendOrdered(Opcode opcode, int32_t immediate = 0);
  /// The instruction that defines `operand`, or null if it is no value.
  mir::Instruction* definition(const mir::Operand& operand) const;

  /// The source that gives an instruction `value` in M0.
  mir::Operand inM0(const Source& value);

  /// Refuses `value`, naming its operation and the processor.
  [[noreturn]] void unsupported(ir::Value value) const;
  /// Refuses `value` unless the processor has `opcode`, which may be `invalid`.
  void require(Opcode opcode, ir::Value value) const { has(opcode) ? void() : unsupported(value); }

  // SCC.

  /// Defines the uniform `condition` as what the last instruction left in SCC. If that instruction is a compare, it is
  /// repeated wherever SCC is wanted.
  void defineFromScc(ir::Value condition);
  /// Whether one scalar compare decides `condition`.
  bool isScalarCompare(ir::Value condition) const { return scalarCompares.contains(condition.index); }
  /// Puts the uniform `condition` into SCC.
  void moveToScc(ir::Value condition);

  // The frame.

  /// Where a stack slot starts in the frame, in bytes of one lane.
  uint32_t slotOffset(unsigned slot) const { return slotOffsets[slot]; }

  // For the driver of selection.

  void enterBlock(ir::Block block);
  /// `source` in a new value of `bank`, made at the end of `block`, which has been selected.
  mir::Operand copyAtEnd(ir::Block block, mir::Bank bank, const Source& source);
  void setLocation(uint32_t newLocation) { location = newLocation; }

  /// What lets an instruction reuse the work of earlier ones.
  struct Checkpoint {
    llvm::DenseMap<std::pair<uint64_t, uint32_t>, SharedCopy> copies;
    llvm::DenseMap<uint32_t, const mir::Instruction*> scalarCompares;
  };
  /// Until `restore`, nothing is shared with the code before or after.
  Checkpoint isolate();
  void restore(Checkpoint checkpoint);

  ir::Block block() const { return currentBlock; }

private:
  struct Definition {
    mir::Instruction* instruction = nullptr;
    uint32_t block = 0;
  };

  void layOutFrame();
  void insert(mir::Instruction* instruction, uint32_t block);
  mir::Operand copyIn(uint32_t block, mir::Bank bank, const Source& source);
  mir::Operand readFirstLane(uint32_t block, const Source& source);
  Source applyModifiers(Source source, const target::OperandInfo& slot, bool half, bool signs);

  const ir::DominatorTree& dominators;
  IndexMap<ir::Value, uint32_t> uses;
  IndexMap<ir::Value, ir::Value> firstUsers;
  IndexMap<ir::Value, mir::Operand> places;
  std::vector<uint64_t> constants; ///< what the constants in `places` index
  IndexMap<mir::Value, Definition> definitions;
  llvm::DenseMap<std::pair<uint64_t, uint32_t>, SharedCopy> copies;
  llvm::DenseMap<uint32_t, const mir::Instruction*> scalarCompares; ///< by the ir value that each decides
  llvm::SmallVector<uint32_t, 4> latches;                           ///< of the loops around the current block
  std::vector<uint32_t> slotOffsets;
  ir::Block currentBlock;
  ir::Value conditionInScc;
  uint32_t location = 0;
};

} // namespace swell::select
