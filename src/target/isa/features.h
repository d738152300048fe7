#pragma once

#include <cstddef>
#include <cstdint>

namespace swell::target {

/// A family of processors that share their encodings. CDNA is `Gfx9`.
enum class Generation : uint8_t { Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12 };

/// What sets processors apart, beyond the opcodes that they have.
enum class Feature : uint8_t {
  // Registers and waves
  Wave32,
  AccumulationRegisters,
  UnifiedRegisterFile, ///< VGPRs and AGPRs share one file, and either serves matrix and memory instructions
  AlignedVectorTuples,
  NullRegister,
  ApertureRegisters, ///< `src_shared_base` and `src_private_base`
  VgprIndexMode,     ///< `s_set_gpr_idx_on`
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
  Vop3Literal, ///< a 64-bit encoding takes a literal, and the constant bus carries two values
  IntegerClamp,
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
  FastDenormalsF32,
  HalfRateF64,
  FullRateF64,
  IeeeModeBit,           ///< the mode register has the IEEE and DX10_CLAMP bits
  MinMaxHonourDenormals, ///< `v_min` and `v_max` flush as the mode says
  TrigReducedRange,      ///< `v_sin` and `v_cos` need `v_fract` first
  OcpFp8,                ///< 8-bit floats are OCP's formats, not the FNUZ ones

  // Memory
  BufferAddr64,
  FlatForGlobal, ///< no `global_*` and no `addr64`; or a choice, on gfx7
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
  Gds,
  FineGrainedRemoteAtomics, ///< device-scope atomics work on fine-grained and remote memory
  AtomicFaddReturns,        ///< floating-point additions to global memory can return the old value
  AtomicFaddDenormals,      ///< and keep f32 denormals
  Gfx90aMemoryModel,        ///< also set on its successors
  Gfx942MemoryModel,        ///< `sc0`, `sc1` and `nt`
  PreciseMemory,            ///< wait after each access; a choice

  // Kernel entry
  ArchitectedFlatScratch,
  ArchitectedSgprs, ///< work-group ids are in trap temporaries
  PackedWorkItemIds,
  KernargPreload,

  // Waits and issue
  StoreCounter,  ///< stores count apart from loads
  SplitCounters, ///< `s_wait_loadcnt` and its kin
  SplitBarriers,
  BackOffBarrier, ///< a barrier needs no wait for memory before it
  HardClauses,
  ShortClauses, ///< of at most 32 instructions, not 63
  DelayAlu,
  VmemWritesInOrder,
  ManualWaitStates,   ///< dependent instructions must keep a distance that the hardware does not check
  SeparateMatrixPipe, ///< MFMAs of f32 factors run on the vector ALU, and narrower ones beside it
  Gfx942Hazards,      ///< also set on gfx950
  Gfx950Hazards,

  // Hardware faults, named as LLVM names them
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
  DoubleMfmaMemoryHazard,
  LateStoreDataHazard,
  TransForwardingHazard,
  DstSelForwardingHazard,
  ValuSgprForwardingHazard,
  FpAtomicToDenormModeHazard,
  LateMatrixResults, ///< those of the separate pipe come one wait state later

  RequiresCodeObjectV6, ///< a generic target
};

constexpr size_t featureCapacity = 128;

} // namespace swell::target
