#pragma once

#include "ir/analysis/aliasing.h"
#include "support/index.h"
#include "target/encoding/instruction.h"

#include <span>

namespace swell::mir {

using Value = Index<struct ValueTag>;
using BlockId = ir::Block;

enum class Bank : uint8_t { Scalar, Vector, Accumulator };

constexpr target::OperandCode firstCodeOf(Bank bank) {
  return bank == Bank::Scalar ? target::sgpr(0) : bank == Bank::Vector ? target::vgpr(0) : target::agpr(0);
}
constexpr Bank bankOfRegister(target::OperandCode code) {
  return target::isVgpr(code) ? Bank::Vector : target::isAgpr(code) ? Bank::Accumulator : Bank::Scalar;
}

/// A result or source of an instruction. Allocation turns each `Value` into a `Register`.
struct Operand {
  enum class Kind : uint8_t {
    None,      ///< an absent slot
    Value,     ///< `dwords` dwords of a value, from `offset`; a result is always a whole value
    Register,  ///< before allocation, only what is never allocated: EXEC, null, the stack pointers, apertures
    Constant,  ///< inline or literal; a 64-bit literal of a pseudo-instruction is sign-extended
    Undefined, ///< any bits will do; only in pseudo-instructions, and as a tied source
    Slot,      ///< after allocation: spilled dwords, from number `payload + offset`, of the bank that `code` starts
  };
  static constexpr unsigned tieBits = 16 - target::code::bits;
  static constexpr unsigned untied = (1 << tieBits) - 1;

  uint32_t payload = 0;                                    ///< a value's index, or the literal
  uint32_t code : target::code::bits = target::code::none; ///< the register or constant; for a value, where it must be
  uint32_t offset : 5 = 0;
  uint32_t dwords : 6 = 0;
  uint32_t tiedSource : tieBits = untied; ///< a result that overwrites this source in place
  Kind kind : 3 = Kind::None;
  bool earlyClobber : 1 = false; ///< a result that overlaps no source but the one tied to it
  bool last : 1 = false;         ///< set by liveness: the value is dead after this instruction

  static constexpr Operand of(Value value, unsigned dwords, unsigned offset = 0) {
    return {.payload = value.index, .offset = offset, .dwords = dwords, .kind = Kind::Value};
  }
  static constexpr Operand registers(target::OperandCode first, unsigned dwords = 1) {
    return {.payload = Value::none, .code = first, .dwords = dwords, .kind = Kind::Register};
  }
  static constexpr Operand constant(target::Operand encoded) {
    return {.payload = encoded.literal, .code = encoded.code, .dwords = encoded.dwords, .kind = Kind::Constant};
  }
  static constexpr Operand integer(int32_t value, unsigned dwords = 1) {
    return constant(target::Operand::integer(value, dwords));
  }
  /// A word that is not made inline, however small.
  static constexpr Operand literal(uint32_t bits) { return constant({target::code::literal, 1, bits}); }
  static constexpr Operand undefined(unsigned dwords = 1) { return {.dwords = dwords, .kind = Kind::Undefined}; }

  constexpr bool isPresent() const { return kind != Kind::None; }
  constexpr bool isValue() const { return kind == Kind::Value; }
  constexpr bool isRegister() const { return kind == Kind::Register; }
  constexpr bool isConstant() const { return kind == Kind::Constant; }
  constexpr bool isLiteral() const { return isConstant() && code == target::code::literal; }
  constexpr bool isUndefined() const { return kind == Kind::Undefined; }
  constexpr bool isSlot() const { return kind == Kind::Slot; }
  constexpr bool isFixed() const { return isValue() && code != target::code::none; }
  constexpr bool isTied() const { return tiedSource != untied; }
  constexpr Value value() const { return Value(payload); }
  /// The register or the constant, as the hardware sees it.
  constexpr target::Operand physical() const {
    return {target::OperandCode(code), uint8_t(dwords), isLiteral() ? payload : 0};
  }

  /// Some dwords of this operand. Reading part of a tuple costs nothing. Not for constants.
  constexpr Operand part(unsigned first, unsigned count = 1) const {
    Operand result = *this;
    result.offset += payload != Value::none && !isUndefined() ? first : 0;
    result.code += isRegister() || isFixed() ? first : 0;
    result.dwords = count;
    return result;
  }
  /// This value, which the allocator must have in `first` at this instruction: VCC, M0, an argument register.
  constexpr Operand fixedTo(target::OperandCode first) const {
    Operand result = *this;
    result.code = first;
    return result;
  }
  constexpr Operand tiedTo(unsigned source) const {
    Operand result = *this;
    result.tiedSource = source;
    return result;
  }
  constexpr Operand early() const {
    Operand result = *this;
    result.earlyClobber = true;
    return result;
  }

