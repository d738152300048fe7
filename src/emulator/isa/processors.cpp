// The processors, as AMD's manuals and LLVM's AMDGPUUsage describe them. docs/hardware.md gives each erratum's source.

#include "emulator/isa/processors.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

namespace swell::emulator {

namespace {

using namespace llvm::ELF;
using enum Trait;
using enum Erratum;

/// A design with more traits and errata.
Processor with(Processor design, EnumSet<Trait> traits, EnumSet<Erratum> errata = {}) {
  design.traits |= traits;
  design.errata |= errata;
  return design;
}

Processor named(std::string_view name, unsigned elfMachine, Processor design) {
  design.name = name;
  design.elfMachine = elfMachine;
  return design;
}

/// Adds a generic target, after its members.
void addFamily(std::vector<Processor>& table, std::string_view name, unsigned elfMachine,
               const std::vector<Processor>& members) {
  Processor generic = named(name, elfMachine, members.front());
  for (const Processor& member : members) {
    generic.traits &= member.traits;
    generic.errata |= member.errata;
    generic.ldsBytes = std::min(generic.ldsBytes, member.ldsBytes);
    table.push_back(member);
  }
  generic.members = members;
  table.push_back(std::move(generic));
}

void addGcn(std::vector<Processor>& table) {
  Processor gcn2{.generation = Generation::Gfx7,
                 .traits = {IeeeModeBit, TrigReducedRange, DppPermutesShiftedValue, DsNeedsM0, VmemWritesInOrder}};
  Processor gcn1 = gcn2;
  gcn1.generation = Generation::Gfx6;
  gcn1.ldsBytes = 32 * 1024;
  Processor stoney = with(gcn2, {Xnack});
  stoney.generation = Generation::Gfx8;
  Processor gcn3 = with(gcn2, {UnpackedD16});
  gcn3.generation = Generation::Gfx8;
  table.insert(table.end(), {
                                named("gfx600", EF_AMDGPU_MACH_AMDGCN_GFX600, gcn1),
                                named("gfx601", EF_AMDGPU_MACH_AMDGCN_GFX601, gcn1),
                                named("gfx602", EF_AMDGPU_MACH_AMDGCN_GFX602, gcn1),
                                named("gfx700", EF_AMDGPU_MACH_AMDGCN_GFX700, gcn2),
                                named("gfx701", EF_AMDGPU_MACH_AMDGCN_GFX701, gcn2),
                                named("gfx702", EF_AMDGPU_MACH_AMDGCN_GFX702, gcn2),
                                named("gfx703", EF_AMDGPU_MACH_AMDGCN_GFX703, gcn2),
                                named("gfx704", EF_AMDGPU_MACH_AMDGCN_GFX704, gcn2),
                                named("gfx705", EF_AMDGPU_MACH_AMDGCN_GFX705, gcn2),
                                named("gfx801", EF_AMDGPU_MACH_AMDGCN_GFX801, with(gcn3, {Xnack})),
                                named("gfx802", EF_AMDGPU_MACH_AMDGCN_GFX802, gcn3),
                                named("gfx803", EF_AMDGPU_MACH_AMDGCN_GFX803, gcn3),
                                named("gfx805", EF_AMDGPU_MACH_AMDGCN_GFX805, gcn3),
                                named("gfx810", EF_AMDGPU_MACH_AMDGCN_GFX810, stoney),
                            });
}

void addVegaAndCdna(std::vector<Processor>& table) {
  Processor vega{.generation = Generation::Gfx9,
                 .traits = {IeeeModeBit, MinMaxHonourDenormals, DppPermutesShiftedValue, Xnack, UnalignedDsAccess,
                            UnalignedScratchAccess, VmemWritesInOrder},
                 .errata = {NegativeScratchOffset}};
  addFamily(table, "gfx9-generic", EF_AMDGPU_MACH_AMDGCN_GFX9_GENERIC,
            {
                named("gfx900", EF_AMDGPU_MACH_AMDGCN_GFX900, vega),
                named("gfx902", EF_AMDGPU_MACH_AMDGCN_GFX902, vega),
                named("gfx904", EF_AMDGPU_MACH_AMDGCN_GFX904, vega),
                named("gfx906", EF_AMDGPU_MACH_AMDGCN_GFX906, with(vega, {SramEcc})),
                named("gfx909", EF_AMDGPU_MACH_AMDGCN_GFX909, vega),
                named("gfx90c", EF_AMDGPU_MACH_AMDGCN_GFX90C, vega),
            });

  Processor cdna1 = with(vega, {SramEcc, AccumulationRegisters});
  Processor cdna2 = with(cdna1, {UnifiedRegisterFile, PackedWorkItemIds, MixFlushesWithSingles}, {Shift64HighRegister});
  Processor cdna3 = with(cdna2, {ArchitectedFlatScratch, ScratchByOffsetAlone, AtomicAddKeepsDenormals, Cdna3Pipeline});
  Processor cdna4 = with(cdna3, {OcpFloat8, Cdna4Pipeline}, {PackedFmaBroadcast});
  cdna4.ldsBytes = 160 * 1024;
  table.push_back(
      named("gfx908", EF_AMDGPU_MACH_AMDGCN_GFX908, with(cdna1, {FloatAtomicsReturnNothing}, {MfmaInlineAccumulator})));
  table.push_back(named("gfx90a", EF_AMDGPU_MACH_AMDGCN_GFX90A, with(cdna2, {Dot2FlushesHalves})));
  addFamily(table, "gfx9-4-generic", EF_AMDGPU_MACH_AMDGCN_GFX9_4_GENERIC,
            {
                named("gfx942", EF_AMDGPU_MACH_AMDGCN_GFX942, cdna3),
                named("gfx950", EF_AMDGPU_MACH_AMDGCN_GFX950, cdna4),
            });
}

Processor rdna(Generation generation) {
  return {.generation = generation,
          .traits = {Wave32, MinMaxHonourDenormals, UnalignedDsAccess, UnalignedScratchAccess, StoreCounter}};
}

void addRdna1And2(std::vector<Processor>& table) {
  Processor gfx10 = with(rdna(Generation::Gfx10), {IeeeModeBit, DppPermutesShiftedValue, VmemWritesInOrder});
  Processor rdna2 = with(gfx10, {ScratchByOffsetAlone});
  Processor rdna1 =
      with(gfx10, {Xnack},
           {FlatSegmentOffset, InstructionPrefetch, LdsBranchVmem, LdsMisaligned, NegativeUnalignedScratchOffset,
            Offset3f, SmemToVectorWrite, VcmpxExecWar, VcmpxPermlane, VmemToScalarWrite});
  addFamily(table, "gfx10-1-generic", EF_AMDGPU_MACH_AMDGCN_GFX10_1_GENERIC,
            {
                named("gfx1010", EF_AMDGPU_MACH_AMDGCN_GFX1010, rdna1),
                named("gfx1011", EF_AMDGPU_MACH_AMDGCN_GFX1011, rdna1),
                named("gfx1012", EF_AMDGPU_MACH_AMDGCN_GFX1012, rdna1),
                named("gfx1013", EF_AMDGPU_MACH_AMDGCN_GFX1013, rdna1),
            });
  addFamily(table, "gfx10-3-generic", EF_AMDGPU_MACH_AMDGCN_GFX10_3_GENERIC,
            {
                named("gfx1030", EF_AMDGPU_MACH_AMDGCN_GFX1030, rdna2),
                named("gfx1031", EF_AMDGPU_MACH_AMDGCN_GFX1031, rdna2),
                named("gfx1032", EF_AMDGPU_MACH_AMDGCN_GFX1032, rdna2),
                named("gfx1033", EF_AMDGPU_MACH_AMDGCN_GFX1033, rdna2),
                named("gfx1034", EF_AMDGPU_MACH_AMDGCN_GFX1034, rdna2),
                named("gfx1035", EF_AMDGPU_MACH_AMDGCN_GFX1035, rdna2),
                named("gfx1036", EF_AMDGPU_MACH_AMDGCN_GFX1036, rdna2),
            });
}

void addRdna3And4(std::vector<Processor>& table) {
  EnumSet<Trait> both = {PackedWorkItemIds, ArchitectedFlatScratch, ScratchByOffsetAlone, AtomicAddKeepsDenormals};
  Processor gfx11 = with(with(rdna(Generation::Gfx11), both), {IeeeModeBit, VmemWritesInOrder},
                         {DualIssueParity, ScratchSwizzle, ValuMaskWrite, ValuPartialForwarding, VcmpxPermlane});
  Processor rdna3 = with(gfx11, {}, {MadIntraForwarding, ValuTransUse});
  Processor rdna35 = with(gfx11, {DppTakesScalarSource1});
  addFamily(table, "gfx11-generic", EF_AMDGPU_MACH_AMDGCN_GFX11_GENERIC,
            {
                named("gfx1100", EF_AMDGPU_MACH_AMDGCN_GFX1100, with(rdna3, {}, {UserSgprInit16})),
                named("gfx1101", EF_AMDGPU_MACH_AMDGCN_GFX1101, rdna3),
                named("gfx1102", EF_AMDGPU_MACH_AMDGCN_GFX1102, with(rdna3, {}, {UserSgprInit16})),
                named("gfx1103", EF_AMDGPU_MACH_AMDGCN_GFX1103, rdna3),
                named("gfx1150", EF_AMDGPU_MACH_AMDGCN_GFX1150, rdna35),
                named("gfx1151", EF_AMDGPU_MACH_AMDGCN_GFX1151, rdna35),
                named("gfx1152", EF_AMDGPU_MACH_AMDGCN_GFX1152, rdna35),
                named("gfx1153", EF_AMDGPU_MACH_AMDGCN_GFX1153, rdna35),
            });

  Processor rdna4 =
      with(with(rdna(Generation::Gfx12), both),
           {ArchitectedSgprs, OcpFloat8, DppTakesScalarSource1, DualIssueSharesSources, SignedOffsets, SplitCounters},
           {DualIssueOverwrite, ValuReadSgpr, VcmpxPermlane});
  addFamily(table, "gfx12-generic", EF_AMDGPU_MACH_AMDGCN_GFX12_GENERIC,
            {
                named("gfx1200", EF_AMDGPU_MACH_AMDGCN_GFX1200, rdna4),
                named("gfx1201", EF_AMDGPU_MACH_AMDGCN_GFX1201, rdna4),
            });
}

std::span<const Processor> allProcessors() {
  static const std::vector<Processor> processors = [] {
    std::vector<Processor> table;
    for (auto add : {addGcn, addVegaAndCdna, addRdna1And2, addRdna3And4})
      add(table);
    return table;
  }();
  return processors;
}

const Processor* findBy(auto field, auto value) {
  auto found = std::ranges::find(allProcessors(), value, field);
  return found == allProcessors().end() ? nullptr : &*found;
}

} // namespace

const Processor* findProcessor(unsigned elfMachine) {
  return findBy(&Processor::elfMachine, elfMachine);
}

const Processor* findProcessor(std::string_view name) {
  return findBy(&Processor::name, name);
}

} // namespace swell::emulator
