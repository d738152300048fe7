#pragma once

// The columns of the instruction tables, and what follows from them on a given processor.

#include "target/encoding/signature.h"
#include "target/isa/subtarget.h"

#include <optional>
#include <string_view>

namespace swell::target {

/// A property of an opcode. The tables spell these in snake case.
enum class Flag : uint8_t {
  Salu, ///< SOP1, SOP2, SOPK and SOPC
  Valu, ///< matrix instructions included
  Vmem, ///< FLAT, global, scratch and buffer instructions
  Trans,
  Double, ///< f64 arithmetic
  Matrix,
  Dot,
  Compare,
  Shift,
  Permlane,
  Exchanges,  ///< the hardware exchanges sources 0 and 1, and then does the plain integer operation
  MixedSigns, ///< `neg` says that an integer factor is signed
  Mix,        ///< `opSelHi` makes a source an f16, and `abs` is an absolute value

  Load,
  Store,
  Atomic,        ///< neither `Load` nor `Store` is set with it
  FloatAdd,      ///< a vector memory atomic that adds floats
  FloatMinMax,   ///< or takes their minimum or maximum
  ComparesFirst, ///< before gfx11, the comparand is in the first data field
  AlwaysGds,     ///< whatever the modifier says
  ToLds,         ///< a `Load` whose data goes to LDS, at M0
  SignExtends,   ///< a narrow load
  D16,           ///< loads half a register, or has 16-bit formatted data
  HighHalf,      ///< loads or stores the high half of a register
  TwoAddress,
  Stride64,
  Formatted,

  ReadsScc,
  WritesScc,
  TestsResult, ///< SCC then says whether the result is not zero
  ReadsM0,     ///< on every processor; see `readsM0`
  WritesM0,
  ReadsVcc,  ///< without an operand: the VCC branches
  ReadsExec, ///< a scalar instruction that does. Vector instructions do, unless `IgnoresExec`
  WritesExec,
  SavesExec, ///< the result is what EXEC was
  IgnoresExec,
  CrossLane, ///< a lane's result depends on other lanes, or on which are active
  UsesMode,  ///< rounding, denormals or the IEEE bit can change the result
  WritesMode,
  SideEffects, ///< beyond its operands and memory access: never removed or reordered
  Branch,      ///< `immediate` is a distance in dwords from the next instruction
  NoFallThrough,
  Wait, ///< a wait, `s_nop`, a clause or an ALU delay

  Accumulates,    ///< source 2 is the result's register
  ReadsResult,    ///< the result's old value is an input, or partly kept, and no source repeats it
  WritesByte,     ///< two `opSel` bits choose the result's byte, the first in the place of source 2
  ZeroesHighHalf, ///< of a 16-bit result's register, on gfx9 too; see `zeroesHighHalf`
  Swaps,          ///< both results are the two sources' registers
  EarlyClobber,   ///< the result must not overlap a source (an accumulator may be the very same registers)

  SignedImmediate, ///< SOPK extends its 16 bits with their sign
  NoImmediate,     ///< SOPP ignores its 16 bits
  NoVop3,

