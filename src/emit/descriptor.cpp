#include "emit/descriptor.h"

#include "emit/elf_file.h"
#include "support/text.h"
#include "target/model/occupancy.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

namespace swell::emit {

using target::Feature;
using target::Generation;
using enum target::ImplicitInput;

namespace {

/// The dwords of a descriptor.
enum Word : uint8_t {
  LdsSize = 0,
  ScratchSize = 1,
  KernargSize = 2,
  Entry = 4,
  Rsrc3 = 11,
  Rsrc1,
  Rsrc2,
  Properties,
  Count = 16
};

unsigned denormalField(ir::DenormalMode mode) {
  return (mode.input != ir::Denormals::Flush) | (mode.output != ir::Denormals::Flush) << 1;
}

unsigned blocksOf(unsigned registers, unsigned granule) {
  return llvm::divideCeil(std::max(registers, 1u), granule) - 1;
}

/// The VGPRs to ask for: more than are used, where that is what keeps to a maximum of `amdgpu-waves-per-eu`.
unsigned vgprsToAllocate(const ir::Function& function, const Usage& usage) {
  const target::Subtarget& subtarget = function.subtarget;
  unsigned vgprs = std::max(usage.totalVgprs(subtarget), 1u);
  unsigned mostWaves = 0;
  llvm::StringRef(function.attribute("amdgpu-waves-per-eu").value_or(""))
      .split(',')
      .second.trim()
      .getAsInteger(0, mostWaves);
  if (mostWaves < minimumOccupancy(subtarget, function.maxFlatWorkgroupSize) ||
      mostWaves >= subtarget.processor->maxWavesPerSimd)
    return vgprs;
  unsigned enough = vgprBudget(subtarget, mostWaves + 1) + 1;
  return enough <= vgprBudget(subtarget, mostWaves) ? std::max(vgprs, enough) : vgprs;
}

/// Builds the words of a descriptor together with the directives that make them.
class DescriptorBuilder {
public:
  DescriptorBuilder(const ir::Function& function, const Usage& usage, bool withListing)
      : function(function), subtarget(function.subtarget), usage(usage), withListing(withListing) {
    field("group_segment_fixed_size", LdsSize, 0, function.abi.ldsBytes);
    field("private_segment_fixed_size", ScratchSize, 0, usage.stackBytes);
    field("kernarg_size", KernargSize, 0, function.abi.kernargBytes);
    addInitialState();
    addRegisterCounts();
    addModes();
  }

  std::array<uint32_t, Word::Count> words{};
  std::string directives;

private:
  const ir::Function& function;
  const target::Subtarget& subtarget;
  const Usage& usage;
  bool withListing;

  void directive(std::string_view name, uint32_t value) {
    if (withListing)
      append(directives, "\t\t.amdhsa_", name, ' ', value, '\n');
  }
  void field(std::string_view name, Word word, unsigned shift, uint32_t value) {
    words[word] |= value << shift;
    directive(name, value);
  }

  void addInitialState() {
    const target::EntryLayout& entry = function.abi.entry;
    const target::ImplicitInputs inputs = entry.inputs;
    bool isArchitected = subtarget.has(Feature::ArchitectedFlatScratch);
    field("user_sgpr_count", Rsrc2, 1, entry.userSgprs);
    if (!isArchitected)
      field("user_sgpr_private_segment_buffer", Properties, 0, inputs.has(PrivateSegmentBuffer));
    field("user_sgpr_dispatch_ptr", Properties, 1, inputs.has(DispatchPointer));
    field("user_sgpr_queue_ptr", Properties, 2, inputs.has(QueuePointer));
    field("user_sgpr_kernarg_segment_ptr", Properties, 3, inputs.has(KernargPointer));
    field("user_sgpr_dispatch_id", Properties, 4, inputs.has(DispatchId));
    if (!isArchitected)
      field("user_sgpr_flat_scratch_init", Properties, 5, inputs.has(FlatScratchInit));
    if (subtarget.has(Feature::KernargPreload))
      field("user_sgpr_kernarg_preload_length", Properties, 16, entry.preloadedDwords);
    if (subtarget.generation >= Generation::Gfx10)
      field("wavefront_size32", Properties, 10, subtarget.isWave32());
    field("uses_dynamic_stack", Properties, 11, usage.hasDynamicStack);
    field(isArchitected ? "enable_private_segment" : "system_sgpr_private_segment_wavefront_offset", Rsrc2, 0,
          usage.usesScratch());
    field("system_sgpr_workgroup_id_x", Rsrc2, 7, inputs.has(WorkgroupIdX));
    // The hardware packs z beside y only if it provides both.
    field("system_sgpr_workgroup_id_y", Rsrc2, 8,
          inputs.has(WorkgroupIdY) || (entry.packedWorkgroupIds && inputs.has(WorkgroupIdZ)));
    field("system_sgpr_workgroup_id_z", Rsrc2, 9, inputs.has(WorkgroupIdZ));
    field("system_vgpr_workitem_id", Rsrc2, 11, inputs.has(WorkitemIdZ) ? 2 : inputs.has(WorkitemIdY));
  }

