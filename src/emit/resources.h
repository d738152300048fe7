#pragma once

// What the hardware must be told to start an entry point. Each ABI's writer only chooses where to put it.

#include "emit/usage.h"

#include <bit>

namespace swell::emit {

struct ProgramResources {
  // The `COMPUTE_PGM_RSRC` registers, without the size of LDS: under HSA the command processor adds that.
  uint32_t rsrc1 = 0;
  uint32_t rsrc2 = 0;
  uint32_t rsrc3 = 0;
  unsigned vgprs = 0;         ///< to allocate, which may be more than are used
  unsigned accumOffset = 0;   ///< where the AGPRs start in a unified file
  unsigned ldsBlocks = 0;     ///< for a work-group
  unsigned scratchBlocks = 0; ///< for a wave
};

ProgramResources resourcesOf(const ir::Function& function, const Usage& usage);

/// The unit of `ldsBlocks`.
unsigned ldsBlockBytes(const target::Subtarget& subtarget);

/// `value` in the field that `mask` covers, and the reverse. The masks are those of LLVM's AMDHSAKernelDescriptor.h.
constexpr uint32_t toField(uint32_t mask, uint32_t value) {
  return value << std::countr_zero(mask) & mask;
}
constexpr uint32_t fromField(uint32_t mask, uint32_t word) {
  return (word & mask) >> std::countr_zero(mask);
}

} // namespace swell::emit
