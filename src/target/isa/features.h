#pragma once

// What sets processors apart. Passes ask for a feature, never for a processor, so each stands for one fact or rule.

#include <bitset>
#include <cstddef>
#include <cstdint>

namespace swell::target {

/// A family of processors that share their encodings. gfx6 is `Gfx7`, and CDNA is `Gfx9`.
enum class Generation : uint8_t { Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12 };

/// A property of a processor, beyond the opcodes that it has.
enum class Feature : uint8_t {
  // Registers and waves
  Wave32,
  AccumulationRegisters,
  UnifiedRegisterFile, ///< VGPRs and AGPRs share one file, and either serves matrix and memory instructions
  AlignedVectorTuples,
  NullRegister,
  ApertureRegisters, ///< `src_shared_base` and `src_private_base`
  CuMode,            ///< a work-group stays on one compute unit of its work-group processor; a choice, from gfx10
  TgSplit,           ///< a work-group may span compute units; a choice, from gfx90a
  Xnack,             ///< the target id has this setting
  Sramecc,           ///< likewise

  // Operands and encodings
  Instructions16Bit,
  PackedInstructions, ///< VOP3P, on pairs of 16-bit values
  PackedFp32,
  True16,       ///< 32-bit encodings name a 16-bit operand as a half of v0 to v127
  True16Syntax, ///< assembly spells those operands `v0.l` and `v0.h`
  InlineInverse2Pi,
  Vop3Literal,  ///< a 64-bit encoding takes a literal, and the constant bus carries two values
  WideLiterals, ///< a scalar or short vector instruction takes a literal of 64 bits
  IntegerClamp,
  DotOpSel,        ///< dot products take `op_sel`
  MfmaNegation,    ///< an f64 MFMA has `neg` in the place of `blgp`
  CompareExecOnly, ///< `v_cmpx` writes no mask besides EXEC
  Sdwa,
  SdwaScalar, ///< SDWA takes SGPRs, inline constants, `omod` and any compare result
  SdwaMac,
  Dpp,
  DppWavefrontControls, ///< `wave_shl` and its kin, and `row_bcast`
  DppRowShare,          ///< `row_share` and `row_xmask`
  Dpp8,
  Dpp64Bit, ///< `row_newbcast`, on 64-bit operands too
  Vop3Dpp,
  DppScalarSource1,
  DualIssue, ///< VOPD, in wave32
  ScalarFloat,

  // Arithmetic
  FastFmaF32,
  HalfRateF64,
  FullRateF64,
  IeeeModeBit,           ///< the mode register has the IEEE and DX10_CLAMP bits
  MinMaxHonourDenormals, ///< `v_min` and `v_max` flush as the mode says
  TrigReducedRange,      ///< `v_sin` and `v_cos` need `v_fract` first
  OcpFp8,                ///< 8-bit floats are OCP's formats, not the FNUZ ones
  FastMatrixUnit, ///< MFMAs of one block multiply 16-bit factors twice as fast as others, and 8-bit ones four times

  // Memory
  BufferAddr64,
  FlatAddresses,       ///< `flat_*`, and FLAT_SCRATCH
  ScalarLiteralOffset, ///< SMRD takes an offset of 32 bits
  FlatForGlobal,       ///< no `global_*` and no `addr64`; or a choice, on gfx7
  GlobalInstructions,
  FlatOffsets,
  FlatScratchInstructions, ///< private memory is reached by `scratch_*`, not through a buffer resource
  ScratchWithoutAddress,   ///< `scratch_*` takes an offset alone
  ScratchWithBothAddresses,
  SignedScratchAddresses,   ///< the registers of a scratch address may be negative
  ScalarOffsetAndImmediate, ///< SMEM takes both at once
  RestrictedScalarOffset,   ///< a buffer instruction's scalar offset is a register, never a constant
  UnalignedAccessMode,      ///< the runtime allows unaligned access; a choice, on by default for HSA
  UnalignedBufferAccess,
  UnalignedDsAccess,
  UnalignedScratchAccess,
  UnpackedD16, ///< 16-bit formatted buffer data takes a register for each element
  DsNeedsM0,   ///< M0 holds the limit of LDS addresses
  Ds128,       ///< LDS accesses of 96 and 128 bits may be chosen
  Gds,
  FineGrainedRemoteAtomics, ///< device-scope atomics work on fine-grained and remote memory
  AtomicFaddReturns,        ///< floating-point additions to global memory can return the old value
  AtomicFaddDenormals,      ///< and keep f32 denormals
  CacheScopeBits,           ///< `sc0`, `sc1` and `nt`
  PreciseMemory,            ///< wait after each access; a choice