  void addRegisterCounts() {
    constexpr unsigned sgprGranule = 8;
    constexpr unsigned sgprsWithInitBug = 96;
    unsigned vgprs = vgprsToAllocate(function, usage);
    directive("next_free_vgpr", vgprs);
    words[Rsrc1] |= blocksOf(vgprs, vgprEncodingGranule(subtarget));
    directive("next_free_sgpr", usage.sgprs);
    if (subtarget.generation < Generation::Gfx10)
      words[Rsrc1] |=
          blocksOf(subtarget.has(Feature::SgprInitBug) ? sgprsWithInitBug : usage.totalSgprs(subtarget), sgprGranule)
          << 6;
    if (subtarget.has(Feature::UnifiedRegisterFile)) {
      directive("accum_offset", 4 * (blocksOf(usage.vgprs, 4) + 1));
      words[Rsrc3] |= blocksOf(usage.vgprs, 4);
    }
    directive("reserve_vcc", usage.usesVcc);
    if (!subtarget.has(Feature::ArchitectedFlatScratch))
      directive("reserve_flat_scratch", usage.usesFlatScratch);
  }

  void addModes() {
    constexpr unsigned prefetchUnit = 128;
    const ir::FloatMode& mode = function.floatMode;
    field("float_denorm_mode_32", Rsrc1, 16, denormalField(mode.f32));
    field("float_denorm_mode_16_64", Rsrc1, 18, denormalField(mode.f16f64));
    if (subtarget.has(Feature::IeeeModeBit)) {
      field("dx10_clamp", Rsrc1, 21, mode.dx10Clamp);
      field("ieee_mode", Rsrc1, 23, mode.ieee);
    }
    if (subtarget.has(Feature::UnifiedRegisterFile))
      field("tg_split", Rsrc3, 16, subtarget.has(Feature::TgSplit));
    if (subtarget.generation >= Generation::Gfx10) {
      field("workgroup_processor_mode", Rsrc1, 29, !subtarget.has(Feature::CuMode));
      field("memory_ordered", Rsrc1, 30, 1);
      field("forward_progress", Rsrc1, 31, 1);
    }
    if (subtarget.generation >= Generation::Gfx11) {
      uint64_t most = subtarget.generation == Generation::Gfx11 ? 63 : 255;
      field("inst_pref_size", Rsrc3, 4, std::min(llvm::divideCeil(usage.codeBytes, prefetchUnit), most));
    }
  }
};

/// The address of a stage's `PGM_RSRC1` register. `PGM_RSRC2` follows it.
uint32_t programRegister(ir::CallingConvention convention) {
  using enum ir::CallingConvention;
  switch (convention) {
  case PixelShader:
    return 0xb028;
  case VertexShader:
    return 0xb128;
  case GeometryShader:
    return 0xb228;
  case ExportShader:
    return 0xb328;
  case HullShader:
    return 0xb428;
  case LocalShader:
    return 0xb528;
  default:
    return 0xb848;
  }
}

} // namespace

Definition describeKernel(const ir::Function& kernel, const Usage& usage, bool withListing) {
  constexpr uint64_t entryOffset = 4 * Entry;
  DescriptorBuilder builder(kernel, usage, withListing);
  Definition definition{.alignment = sizeof builder.words, .size = sizeof builder.words};
  appendRecord(definition.bytes, builder.words);
  definition.relocations = {{entryOffset, llvm::ELF::R_AMDGPU_REL64, SymbolId(kernel.symbol.index), entryOffset}};
  // The directive reads no escapes, so a name that needs them gets its descriptor as data.
  const std::string name(symbolName(kernel.module->symbols[kernel.symbol]));
  definition.listingDefinesSymbol = name.find_first_of("\"\\") == std::string::npos;
  if (withListing && definition.listingDefinesSymbol)
    definition.listing =
        concat("\t.amdhsa_kernel ", quoteSymbol(name), '\n', builder.directives, "\t.end_amdhsa_kernel\n");
  return definition;
}

Definition describeRegisters(const ir::Function& function, const Usage& usage) {
  constexpr uint32_t computeRingSize = 0xb860, graphicsRingSize = 0x286e8;
  constexpr uint32_t pixelInputsEnabled = 0x286cc, pixelInputsAllocated = 0x286d0;
  constexpr uint32_t spilledSgprs = 4, spilledVgprs = 8;
  constexpr uint32_t registerCounts = 0x3ff;
  const target::Subtarget& subtarget = function.subtarget;
  const ir::CallingConvention convention = function.signature.convention;
  DescriptorBuilder builder(function, usage, false);
  Definition definition;
  auto set = [&](uint32_t address, uint32_t value) { appendRecord(definition.bytes, std::array{address, value}); };

  unsigned scratchUnit = subtarget.generation >= Generation::Gfx11 ? 256 : 1024;
  uint32_t ringSize = llvm::divideCeil(usage.stackBytes * subtarget.waveSize, scratchUnit) << 12;
  uint32_t ldsBlocks = llvm::divideCeil(function.abi.ldsBytes, 512);
  uint32_t program = programRegister(convention);
  if (function.isKernel() || convention == ir::CallingConvention::ComputeShader) {
    set(program, builder.words[Rsrc1]);
    set(program + 4, builder.words[Rsrc2] | ldsBlocks << 15);
    set(computeRingSize, ringSize);
  } else {
    set(program, builder.words[Rsrc1] & registerCounts);
    set(graphicsRingSize, ringSize);
  }
  if (convention == ir::CallingConvention::PixelShader) {
    set(program + 4, llvm::divideCeil(ldsBlocks, subtarget.generation >= Generation::Gfx11 ? 2 : 1) << 8);
    set(pixelInputsEnabled, function.abi.pixelInputsEnabled);
    set(pixelInputsAllocated, function.abi.pixelInputsAllocated);
  }
  set(spilledSgprs, usage.own.spilledSgprs);
  set(spilledVgprs, usage.own.spilledVgprs);
  definition.size = definition.bytes.size();
  return definition;
}

std::string describeUsage(const ir::Function& function, const Usage& usage) {
  const target::Subtarget& subtarget = function.subtarget;
  bool isEntry = isEntryPoint(function.signature.convention);
  std::string text = concat(isEntry ? "; Kernel" : "; Function", " info:\n; codeLenInByte = ", usage.codeBytes, '\n');
  auto note = [&](std::string_view name, const auto&... value) { append(text, "; ", name, ": ", value..., '\n'); };
  note("TotalNumSgprs", usage.totalSgprs(subtarget));
  note("NumVgprs", usage.vgprs);
  if (subtarget.has(Feature::AccumulationRegisters)) {
    note("NumAgprs", usage.agprs);
    note("TotalNumVgprs", usage.totalVgprs(subtarget));
  }
  note("ScratchSize", usage.stackBytes);
  if (!isEntry)
    return text;

  const DescriptorBuilder builder(function, usage, false);
  auto bits = [&](Word word, unsigned shift, unsigned count = 1) {
    return builder.words[word] >> shift & ((1 << count) - 1);
  };
  note("FloatMode", bits(Rsrc1, 12, 8));
  note("IeeeMode", bits(Rsrc1, 23));
  note("LDSByteSize", function.abi.ldsBytes, " bytes/workgroup (compile time only)");
  note("SGPRBlocks", bits(Rsrc1, 6, 4));
  note("VGPRBlocks", bits(Rsrc1, 0, 6));
  note("NumSGPRsForWavesPerEU", std::max(usage.totalSgprs(subtarget), 1u));
  note("NumVGPRsForWavesPerEU", vgprsToAllocate(function, usage));
  if (subtarget.has(Feature::UnifiedRegisterFile))
    note("AccumOffset", 4 * (bits(Rsrc3, 0, 6) + 1));
  note("Occupancy", occupancyOf(function, usage));
  note("COMPUTE_PGM_RSRC2:SCRATCH_EN", bits(Rsrc2, 0));
  note("COMPUTE_PGM_RSRC2:USER_SGPR", bits(Rsrc2, 1, 5));
  note("COMPUTE_PGM_RSRC2:TRAP_HANDLER", bits(Rsrc2, 6));
  note("COMPUTE_PGM_RSRC2:TGID_X_EN", bits(Rsrc2, 7));
  note("COMPUTE_PGM_RSRC2:TGID_Y_EN", bits(Rsrc2, 8));
  note("COMPUTE_PGM_RSRC2:TGID_Z_EN", bits(Rsrc2, 9));
  note("COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT", bits(Rsrc2, 11, 2));
  if (subtarget.has(Feature::UnifiedRegisterFile)) {
    note("COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET", bits(Rsrc3, 0, 6));
    note("COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT", bits(Rsrc3, 16));
  }
  return text;
}

} // namespace swell::emit
