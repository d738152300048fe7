#pragma once

#include "emulator/isa/processors.h"

namespace swell::emulator {

/// What kind of instruction an opcode is, and what it touches without naming it.
enum class Flag : uint8_t {
  Salu,
  Valu,
  Vmem,
  Branch,
  Wait, ///< only delays or groups other instructions
  WaitsForCounter,
  Compare,
  Trans,
  Dot,
  Mix,
  Matrix,
  SingleFactors, ///< of a matrix product
  DoubleFactors,
  Permlane,
  Converts,
  ConvertsSmallFloats, ///< of eight or four bits, whose bytes `op_sel` chooses
  ConvertsWithScale,
  SignExtendsLiteral, ///< to 64 bits
  IgnoresExec,
  ReversedSubtract, ///< of integers
  ReversedShift,
  EndsBlock, ///< may jump or stop the wave, reads its PC or its clock, releases its registers, or counts as an export

  ReadsResult, ///< keeps a part of it, or adds to it
  Indexes,     ///< adds M0 to the number of a register
  ReadsScc,
  ReadsVcc,
  ReadsExec, ///< as a value, rather than as the mask of a vector instruction
  ReadsM0,
  ReadsM0Early, ///< on gfx9
  WritesM0,
  WritesExec,
  WritesScc,
  WritesMode,

  Load,
  Store,
  Atomic,
  FloatAtomic, ///< on f32 or f64, outside LDS
  Formatted,
  ToLds,
  SignExtends,
  D16,
  HighHalf,
  TwoAddress,
  Stride64,
};

/// What holds for an opcode on every processor.
struct Properties : target::Signature {
  EnumSet<Flag> flags;
  uint8_t accessBytes = 0; ///< of memory, for each lane and address

  bool has(Flag flag) const { return flags.has(flag); }
  bool writesMemory() const { return has(Flag::Store) || has(Flag::Atomic); }
};

const Properties& propertiesOf(target::Opcode opcode);

bool readsM0(const Processor& processor, target::Opcode opcode);

/// Whether a 16-bit result in the low half of a VGPR clears the high half.
bool zeroesHighHalf(const Chip& chip, target::Opcode opcode);

/// Whether a memory instruction is an atomic, or reaches past the caches of its compute unit.
bool isCoherent(const Processor& processor, const target::Instruction& instruction);

/// How many passes of four cycles an MFMA instruction takes.
unsigned matrixPasses(const Processor& processor, const target::Instruction& instruction);

} // namespace swell::emulator
