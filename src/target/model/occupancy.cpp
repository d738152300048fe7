#include "target/model/occupancy.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace swell::target {
namespace {

/// What every wave is given under `SgprInitBug`, the extra ones included.
constexpr unsigned fixedSgprCount = 96;

unsigned vgprsPerSimd(const Subtarget& subtarget) {
  return subtarget.processor->vgprsPerSimd * 64 / subtarget.waveSize;
}

unsigned sgprsPerSimd(const Subtarget& subtarget) {
  return subtarget.generation == Generation::Gfx7 ? 512 : 800;
}

/// From gfx10, every wave has all the SGPRs.
bool sharesSgprs(const Subtarget& subtarget) {
  return subtarget.generation < Generation::Gfx10;
}

/// A work-group lives on a compute unit, or from gfx10 on a work-group processor, which is two of half the size.
unsigned simdsPerWorkGroup(const Subtarget& subtarget) {
  return subtarget.generation >= Generation::Gfx10 && subtarget.has(Feature::CuMode) ? 2 : 4;
}

unsigned clampOccupancy(const Subtarget& subtarget, unsigned waves) {
  return std::clamp<unsigned>(waves, 1, subtarget.processor->maxWavesPerSimd);
}

} // namespace

unsigned addressableSgprs(const Subtarget& subtarget) {
  if (subtarget.has(Feature::SgprInitBug))
    return fixedSgprCount - extraSgprs(subtarget, true, true);
  if (!sharesSgprs(subtarget))
    return 106;
  return subtarget.generation == Generation::Gfx7 ? 104 : 102;
}

unsigned extraSgprs(const Subtarget& subtarget, bool usesVcc, bool usesFlatScratch) {
  if (sharesSgprs(subtarget)) {
    if (usesFlatScratch || subtarget.has(Feature::ArchitectedFlatScratch))
      return subtarget.generation == Generation::Gfx7 ? 4 : 6;
    if (subtarget.mayReplay())
      return 4;
  }
  return usesVcc ? 2 : 0;
}

unsigned totalVgprs(const Subtarget& subtarget, unsigned vgprs, unsigned agprs) {
  if (agprs && subtarget.has(Feature::UnifiedRegisterFile))
    return llvm::alignTo(vgprs, 4) + agprs;
  return std::max(vgprs, agprs);
}

unsigned vgprAllocationGranule(const Subtarget& subtarget) {
  return subtarget.processor->vgprGranule * 64 / subtarget.waveSize;
}

unsigned vgprEncodingGranule(const Subtarget& subtarget) {
  return subtarget.isWave32() || subtarget.has(Feature::UnifiedRegisterFile) ? 8 : 4;
}

unsigned occupancyForVgprs(const Subtarget& subtarget, unsigned vgprs) {
  unsigned granule = vgprAllocationGranule(subtarget);
  return clampOccupancy(subtarget, vgprsPerSimd(subtarget) / llvm::alignTo(std::max(vgprs, 1u), granule));
}

unsigned occupancyForSgprs(const Subtarget& subtarget, unsigned sgprs) {
  if (!sharesSgprs(subtarget))
    return subtarget.processor->maxWavesPerSimd;
  if (subtarget.has(Feature::SgprInitBug))
    sgprs = fixedSgprCount;
  return clampOccupancy(subtarget, sgprsPerSimd(subtarget) / llvm::alignTo(std::max(sgprs, 1u), 4));
}

unsigned occupancyForWorkGroup(const Subtarget& subtarget, unsigned workItems, unsigned ldsBytes) {
  bool spansTwoUnits = subtarget.generation >= Generation::Gfx10 && !subtarget.has(Feature::CuMode);
  unsigned units = spansTwoUnits ? 2 : 1;
  unsigned simds = simdsPerWorkGroup(subtarget);
  unsigned waves = llvm::divideCeil(std::max(workItems, 1u), subtarget.waveSize);
  unsigned groups = subtarget.processor->maxWavesPerSimd * simds / waves;
  constexpr unsigned barriersPerUnit = 16;
  if (waves > 1)
    groups = std::min(groups, barriersPerUnit * units);
  if (ldsBytes)
    groups = std::min(groups, subtarget.processor->ldsBytes * units / ldsBytes);
  return clampOccupancy(subtarget, llvm::divideCeil(groups * waves, simds));
}

unsigned minimumOccupancy(const Subtarget& subtarget, unsigned workItems) {
  return clampOccupancy(subtarget, llvm::divideCeil(workItems, subtarget.waveSize * simdsPerWorkGroup(subtarget)));
}

unsigned vgprBudget(const Subtarget& subtarget, unsigned occupancy) {
  unsigned granule = vgprAllocationGranule(subtarget);
  unsigned limit = subtarget.processor->addressableVgprs * (subtarget.has(Feature::UnifiedRegisterFile) ? 2 : 1);
  return std::min(limit, vgprsPerSimd(subtarget) / clampOccupancy(subtarget, occupancy) / granule * granule);
}

unsigned sgprBudget(const Subtarget& subtarget, unsigned occupancy) {
  if (!sharesSgprs(subtarget) || subtarget.has(Feature::SgprInitBug))
    return addressableSgprs(subtarget);
  unsigned share = sgprsPerSimd(subtarget) / clampOccupancy(subtarget, occupancy) / 4 * 4;
  // On gfx7 the extra registers count towards the 104 that a wave can have.
  if (subtarget.generation == Generation::Gfx7)
    share = std::min(share, addressableSgprs(subtarget));
  return std::min(addressableSgprs(subtarget), share - extraSgprs(subtarget, true, true));
}

} // namespace swell::target
