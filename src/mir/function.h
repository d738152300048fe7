#pragma once

#include "mir/instruction.h"
#include "mir/variables.h"
#include "target/abi/abi.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Allocator.h>

#include <algorithm>
#include <string>
#include <vector>

namespace swell::mir {

struct ValueInfo {
  Bank bank;
  uint8_t dwords;
};

/// Phis, other instructions, and a terminator. Until linearisation the edges are those that a lane takes, and
/// from then on those that the wave takes.
struct Block {
  std::vector<Instruction*> instructions;
  llvm::SmallVector<BlockId, 2> predecessors;
  llvm::SmallVector<BlockId, 2> successors; ///< distinct
  bool divergentLoop = false;               ///< on a loop's header: lanes may leave at different times

  Instruction& terminator() const { return *instructions.back(); }
  std::span<Instruction* const> phis() const;
  /// The position of `predecessor` among the predecessors, and so among each phi's sources.
  unsigned indexOfPredecessor(BlockId predecessor) const;
};

/// An instruction of inline assembly. Operand N of the `InlineAssembly`, counting results and then sources, is the
/// code `firstPlaceholder + N`, with the first dword taken of it in `literal`.
struct AssemblyInstruction {
  static constexpr target::OperandCode firstPlaceholder = target::code::end;

  target::Instruction instruction;
  int32_t branchTarget = -1; ///< an index in the same assembly, up to its size
};

/// A function's private memory. Selection lays out its objects from offset 0; spills and saved registers follow.
///
/// A kernel's frame starts at address 0. A function's starts at the frame pointer if `usesFramePointer()`, else at the
/// stack pointer; the allocator writes the code that sets and restores both. Outgoing arguments are at the stack
/// pointer. Without `FlatScratchInstructions`, both count bytes of the whole wave and s[0:3] is the buffer resource.
struct Frame {
  uint32_t objectBytes = 0;
  uint32_t alignment = 4;
  bool hasCalls = false;
  bool hasDynamicObjects = false;    ///< the code moves the stack pointer itself
  bool hasIncomingArguments = false; ///< on the stack, which `basePointer` reaches if the frame is realigned
  /// What a kernel runs before all else if it turns out to need private memory. It must keep `Entry`'s results.
  std::vector<target::Instruction> scratchSetUp;
  /// Under Mesa: the symbols whose values its first two literals take, which are the scratch address.
  std::array<ir::SymbolId, 2> scratchSymbols;

  static constexpr uint32_t stackAlignment = target::abi::stackAlignment;
  static constexpr target::OperandCode resource = target::abi::scratchResource;
  static constexpr target::OperandCode stackPointer = target::abi::stackPointer;
  static constexpr target::OperandCode framePointer = target::abi::framePointer;
  static constexpr target::OperandCode basePointer = target::abi::basePointer;

  bool isRealigned() const { return alignment > stackAlignment; }
  bool usesFramePointer() const { return hasCalls || hasDynamicObjects || isRealigned(); }
  /// The register that a callable function's frame starts at.
  target::OperandCode base() const { return usesFramePointer() ? framePointer : stackPointer; }
};

/// The most that a function may use, from its attributes and its work-group size.
struct Limits {
  uint16_t sgprs = 102;   ///< without VCC and the other special registers
  uint16_t vgprs = 256;   ///< with a unified file, the accumulation registers count too
  uint8_t waves = 20;     ///< on one SIMD, as LDS and attributes allow: saving registers beyond that gains nothing
  uint8_t groupWaves = 1; ///< of one work-group on one SIMD, which barriers keep in step
};

enum class FunctionKind : uint8_t { Kernel, Shader, Callable };

/// The two bits of a denormal field of the mode register, or a mode that is only known at run time.
enum class Denormals : uint8_t { Flushed = 0, InputsKept = 1, ResultsKept = 2, Kept = 3, Dynamic = 4 };

/// Machine code in SSA form.
///
/// Blocks are in topological order but for back edges. A loop is the range from its header to its one latch, and is
/// entered from one preheader, which ends in a jump. Dominator subtrees are contiguous, except that blocks which leave
/// a loop come after it. Critical edges are allowed. A divergent loop's values leave it only through phis.
///
/// The allocator aligns scalar tuples, and vector tuples where the processor demands it. An operand that is part of a
/// tuple must start at an offset which keeps that alignment.
class Function {
public:
  explicit Function(const target::Subtarget& subtarget) : subtarget(subtarget) {}

  const target::Subtarget& subtarget;
  std::string name;
  FunctionKind kind = FunctionKind::Kernel;
  target::CallingConvention convention = target::CallingConvention::Function; ///< says what a callable preserves
  Denormals f32Denormals = Denormals::Kept;
  Denormals f16F64Denormals = Denormals::Kept;
  Limits limits;
  Frame frame;
  /// How many VGPRs the code names itself, from v0, to compute in all lanes. The allocator moves them out of the way.
  uint8_t wholeWaveVgprs = 0;
  unsigned scalarPressure = 0; ///< the most scalar dwords live at once, as far as the scheduler knows
  IndexMap<BlockId, Block> blocks;
  IndexMap<Value, ValueInfo> values;
  std::vector<std::vector<AssemblyInstruction>> assemblies;
  std::vector<VariablePiece> variablePieces;

  uint32_t blockCount() const { return blocks.size(); }
  const Block& operator[](BlockId id) const { return blocks[id]; }
  IndexRange<BlockId> blockIds() const { return {blocks.size()}; }
  IndexRange<Value> valueIds() const { return {values.size()}; }

  bool hasValuesIn(Bank bank) const { return std::ranges::find(values, bank, &ValueInfo::bank) != values.end(); }

  /// A new value, as an operand.
  Operand newValue(Bank bank, unsigned dwords = 1) { return Operand::of(values.add({bank, uint8_t(dwords)}), dwords); }
  Operand newLaneMask() { return newValue(Bank::Scalar, subtarget.laneMaskDwords()); }
  Operand whole(Value value) const { return Operand::of(value, values[value].dwords); }
  Operand exec() const { return Operand::registers(target::code::exec, subtarget.laneMaskDwords()); }

  /// The bank of a value or register. Constants count as scalar.
  Bank bankOf(const Operand& operand) const {
    return operand.isValue() ? values[operand.value()].bank : bankOfRegister(operand.code);
  }

  /// A new instruction that is in no block yet.
  Instruction* create(target::Opcode opcode, llvm::ArrayRef<Operand> results, llvm::ArrayRef<Operand> sources);
  Instruction* create(Pseudo pseudo, llvm::ArrayRef<Operand> results = {}, llvm::ArrayRef<Operand> sources = {});
  /// A new instruction like `model`, with other operands.
  Instruction* create(const Instruction& model, llvm::ArrayRef<Operand> results, llvm::ArrayRef<Operand> sources);

  /// A copy that lasts as long as the function.
  const ir::Footprint* keep(const ir::Footprint& footprint) { return new (arena) ir::Footprint(footprint); }

  void addEdge(BlockId from, BlockId to);

  /// What the number of the first register of such a tuple must be a multiple of.
  unsigned alignmentOf(Bank bank, unsigned dwords) const {
    if (bank == Bank::Scalar)
      return dwords > 2 ? 4 : dwords;
    return dwords > 1 && subtarget.has(target::Feature::AlignedVectorTuples) ? 2 : 1;
  }

private:
  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 32768> arena;
};

} // namespace swell::mir
