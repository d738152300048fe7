// Packs a function's usage, inputs and floating-point mode into the hardware's program registers.

#include "emit/resources.h"

#include "target/model/occupancy.h"

#include <llvm/Support/AMDHSAKernelDescriptor.h>
#include <llvm/Support/MathExtras.h>

namespace swell::emit {

using namespace llvm::amdhsa;
using target::Feature;
using target::Generation;

namespace {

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
  const unsigned mostWaves = function.numberAttribute("amdgpu-waves-per-eu", 1).value_or(0);
  if (mostWaves < minimumOccupancy(subtarget, function.maxFlatWorkgroupSize) ||
      mostWaves >= subtarget.processor->maxWavesPerSimd)
    return vgprs;
  unsigned enough = vgprBudget(subtarget, mostWaves + 1) + 1;
  return enough <= vgprBudget(subtarget, mostWaves) ? std::max(vgprs, enough) : vgprs;
}

uint32_t countsAndModes(const ir::Function& function, const Usage& usage, unsigned vgprs) {
  constexpr unsigned sgprGranule = 8;
  constexpr unsigned sgprsWithInitBug = 96;
  const target::Subtarget& subtarget = function.subtarget;
  const ir::FloatMode& mode = function.floatMode;
  uint32_t word =
      toField(COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT, blocksOf(vgprs, vgprEncodingGranule(subtarget))) |
      toField(COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_32, denormalField(mode.f32)) |
      toField(COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_16_64, denormalField(mode.f16f64));
  if (subtarget.has(Feature::IeeeModeBit))
    word |= toField(COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_DX10_CLAMP, mode.dx10Clamp) |
            toField(COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE, mode.ieee);
  if (subtarget.generation >= Generation::Gfx10)
    return word | toField(COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE, !subtarget.has(Feature::CuMode)) |
           COMPUTE_PGM_RSRC1_GFX10_PLUS_MEM_ORDERED | COMPUTE_PGM_RSRC1_GFX10_PLUS_FWD_PROGRESS;
  unsigned sgprs = subtarget.has(Feature::SgprInitBug) ? sgprsWithInitBug : usage.totalSgprs(subtarget);
  return word | toField(COMPUTE_PGM_RSRC1_GRANULATED_WAVEFRONT_SGPR_COUNT, blocksOf(sgprs, sgprGranule));
}

uint32_t initialRegisters(const target::EntryLayout& entry, const Usage& usage) {
  using enum target::ImplicitInput;
  const target::ImplicitInputs inputs = entry.inputs;
  // The hardware packs z beside y only if it provides both.
  bool needsIdY = inputs.has(WorkgroupIdY) || (entry.packedWorkgroupIds && inputs.has(WorkgroupIdZ));
  return toField(COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT, usage.usesScratch()) |
         toField(COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT, entry.userSgprs) |
         toField(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X, inputs.has(WorkgroupIdX)) |
         toField(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y, needsIdY) |
         toField(COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z, inputs.has(WorkgroupIdZ)) |
         toField(COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID, inputs.has(WorkitemIdZ) ? 2 : inputs.has(WorkitemIdY));
}

} // namespace

unsigned ldsBlockBytes(const target::Subtarget& subtarget) {
  return subtarget.processor->ldsBytes < 65536 ? 256 : 512;
}

ProgramResources resourcesOf(const ir::Function& function, const Usage& usage) {
  constexpr unsigned prefetchUnit = 128;
  const target::Subtarget& subtarget = function.subtarget;
  const unsigned scratchUnit = subtarget.generation >= Generation::Gfx11 ? 256 : 1024;
  ProgramResources resources{.rsrc2 = initialRegisters(function.abi.entry, usage),
                             .vgprs = vgprsToAllocate(function, usage),
                             .accumOffset = 4 * (blocksOf(usage.vgprs, 4) + 1),
                             .ldsBlocks = llvm::divideCeil(function.abi.ldsBytes, ldsBlockBytes(subtarget)),
                             .scratchBlocks =
                                 unsigned(llvm::divideCeil(usage.stackBytes * subtarget.waveSize, scratchUnit))};
  resources.rsrc1 = countsAndModes(function, usage, resources.vgprs);
  if (subtarget.has(Feature::UnifiedRegisterFile)) {
    resources.rsrc3 = toField(COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET, blocksOf(usage.vgprs, 4)) |
                      toField(COMPUTE_PGM_RSRC3_GFX90A_TG_SPLIT, subtarget.has(Feature::TgSplit));
  } else if (subtarget.generation >= Generation::Gfx11) {
    uint32_t field = subtarget.generation == Generation::Gfx11 ? COMPUTE_PGM_RSRC3_GFX11_INST_PREF_SIZE
                                                               : COMPUTE_PGM_RSRC3_GFX12_PLUS_INST_PREF_SIZE;
    uint64_t lines = llvm::divideCeil(usage.codeBytes, prefetchUnit);
    resources.rsrc3 = toField(field, std::min<uint64_t>(lines, fromField(field, field)));
  }
  return resources;
}

} // namespace swell::emit
