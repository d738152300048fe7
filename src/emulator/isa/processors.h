#pragma once

#include "target/encoding/disassembler.h"

#include <initializer_list>
#include <string_view>
#include <vector>

namespace swell::emulator {

enum class Generation : uint8_t { Gfx6 = 6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12 };

/// What a processor has or does. Code for a generic target may count only on what all its members have.
enum class Trait : uint8_t {
  // Registers and launch state
  Wave32,
  AccumulationRegisters,
  UnifiedRegisterFile,
  PackedWorkItemIds,
  ArchitectedFlatScratch,
  ArchitectedSgprs, ///< the work-group's ids arrive in trap temporaries

  // Arithmetic
  IeeeModeBit,
  MinMaxHonourDenormals,
  TrigReducedRange,
  OcpFloat8,
  Dot2FlushesHalves,       ///< in every mode [LLVM PR 205101]
  MixFlushesWithSingles,   ///< `v_fma_mix` flushes f16 inputs where the mode flushes f32's [LLVM PR 205101]
  DppPermutesShiftedValue, ///< of a reversed shift, instead of source 0 [LLVM PR 216835]
  DppTakesScalarSource1,
  DualIssueSharesSources, ///< both halves may read one VGPR, and two moves use different ports

  // Memory
  Xnack,
  SramEcc,
  DsNeedsM0,
  UnalignedDsAccess,
  UnalignedScratchAccess,
  SignedOffsets, ///< in scratch addresses and FLAT's offset field
  ScratchByOffsetAlone,
  AtomicAddKeepsDenormals,
  FloatAtomicsReturnNothing,
  VmemWritesInOrder,
  StoreCounter,
  SplitCounters,
  UnpackedD16, ///< each channel of a formatted access with 16-bit data has a register to itself

  // Pipelines, each with the wait states of its manual
  Cdna3Pipeline, ///< CDNA 3 and later
  Cdna4Pipeline,
};

/// What a processor gets wrong. Code for a generic target must avoid what any member does.
enum class Erratum : uint8_t {
  DualIssueOverwrite,
  DualIssueParity,
  FlatSegmentOffset,
  InstructionPrefetch,
  LdsBranchVmem,
  LdsMisaligned,
  MadIntraForwarding,
  MfmaInlineAccumulator,
  NegativeScratchOffset,
  NegativeUnalignedScratchOffset,
  Offset3f,
  PackedFmaBroadcast,
  ScratchSwizzle,
  Shift64HighRegister,
  SmemToVectorWrite,
  UserSgprInit16,
  ValuMaskWrite,
  ValuPartialForwarding,
  ValuReadSgpr,
  ValuTransUse,
  VcmpxExecWar,
  VcmpxPermlane,
  VmemToScalarWrite,
};

/// A set of the at most 64 values of an enumeration.
template <typename Enum>
class EnumSet {
public:
  constexpr EnumSet(std::initializer_list<Enum> values = {}) {
    for (Enum value : values)
      set(value);
  }

  constexpr bool has(Enum value) const { return bits >> unsigned(value) & 1; }
  constexpr void set(Enum value, bool holds = true) { bits |= uint64_t(holds) << unsigned(value); }
  constexpr void operator|=(EnumSet other) { bits |= other.bits; }
  constexpr void operator&=(EnumSet other) { bits &= other.bits; }

private:
  uint64_t bits = 0;
};

/// A processor, or a generic target that stands for several.
struct Processor {
  std::string_view name;
  unsigned elfMachine = 0;
  Generation generation = Generation::Gfx7;
  uint32_t ldsBytes = 64 * 1024;
  EnumSet<Trait> traits;
  EnumSet<Erratum> errata;
  std::vector<Processor> members; ///< of a generic target

  bool has(Trait trait) const { return traits.has(trait); }
  bool has(Erratum erratum) const { return errata.has(erratum); }
  /// The real processors that run its code.
  std::span<const Processor> implementations() const { return members.empty() ? std::span(this, 1) : members; }
};

/// By its `EF_AMDGPU_MACH` number; null if it is unknown.
const Processor* findProcessor(unsigned elfMachine);
const Processor* findProcessor(std::string_view name);

/// A processor as a kernel runs on it.
struct Chip : Processor {
  Chip(const Processor& processor, unsigned waveSize)
      : Processor(processor), waveSize(waveSize), disassembler(processor.elfMachine, waveSize) {}

  unsigned waveSize;
  target::Disassembler disassembler;

  bool isWave32() const { return waveSize == 32; }
};

} // namespace swell::emulator