  // Graphics
  LongAddressLists, ///< an image address may be scattered over 13 registers, not 5
  StrictTexelFail,  ///< a failed fetch reads as zero; a choice, on by default
  SixteenLdsBanks,  ///< interpolation takes two passes over LDS

  // Kernel entry
  ArchitectedFlatScratch,
  ArchitectedSgprs, ///< work-group ids are in trap temporaries
  PackedWorkItemIds,
  KernargPreload,
  TrapHandler, ///< where the operating system installs one

  // Waits and issue
  StoreCounter,  ///< stores count apart from loads
  SplitCounters, ///< `s_wait_loadcnt` and its kin
  SplitBarriers,
  BackOffBarrier, ///< a barrier needs no wait for memory before it
  HardClauses,
  ShortClauses, ///< of at most 32 instructions, not 63
  DelayAlu,
  VmemWritesInOrder,
  ManualWaitStates, ///< dependent instructions must keep a distance that the hardware does not check

  // Faults and hazards, mostly named as LLVM names them. A generic target has those of any one member.
  FirstFault,
  HiddenSramecc = FirstFault, ///< error correction may be on, though the target id has no such setting
  SlowF64Matrix,              ///< the 16x16 f64 MFMA takes twice the passes
  SplitMatrixPipeline,        ///< f32 MFMAs run on the vector ALU's multipliers, and have wait states of their own
  LateMfmaResult,             ///< the matrix unit's result takes one more wait state
  DoubleMfmaMemoryHazard,     ///< an f64 MFMA is no wait state ahead of a memory instruction
  LongStoreDataHazard,        ///< a wide store reads its data one wait state later
  TransForwardingHazard,
  PartialWriteForwardingHazard,
  ScalarResultForwardingHazard, ///< from a vector instruction to the next
  LaneAccessForwardingHazard,
  PackedFmaOpSelBug,   ///< `v_pk_fma_f32` at times drops a product of source 0's low half and source 1's high one
  ReversedShiftDppBug, ///< DPP permutes a shift's source 1, as it does that of every reversed integer subtraction
  MixFlushesWithF32,   ///< `v_fma_mix` flushes f16 denormals where the mode flushes f32 ones
  SgprInitBug,
  UserSgprInit16Bug,
  LdsMisalignedBug,
  FlatSegmentOffsetBug,
  NegativeScratchOffsetBug,
  NegativeUnalignedScratchOffsetBug,
  ScratchSwizzleBug, ///< with both addresses, a carry out of their low two bits goes wrong
  Offset3fBug,
  InstFwdPrefetchBug,
  MadIntraFwdBug,
  MfmaInlineLiteralBug,
  Shift64HighRegBug,
  CvtFp8Vop1Bug,
  PrivEnabledTrap2NopBug,
  VcmpxPermlaneHazard,
  VcmpxExecWarHazard,
  VmemToScalarWriteHazard,
  SmemToVectorWriteHazard,
  LdsBranchVmemWarHazard,
  ValuTransUseHazard,
  ValuPartialForwardingHazard,
  ValuMaskWriteHazard,
  ValuReadSgprHazard,
  WaitsBeforeSystemScopeStores,
  AgprMoveHazard,
  DotForwardingHazard,
  FpAtomicToDenormModeHazard,

  NegativeDsBaseBug,    ///< an LDS address is out of range if its register alone is
  ScalarLoadReadHazard, ///< SMRD reads its SGPRs too soon after they are written
  LateStoreDataRead,    ///< a store holds its data until the export counter says otherwise
  DivScaleConditionBug, ///< the condition from `v_div_scale_f64` is unusable
  FractBug,             ///< `v_fract_f64` can give 1
  AddressListClauseBug, ///< a scattered image address must not be in a clause
  ImageStoreD16Bug,     ///< packed data counts as if it were unpacked
  ImageGatherD16Bug,    ///< likewise
  ExportPriorityBug,    ///< a wave that exports must raise its priority
  RequiresCodeObjectV6, ///< a generic target
  Count,
};

using FeatureSet = std::bitset<static_cast<size_t>(Feature::Count)>;

} // namespace swell::target
