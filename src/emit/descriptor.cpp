// Writes an entry point's resources in three forms: HSA's kernel descriptor, a driver's list of registers, and
// comments.

#include "emit/descriptor.h"

#include "emit/elf_file.h"
#include "emit/resources.h"
#include "support/text.h"

#include <llvm/Support/AMDHSAKernelDescriptor.h>
#include <llvm/Support/MathExtras.h>

namespace swell::emit {

using namespace llvm::amdhsa;
using target::Feature;
using target::Generation;
using target::ImplicitInput;

namespace {

/// The inputs that a kernel asks for in its descriptor's properties.
struct UserSgpr {
  ImplicitInput input;
  uint32_t property;
  std::string_view directive;
  bool setsUpScratch = false;
};

constexpr UserSgpr userSgprs[] = {
    {ImplicitInput::PrivateSegmentBuffer, KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER,
     "user_sgpr_private_segment_buffer", true},
    {ImplicitInput::DispatchPointer, KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, "user_sgpr_dispatch_ptr"},
    {ImplicitInput::QueuePointer, KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, "user_sgpr_queue_ptr"},
    {ImplicitInput::KernargPointer, KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR,
     "user_sgpr_kernarg_segment_ptr"},
    {ImplicitInput::DispatchId, KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, "user_sgpr_dispatch_id"},
    {ImplicitInput::FlatScratchInit, KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT, "user_sgpr_flat_scratch_init",
     true},
};

kernel_descriptor_t descriptorOf(const ir::Function& kernel, const Usage& usage, const ProgramResources& resources) {
  uint32_t properties = toField(KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32, kernel.subtarget.isWave32()) |
                        toField(KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK, usage.hasDynamicStack);
  for (const UserSgpr& sgpr : userSgprs)
    properties |= toField(sgpr.property, kernel.abi.entry.inputs.has(sgpr.input));
  return {.group_segment_fixed_size = kernel.abi.ldsBytes,
          .private_segment_fixed_size = uint32_t(usage.stackBytes),
          .kernarg_size = kernel.abi.kernargBytes,
          .compute_pgm_rsrc3 = resources.rsrc3,
          .compute_pgm_rsrc1 = resources.rsrc1,
          .compute_pgm_rsrc2 = resources.rsrc2,
          .kernel_code_properties = uint16_t(properties),
          .kernarg_preload = uint16_t(toField(KERNARG_PRELOAD_SPEC_LENGTH, kernel.abi.entry.preloadedDwords))};
}

/// The directives from which an assembler makes the same descriptor. It refuses those that a processor lacks.
std::string directivesOf(const ir::Function& kernel, const Usage& usage, const ProgramResources& resources) {
  const target::Subtarget& subtarget = kernel.subtarget;
  const bool isArchitected = subtarget.has(Feature::ArchitectedFlatScratch);
  const bool isUnified = subtarget.has(Feature::UnifiedRegisterFile);
  const bool isRdna = subtarget.generation >= Generation::Gfx10;
  std::string text;
  auto add = [&](std::string_view name, uint64_t value, bool exists = true) {
    if (exists)
      append(text, "\t\t.amdhsa_", name, ' ', value, '\n');
  };
  auto rsrc1 = [&](uint32_t mask) { return fromField(mask, resources.rsrc1); };
  auto rsrc2 = [&](uint32_t mask) { return fromField(mask, resources.rsrc2); };
  add("group_segment_fixed_size", kernel.abi.ldsBytes);
  add("private_segment_fixed_size", usage.stackBytes);
  add("kernarg_size", kernel.abi.kernargBytes);
  add("user_sgpr_count", kernel.abi.entry.userSgprs);
  for (const UserSgpr& sgpr : userSgprs)
    add(sgpr.directive, kernel.abi.entry.inputs.has(sgpr.input), !(sgpr.setsUpScratch && isArchitected));
  add("user_sgpr_kernarg_preload_length", kernel.abi.entry.preloadedDwords, subtarget.has(Feature::KernargPreload));
  add("wavefront_size32", subtarget.isWave32(), isRdna);
  add("uses_dynamic_stack", usage.hasDynamicStack, kernel.module->codeObjectVersion > 4);
  add(isArchitected ? "enable_private_segment" : "system_sgpr_private_segment_wavefront_offset", usage.usesScratch());
  add("system_sgpr_workgroup_id_x", rsrc2(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X));
  add("system_sgpr_workgroup_id_y", rsrc2(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y));
  add("system_sgpr_workgroup_id_z", rsrc2(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z));
  add("system_vgpr_workitem_id", rsrc2(COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID));
  add("next_free_vgpr", resources.vgprs);
  add("next_free_sgpr", usage.sgprs);
  add("accum_offset", resources.accumOffset, isUnified);
  add("reserve_vcc", usage.usesVcc);
  add("reserve_flat_scratch", usage.usesFlatScratch, !isArchitected && subtarget.has(Feature::FlatAddresses));
  add("float_denorm_mode_32", rsrc1(COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_32));
  add("float_denorm_mode_16_64", rsrc1(COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_16_64));
  add("dx10_clamp", kernel.floatMode.dx10Clamp, subtarget.has(Feature::IeeeModeBit));
  add("ieee_mode", kernel.floatMode.ieee, subtarget.has(Feature::IeeeModeBit));
  add("tg_split", subtarget.has(Feature::TgSplit), isUnified);
  add("workgroup_processor_mode", rsrc1(COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE), isRdna);
  add("memory_ordered", rsrc1(COMPUTE_PGM_RSRC1_GFX10_PLUS_MEM_ORDERED), isRdna);
  add("forward_progress", rsrc1(COMPUTE_PGM_RSRC1_GFX10_PLUS_FWD_PROGRESS), isRdna);
  add("inst_pref_size", fromField(COMPUTE_PGM_RSRC3_GFX12_PLUS_INST_PREF_SIZE, resources.rsrc3),
      subtarget.generation >= Generation::Gfx11);
  return text;
}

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
  constexpr uint64_t entryOffset = KERNEL_CODE_ENTRY_BYTE_OFFSET_OFFSET;
  const ProgramResources resources = resourcesOf(kernel, usage);
  Definition definition{.alignment = sizeof(kernel_descriptor_t), .size = sizeof(kernel_descriptor_t)};
  appendRecord(definition.bytes, descriptorOf(kernel, usage, resources));
  definition.relocations = {{entryOffset, llvm::ELF::R_AMDGPU_REL64, SymbolId(kernel.symbol.index), entryOffset}};
  // The directive reads no escapes, so a name that needs them gets its descriptor as data.
  const std::string name(symbolName(kernel.module->symbols[kernel.symbol]));
  definition.listingDefinesSymbol = name.find_first_of("\"\\") == std::string::npos;
  if (withListing && definition.listingDefinesSymbol)
    definition.listing = concat("\t.amdhsa_kernel ", quoteSymbol(name), '\n', directivesOf(kernel, usage, resources),
                                "\t.end_amdhsa_kernel\n");
  return definition;
}

Definition describeRegisters(const ir::Function& function, const Usage& usage) {
  constexpr uint32_t computeRingSize = 0xb860, graphicsRingSize = 0x286e8;
  constexpr uint32_t pixelInputsEnabled = 0x286cc, pixelInputsAllocated = 0x286d0;
  constexpr uint32_t spilledSgprs = 4, spilledVgprs = 8;
  constexpr uint32_t registerCounts =
      COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT | COMPUTE_PGM_RSRC1_GRANULATED_WAVEFRONT_SGPR_COUNT;
  const target::Subtarget& subtarget = function.subtarget;
  const ir::CallingConvention convention = function.signature.convention;
  const ProgramResources resources = resourcesOf(function, usage);
  Definition definition;
  auto set = [&](uint32_t address, uint32_t value) { appendRecord(definition.bytes, std::array{address, value}); };

  uint32_t ringSize = resources.scratchBlocks << 12;
  uint32_t program = programRegister(convention);
  if (function.isKernel() || convention == ir::CallingConvention::ComputeShader) {
    set(program, resources.rsrc1);
    set(program + 4, resources.rsrc2 | toField(COMPUTE_PGM_RSRC2_GRANULATED_LDS_SIZE, resources.ldsBlocks));
    set(computeRingSize, ringSize);
  } else {
    set(program, resources.rsrc1 & registerCounts);
    set(graphicsRingSize, ringSize);
  }
  if (convention == ir::CallingConvention::PixelShader) {
    set(program + 4, llvm::divideCeil(resources.ldsBlocks, subtarget.generation >= Generation::Gfx11 ? 2 : 1) << 8);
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

  const ProgramResources resources = resourcesOf(function, usage);
  auto rsrc1 = [&](uint32_t mask) { return fromField(mask, resources.rsrc1); };
  auto noteRsrc2 = [&](std::string_view name, uint32_t mask) {
    note(concat("COMPUTE_PGM_RSRC2:", name), fromField(mask, resources.rsrc2));
  };
  note("FloatMode", rsrc1(COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32 | COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_16_64 |
                          COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_32 | COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_16_64));
  note("IeeeMode", rsrc1(COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE));
  note("LDSByteSize", function.abi.ldsBytes, " bytes/workgroup (compile time only)");
  note("SGPRBlocks", rsrc1(COMPUTE_PGM_RSRC1_GRANULATED_WAVEFRONT_SGPR_COUNT));
  note("VGPRBlocks", rsrc1(COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT));
  note("NumSGPRsForWavesPerEU", std::max(usage.totalSgprs(subtarget), 1u));
  note("NumVGPRsForWavesPerEU", resources.vgprs);
  if (subtarget.has(Feature::UnifiedRegisterFile))
    note("AccumOffset", resources.accumOffset);
  note("Occupancy", occupancyOf(function, usage));
  noteRsrc2("SCRATCH_EN", COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT);
  noteRsrc2("USER_SGPR", COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT);
  noteRsrc2("TRAP_HANDLER", COMPUTE_PGM_RSRC2_GFX6_GFX11_ENABLE_TRAP_HANDLER);
  noteRsrc2("TGID_X_EN", COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X);
  noteRsrc2("TGID_Y_EN", COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y);
  noteRsrc2("TGID_Z_EN", COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z);
  noteRsrc2("TIDIG_COMP_CNT", COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID);
  if (subtarget.has(Feature::UnifiedRegisterFile)) {
    note("COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET", fromField(COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET, resources.rsrc3));
    note("COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT", fromField(COMPUTE_PGM_RSRC3_GFX90A_TG_SPLIT, resources.rsrc3));
  }
  return text;
}

} // namespace swell::emit