  // What some processor allows. The functions below answer for a given one.
  Clamp,
  Omod,
  Modifiers, ///< `neg` and `abs`
  OpSel,
  Sdwa,
  Dpp,
};

/// Instructions that take about the same time.
enum class LatencyClass : uint8_t {
  Control,
  Salu,
  SaluFloat,
  Valu,
  Valu64,      ///< 64-bit shifts, moves and integer compares
  QuarterRate, ///< 32-bit multiplies and their like
  Trans,
  Double,
  DoubleTrans,
  Matrix,
  Smem,
  Lds,
  Vmem,
};

/// The type of a matrix's elements. Of `F8f6f4` factors, each instruction chooses the format.
enum class MatrixElement : uint8_t { None, I4, I8, I32, F8f6f4, Fp8, Bf8, F16, Bf16, Xf32, F32, F64 };

/// What a matrix instruction computes: `blocks` products, each of an M by K matrix A and a K by N matrix B.
struct MatrixShape {
  uint8_t m = 0;
  uint8_t n = 0;
  uint8_t k = 0; ///< of a sparse product, as if A were dense
  uint8_t blocks = 0;
  MatrixElement result = MatrixElement::None;
  MatrixElement a = MatrixElement::None;
  MatrixElement b = MatrixElement::None;
};

/// What holds for an opcode on every processor.
struct OpcodeInfo {
  uint64_t flags;
  Format format; ///< on the newest processor that has it. Only among VOP1, VOP2 and VOP3 does it vary: see `formatOf`
  LatencyClass latency;
  uint8_t resultCount;
  uint8_t sourceCount; ///< one past the last slot
  uint8_t accessBytes; ///< of memory, for each lane and address
  uint8_t dualNumber;  ///< in VOPD, or `noDual`
  Opcode commuted;     ///< the same with sources 0 and 1 exchanged: itself if commutative, or `invalid`
  Opcode inverse;      ///< the compare or branch with the opposite outcome, or `invalid`
  Opcode twin;         ///< `v_cmpx` for `v_cmp`, the `rtn` form for a DS atomic, and both ways; or `invalid`
  std::array<OperandInfo, Instruction::maxResults> results;
  std::array<OperandInfo, Instruction::maxSources> sources;
  MatrixShape matrix;

  static constexpr uint8_t noDual = 255;

  constexpr bool has(Flag flag) const { return flags >> static_cast<unsigned>(flag) & 1; }
  constexpr bool readsMemory() const { return has(Flag::Load) || has(Flag::Atomic); }
  constexpr bool writesMemory() const { return has(Flag::Store) || has(Flag::Atomic) || has(Flag::ToLds); }
  constexpr bool isSparseMatrix() const { return has(Flag::Matrix) && has(Flag::ReadsResult); }
};
static_assert(sizeof(OpcodeInfo) == 48);

extern const OpcodeInfo opcodeInfos[];

inline const OpcodeInfo& info(Opcode opcode) {
  return opcodeInfos[static_cast<uint16_t>(opcode)];
}

/// The opcode whose enumerator has this name.
std::optional<Opcode> findOpcode(std::string_view name);

/// The opcode's name in this processor's assembly.
std::string_view mnemonic(const Subtarget& subtarget, Opcode opcode);
bool hasOpcode(const Subtarget& subtarget, Opcode opcode);
/// The format of `Encoding::Native`, or `None` where the processor lacks the opcode.
Format formatOf(const Subtarget& subtarget, Opcode opcode);
/// Whether the opcode comes in this encoding, for suitable operands.
bool hasEncoding(const Subtarget& subtarget, Opcode opcode, Encoding encoding);

/// The size of an operand. A vector address is given at its largest, and so are the sources of `f8f6f4` MFMAs.
unsigned resultDwords(const Subtarget& subtarget, Opcode opcode, unsigned slot = 0);
unsigned sourceDwords(const Subtarget& subtarget, Opcode opcode, unsigned slot);

// The modifiers of the VOP3 or VOP3P encoding.
bool takesClamp(const Subtarget& subtarget, Opcode opcode);
bool takesOmod(const Subtarget& subtarget, Opcode opcode);
bool takesNeg(Opcode opcode, unsigned source);
bool takesAbs(Opcode opcode, unsigned source); ///< or `neg_hi`
bool takesOpSel(const Subtarget& subtarget, Opcode opcode);

/// How many different SGPRs and literals a vector ALU instruction may read. A mask source counts, and so does M0
/// where it is read without an operand.
unsigned constantBusLimit(const Subtarget& subtarget, Opcode opcode);

/// Whether DPP acts on source 1 rather than source 0 (llvm-project, PR 216835).
bool permutesSecondSource(const Subtarget& subtarget, Opcode opcode);

/// Whether it reads M0 without an operand, as DS instructions do before gfx9.
bool readsM0(const Subtarget& subtarget, Opcode opcode);

/// Whether a vector ALU instruction with a 16-bit result clears the high half of its register, or keeps it.
bool zeroesHighHalf(const Subtarget& subtarget, Opcode opcode);

/// How long a matrix instruction occupies its unit, in passes of four cycles.
unsigned matrixPasses(const Subtarget& subtarget, Opcode opcode, const Modifiers& modifiers = {});

} // namespace swell::target