  /// Whether both name the same bits, whatever their constraints.
  constexpr bool sameAs(const Operand& other) const {
    return kind == other.kind && payload == other.payload && offset == other.offset && dwords == other.dwords &&
           (isValue() || code == other.code);
  }
};
static_assert(sizeof(Operand) == 8);

/// An instruction that is no row of the table. None but `Address`, `Call` and `InlineAssembly` changes SCC.
enum class Pseudo : uint8_t {
  None, ///< a real instruction
  /// The function's first instruction. Its results, all fixed, are what registers hold on entry.
  Entry,
  /// One source for each predecessor: a constant, undefined, or (part of) a value of the result's bank. A uniform
  /// source of a vector phi is copied at the end of the predecessor.
  Phi,
  /// Any size; from a constant or any bank to the vector banks, and from a constant or a scalar to a scalar.
  /// A copy or join of nothing but constants is recomputed rather than spilled.
  Copy,
  Join,  ///< makes a tuple of its sources, each as for `Copy`; free where they can be made in place
  Split, ///< the reverse. Selection reads parts with `Operand::part` instead.
  /// The address of symbol `auxiliary` plus `modifiers.immediate`, or of its GOT entry, in a scalar pair.
  Address,
  /// Source 0 is the callee's address; the other operands are fixed. It clobbers all that the
  /// `target::CallingConvention` in `auxiliary` lets it.
  Call,
  /// `Function::assemblies[auxiliary]`. A clobber is an unused result that is fixed and early.
  InlineAssembly,
  /// Nothing is scheduled across it but the kinds in `modifiers.immediate`, a mask of `llvm.amdgcn.sched.barrier`.
  ScheduleBarrier,
  /// `llvm.amdgcn.sched.group.barrier`: the kinds, their number and the pipeline, as literals. It ends with scheduling.
  ScheduleGroup,

  // The lanes of a pixel shader that are neither helpers nor killed. The mask is a variable of the whole wave, which
  // linearisation puts into SSA form.
  GetLiveLanes,
  SetLiveLanes,
  /// Ends the wave unless SCC is set. A pixel shader first makes the export in `modifiers`, if that says `done`.
  EndUnlessScc,

  // Made by the allocator.
  ParallelCopy, ///< reads all sources, then writes all results
  Transfer,     ///< a copy to, from or between spill slots

  // Terminators. A two-way branch takes successor 0 when its condition holds.
  Jump,
  BranchOnScc, ///< uniform
  /// Divergent, on the lane mask in source 0, whose inactive bits may hold anything. With `auxiliary`, it holds in
  /// some active lane.
  BranchOnLanes,
  BranchOnExec, ///< made by linearisation: whether any lane is active
  /// Ends a kernel. In a function, source 0 is the return address and the others are fixed. A shader falls off its
  /// end when it has sources, all fixed. With `changesLanes`, one more source is what it leaves in EXEC.
  Return,
  /// Source 0 is the callee's address, fixed to registers that the ABI does not preserve; the others are fixed too.
  /// Only where every lane of the function arrives, in place of its one `Return`. A shader may have several, which
  /// jump along a chain and set EXEC as a `Return` does.
  TailCall,
  Unreachable,
};

/// What an instruction needs of the floating-point mode, if its opcode depends on the mode at all.
enum class FloatMode : uint8_t {
  Function,     ///< the mode that the function was entered with, or set itself
  Any,          ///< the same result whatever the denormal mode
  F32Denormals, ///< f32 denormals kept, as in the refinement of a division
};

/// A machine instruction, followed in memory by its results and then its sources.
///
/// A real instruction has the slots of `target::Instruction`; those at the end may be left out. Extra inputs (M0, the
/// old value under DPP or a partial write) are the last `implicitSources` sources, and are not encoded.
///
/// SCC is no operand: the table says who reads and writes it. Its reader comes after its writer in the same block,
/// with no other writer between them, and every pass keeps it so.
struct Instruction {
  target::Opcode opcode{};
  Pseudo pseudo = Pseudo::None;
  target::Encoding encoding = target::Encoding::Native; ///< `Sdwa` or a DPP form; else it is chosen after allocation
  uint32_t sourceCount = 0;
  uint16_t resultCount = 0;
  uint8_t implicitSources : 3 = 0;
  FloatMode mode : 2 = FloatMode::Function;
  bool ordered : 1 = false;      ///< never removed, and keeps its place among memory accesses and other such
  bool mergesLanes : 1 = false;  ///< a phi of lane masks where each lane takes the bit from its own predecessor
  bool optionalWait : 1 = false; ///< a wait of the memory model, which may go if nothing is outstanding
  bool changesLanes : 1 = false; ///< writes EXEC for good, where no lane waits that will run again
  bool isAbsolute : 1 = false;   ///< of `Address`: the symbol's value itself, in one or two scalars
  bool throughGot : 1 = false;   ///< of `Address`
  uint32_t auxiliary = 0;        ///< a pseudo-instruction's side data
  uint32_t location = 0;         ///< the source location, as the ir numbers it; 0 is none
  target::Modifiers modifiers;
  const ir::Footprint* footprint = &ir::anyMemory; ///< of a load, store or atomic; see `Function::keep`

  bool isReal() const { return pseudo == Pseudo::None; }
  bool is(Pseudo kind) const { return pseudo == kind; }
  bool is(target::Opcode real) const { return isReal() && opcode == real; }
  bool isTerminator() const { return pseudo >= Pseudo::Jump; }

  std::span<Operand> operands() { return {reinterpret_cast<Operand*>(this + 1), size_t(resultCount) + sourceCount}; }
  std::span<const Operand> operands() const { return const_cast<Instruction*>(this)->operands(); }
  std::span<Operand> results() { return operands().first(resultCount); }
  std::span<const Operand> results() const { return operands().first(resultCount); }
  std::span<Operand> sources() { return operands().subspan(resultCount); }
  std::span<const Operand> sources() const { return operands().subspan(resultCount); }
  Operand& result(unsigned index = 0) { return operands()[index]; }
  const Operand& result(unsigned index = 0) const { return operands()[index]; }
  Operand& source(unsigned index) { return operands()[resultCount + index]; }
  const Operand& source(unsigned index) const { return operands()[resultCount + index]; }
};
static_assert(sizeof(Instruction) == 48);

} // namespace swell::mir
