// The table of processors. A family is its ancestor with features added and removed; generic targets are derived.

#include "target/isa/subtarget.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

namespace swell::target {
namespace {

using enum Feature;

FeatureSet with(FeatureSet features, std::initializer_list<Feature> added,
                std::initializer_list<Feature> removed = {}) {
  for (Feature feature : added)
    features.set(static_cast<size_t>(feature));
  for (Feature feature : removed)
    features.reset(static_cast<size_t>(feature));
  return features;
}

/// What a family of processors has in common.
struct Family {
  Generation generation;
  FeatureSet features;
  uint16_t vgprsPerSimd = 256;
  uint8_t vgprGranule = 4;
  uint8_t maxWavesPerSimd = 10;
  uint32_t ldsBytes = 65536;

  Processor member(std::string_view name, uint16_t elfMachine, InstructionSet set,
                   std::initializer_list<Feature> added = {}) const {
    return {name,        generation,      set,     with(features, added), elfMachine, vgprsPerSimd,
            vgprGranule, maxWavesPerSimd, ldsBytes};
  }
};

std::vector<Processor> listChips() {
  using enum InstructionSet;

  FeatureSet ci = with({}, {BufferAddr64, FlatAddresses, ScalarLiteralOffset, StrictTexelFail, DsNeedsM0, Gds,
                            IeeeModeBit, TrigReducedRange, UnalignedBufferAccess, CuMode, VmemWritesInOrder,
                            UnalignedAccessMode, Ds128, TrapHandler, ManualWaitStates});
  FeatureSet vi = with(ci,
                       {Instructions16Bit, InlineInverse2Pi, IntegerClamp, Sdwa, SdwaMac, Dpp, DppWavefrontControls,
                        FlatForGlobal, ReversedShiftDppBug},
                       {BufferAddr64, ScalarLiteralOffset});
  FeatureSet vega = with(vi,
                         {PackedInstructions, SdwaScalar, ApertureRegisters, GlobalInstructions, FlatOffsets,
                          ScalarOffsetAndImmediate, UnalignedDsAccess, UnalignedScratchAccess, MinMaxHonourDenormals,
                          FastFmaF32, DotOpSel, Xnack, NegativeScratchOffsetBug, ImageGatherD16Bug},
                         {SdwaMac, DsNeedsM0, TrigReducedRange, FlatForGlobal});
  FeatureSet cdna2 = with(vega,
                          {AccumulationRegisters, UnifiedRegisterFile, AlignedVectorTuples, PackedFp32, Dpp64Bit,
                           Sramecc, FullRateF64, AtomicFaddReturns, PackedWorkItemIds, KernargPreload, BackOffBarrier,
                           MixFlushesWithF32, DoubleMfmaMemoryHazard, DotForwardingHazard, Shift64HighRegBug},
                          {Gds});
  FeatureSet cdna3 =
      with(cdna2,
           {FlatScratchInstructions, ArchitectedFlatScratch, ScratchWithoutAddress, ScratchWithBothAddresses,
            CacheScopeBits, FineGrainedRemoteAtomics, AtomicFaddDenormals, MfmaNegation, FastMatrixUnit,
            SplitMatrixPipeline, LongStoreDataHazard, TransForwardingHazard, PartialWriteForwardingHazard,
            ScalarResultForwardingHazard, LaneAccessForwardingHazard},
           {DotOpSel, DoubleMfmaMemoryHazard});
  FeatureSet cdna4 = with(cdna3, {OcpFp8, SlowF64Matrix, LateMfmaResult, PackedFmaOpSelBug});
  FeatureSet navi =
      with(vega,
           {Wave32, NullRegister, Vop3Literal, CompareExecOnly, DppRowShare, Dpp8, StoreCounter, HardClauses,
            BackOffBarrier, FpAtomicToDenormModeHazard},
           {DppWavefrontControls, CuMode, Xnack, NegativeScratchOffsetBug, ManualWaitStates, ImageGatherD16Bug});
  FeatureSet rdna1 =
      with(navi, {Xnack, AddressListClauseBug, LdsMisalignedBug, FlatSegmentOffsetBug,
                  NegativeUnalignedScratchOffsetBug, Offset3fBug, InstFwdPrefetchBug, VcmpxPermlaneHazard,
                  VcmpxExecWarHazard, VmemToScalarWriteHazard, SmemToVectorWriteHazard, LdsBranchVmemWarHazard});
  FeatureSet rdna2 = with(navi, {ScratchWithoutAddress, LongAddressLists});
  FeatureSet rdna3 =
      with(rdna2,
           {True16, True16Syntax, Vop3Dpp, DualIssue, DelayAlu, ShortClauses, FlatScratchInstructions,
            ArchitectedFlatScratch, ScratchWithBothAddresses, ScratchSwizzleBug, PackedWorkItemIds, AtomicFaddReturns,
            AtomicFaddDenormals, VcmpxPermlaneHazard, ValuPartialForwardingHazard, ValuMaskWriteHazard},
           {LongAddressLists, Sdwa, SdwaScalar, DotOpSel, ReversedShiftDppBug, FpAtomicToDenormModeHazard});
  FeatureSet rdna35 = with(rdna3, {ScalarFloat, DppScalarSource1});
  FeatureSet rdna4 =
      with(rdna35,
           {OcpFp8, SignedScratchAddresses, RestrictedScalarOffset, FineGrainedRemoteAtomics, ArchitectedSgprs,
            SplitCounters, SplitBarriers, ValuReadSgprHazard, WaitsBeforeSystemScopeStores},
           {True16Syntax, IeeeModeBit, Gds, VmemWritesInOrder, ScratchSwizzleBug, ValuPartialForwardingHazard,
            ValuMaskWriteHazard});
  rdna35 = with(rdna35, {ExportPriorityBug});
  rdna3 = with(rdna3, {MadIntraFwdBug, ValuTransUseHazard, PrivEnabledTrap2NopBug});

  FeatureSet si = with(ci,
                       {NegativeDsBaseBug, ScalarLoadReadHazard, LateStoreDataRead, DivScaleConditionBug, FractBug,
                        LaneAccessForwardingHazard},
                       {FlatAddresses, ScalarLiteralOffset, UnalignedBufferAccess, Ds128});

  Family gfx6{Generation::Gfx7, si, 256, 4, 10, 32768};
  Family gfx7{Generation::Gfx7, ci};
  Family gfx8{Generation::Gfx8, vi};
  Family gfx9{Generation::Gfx9, vega};
  Family gfx90a{Generation::Gfx9, cdna2, 512, 8, 8};
  Family gfx94{Generation::Gfx9, cdna3, 512, 8, 8};
  Family gfx95{Generation::Gfx9, cdna4, 512, 8, 8, 163840};
  Family gfx101{Generation::Gfx10, rdna1, 512, 4, 20};
  Family gfx103{Generation::Gfx10, rdna2, 512, 8, 16};
  Family gfx110{Generation::Gfx11, rdna3, 512, 8, 16};
  Family gfx110Large{Generation::Gfx11, rdna3, 768, 12, 16};
  Family gfx115{Generation::Gfx11, rdna35, 512, 8, 16};
  Family gfx115Large{Generation::Gfx11, rdna35, 768, 12, 16};
  Family gfx12{Generation::Gfx12, rdna4, 768, 12, 16};

  return {
      gfx6.member("gfx600", 0x20, Gfx600, {FastFmaF32, HalfRateF64}),
      gfx6.member("gfx601", 0x21, Gfx600),
      gfx6.member("gfx602", 0x3a, Gfx600),
      gfx7.member("gfx700", 0x22, Gfx700),
      gfx7.member("gfx701", 0x23, Gfx700, {FastFmaF32, HalfRateF64}),
      gfx7.member("gfx702", 0x24, Gfx700, {FastFmaF32, SixteenLdsBanks}),
      gfx7.member("gfx703", 0x25, Gfx700, {SixteenLdsBanks}),
      gfx7.member("gfx704", 0x26, Gfx700),
      gfx7.member("gfx705", 0x3b, Gfx700, {SixteenLdsBanks}),
      gfx8.member("gfx801", 0x28, Gfx801, {FastFmaF32, HalfRateF64, Xnack, UnpackedD16}),
      gfx8.member("gfx802", 0x29, Gfx801, {SgprInitBug, UnpackedD16}),
      gfx8.member("gfx803", 0x2a, Gfx801, {UnpackedD16}),
      gfx8.member("gfx805", 0x3c, Gfx801, {SgprInitBug, UnpackedD16}),
      gfx8.member("gfx810", 0x2b, Gfx801, {Xnack, SixteenLdsBanks, ImageStoreD16Bug, ImageGatherD16Bug}),
      gfx9.member("gfx900", 0x2c, Gfx900),
      gfx9.member("gfx902", 0x2d, Gfx900),
      gfx9.member("gfx904", 0x2e, Gfx904),
      gfx9.member("gfx906", 0x2f, Gfx906, {HalfRateF64, Sramecc}),
      gfx9.member("gfx908", 0x30, Gfx908,
                  {HalfRateF64, Sramecc, AccumulationRegisters, MfmaInlineLiteralBug, AgprMoveHazard}),
      gfx9.member("gfx909", 0x31, Gfx900),
      gfx90a.member("gfx90a", 0x3f, Gfx90a),
      gfx9.member("gfx90c", 0x32, Gfx900),
      gfx94.member("gfx942", 0x4c, Gfx942, {CvtFp8Vop1Bug}),
      gfx95.member("gfx950", 0x4f, Gfx950),
      gfx101.member("gfx1010", 0x33, Gfx1010),
      gfx101.member("gfx1011", 0x34, Gfx1011),
      gfx101.member("gfx1012", 0x35, Gfx1011),
      gfx101.member("gfx1013", 0x42, Gfx1010),
      gfx103.member("gfx1030", 0x36, Gfx1030),
      gfx103.member("gfx1031", 0x37, Gfx1030),
      gfx103.member("gfx1032", 0x38, Gfx1030),
      gfx103.member("gfx1033", 0x39, Gfx1030),
      gfx103.member("gfx1034", 0x3e, Gfx1030),
      gfx103.member("gfx1035", 0x3d, Gfx1030),
      gfx103.member("gfx1036", 0x45, Gfx1030),
      gfx110Large.member("gfx1100", 0x41, Gfx1100, {UserSgprInit16Bug}),
      gfx110Large.member("gfx1101", 0x46, Gfx1100),
      gfx110.member("gfx1102", 0x47, Gfx1100, {UserSgprInit16Bug}),
      gfx110.member("gfx1103", 0x44, Gfx1100),
      gfx115.member("gfx1150", 0x43, Gfx1150),
      gfx115Large.member("gfx1151", 0x4a, Gfx1150),
      gfx115.member("gfx1152", 0x55, Gfx1150),
      gfx115.member("gfx1153", 0x58, Gfx1150),
      gfx12.member("gfx1200", 0x48, Gfx1200),
      gfx12.member("gfx1201", 0x4e, Gfx1200),
  };
}

/// A target whose code runs on all the processors whose instruction sets lie in a range.
struct Generic {
  std::string_view name;
  uint16_t elfMachine;
  InstructionSet instructionSet;
  InstructionSet firstMemberSet;
  InstructionSet lastMemberSet;
};

constexpr Generic generics[] = {
    {"gfx9-generic", 0x51, InstructionSet::Gfx9Generic, InstructionSet::Gfx900, InstructionSet::Gfx906},
    {"gfx9-4-generic", 0x5f, InstructionSet::Gfx94Generic, InstructionSet::Gfx942, InstructionSet::Gfx950},
    {"gfx10-1-generic", 0x52, InstructionSet::Gfx1010, InstructionSet::Gfx1010, InstructionSet::Gfx1011},
    {"gfx10-3-generic", 0x53, InstructionSet::Gfx1030, InstructionSet::Gfx1030, InstructionSet::Gfx1030},
    {"gfx11-generic", 0x54, InstructionSet::Gfx1100, InstructionSet::Gfx1100, InstructionSet::Gfx1150},
    {"gfx12-generic", 0x59, InstructionSet::Gfx1200, InstructionSet::Gfx1200, InstructionSet::Gfx1200},
};

/// A generic target can do what all its members can, has the faults of each, and the least of every resource.
Processor worstCaseOf(const Generic& generic, std::span<const Processor> chips) {
  const FeatureSet faults = FeatureSet().set() << static_cast<size_t>(FirstFault);
  auto isMember = [&](const Processor& chip) {
    return chip.instructionSet >= generic.firstMemberSet && chip.instructionSet <= generic.lastMemberSet;
  };
  Processor worst = *std::ranges::find_if(chips, isMember);
  for (const Processor& chip : chips) {
    if (!isMember(chip))
      continue;
    if ((worst.features ^ chip.features)[static_cast<size_t>(Sramecc)])
      worst.features = with(worst.features, {HiddenSramecc});
    worst.features = (worst.features & chip.features) | ((worst.features | chip.features) & faults);
    if (chip.vgprsPerSimd < worst.vgprsPerSimd) {
      worst.vgprsPerSimd = chip.vgprsPerSimd;
      worst.vgprGranule = chip.vgprGranule;
    }
    worst.maxWavesPerSimd = std::min(worst.maxWavesPerSimd, chip.maxWavesPerSimd);
    worst.ldsBytes = std::min(worst.ldsBytes, chip.ldsBytes);
  }
  worst.name = generic.name;
  worst.elfMachine = generic.elfMachine;
  worst.instructionSet = generic.instructionSet;
  worst.features = with(worst.features, {RequiresCodeObjectV6});
  return worst;
}

std::vector<Processor> listProcessors() {
  const std::vector<Processor> chips = listChips();
  std::vector<Processor> all = chips;
  for (const Generic& generic : generics)
    all.push_back(worstCaseOf(generic, chips));
  return all;
}

} // namespace

std::span<const Processor> processors() {
  static const auto all = listProcessors();
  return all;
}

} // namespace swell::target
