#pragma once

#include "target/isa/subtarget.h"

namespace swell::target {

/// The SGPRs that code can name, from s0: not VCC, FLAT_SCRATCH or XNACK_MASK.
unsigned addressableSgprs(const Subtarget& subtarget);

/// The SGPRs that a wave is given beyond those, for VCC, FLAT_SCRATCH and XNACK_MASK.
unsigned extraSgprs(const Subtarget& subtarget, bool usesVcc, bool usesFlatScratch);

/// The vector registers that a wave is given for `vgprs` and `agprs`, before rounding to the granule.
unsigned totalVgprs(const Subtarget& subtarget, unsigned vgprs, unsigned agprs);

/// The units in which the hardware allocates VGPRs, and in which the kernel descriptor counts them.
unsigned vgprAllocationGranule(const Subtarget& subtarget);
unsigned vgprEncodingGranule(const Subtarget& subtarget);

// Occupancy is in waves for each SIMD. `vgprs` is a `totalVgprs`, and `sgprs` includes `extraSgprs`.
unsigned occupancyForVgprs(const Subtarget& subtarget, unsigned vgprs);
unsigned occupancyForSgprs(const Subtarget& subtarget, unsigned sgprs);
/// The most that work-groups of this size and with this much LDS allow.
unsigned occupancyForWorkGroup(const Subtarget& subtarget, unsigned workItems, unsigned ldsBytes);
/// The least at which one work-group of this size fits.
unsigned minimumOccupancy(const Subtarget& subtarget, unsigned workItems);

/// The most `totalVgprs` at an occupancy: up to 512 where the file is unified, and else 256.
unsigned vgprBudget(const Subtarget& subtarget, unsigned occupancy);
/// The most SGPRs at an occupancy, from s0, with room left for all the extra ones.
unsigned sgprBudget(const Subtarget& subtarget, unsigned occupancy);

} // namespace swell::target
