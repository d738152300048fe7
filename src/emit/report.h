#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace swell::emit {

/// One round of a hot loop, on the machine model.
struct LoopReport {
  struct Busy {
    const char* unit;
    uint32_t percent;
  };
  struct Wait {
    std::string cause;
    std::string line; ///< of the instruction that is waited for
    uint32_t percent; ///< of a wave's time
  };

  std::string line; ///< `file:line` of its branch, or empty
  uint32_t instructions = 0;
  uint32_t waves = 0;
  uint32_t cycles = 0; ///< for those waves together
  std::vector<Busy> busy;
  std::vector<Wait> waits;
};

/// What a kernel takes from the hardware, with all that it calls.
struct KernelReport {
  std::string name;
  std::string file; ///< of its definition, if `line` is not 0
  uint32_t line = 0;
  uint32_t sgprs = 0; ///< with VCC and the other special registers
  uint32_t vgprs = 0; ///< as allocated, so with the accumulation registers where the file is unified
  uint32_t ordinaryVgprs = 0;
  uint32_t agprs = 0;
  bool hasAgprs = false; ///< on its processor
  uint32_t ldsBytes = 0;
  std::optional<uint32_t> dynamicLdsBytes = 0; ///< empty if the kernel uses some, and no size was given
  uint32_t scratchBytes = 0;                   ///< for each work-item
  bool hasDynamicStack = false;
  uint32_t spilledSgprs = 0;
  uint32_t spilledVgprs = 0;
  uint32_t codeBytes = 0;
  uint32_t occupancy = 0; ///< in waves for each SIMD; only a bound without `dynamicLdsBytes`
  uint32_t maxOccupancy = 0;
  const char* limitedBy = "";         ///< "vgprs", "sgprs", "lds", "work-group size", "nothing" or "unknown"
  uint32_t registersToSave = 0;       ///< of the kind that limits it, for a higher occupancy; 0 if that would not help
  std::vector<std::string> peakLines; ///< each `file:line` where the most vector registers are live
  std::vector<LoopReport> loops;
};

/// The reports, for people.
std::string printReports(std::span<const KernelReport> reports);

/// The reports, as a JSON list.
std::string printReportsAsJson(std::span<const KernelReport> reports);

} // namespace swell::emit
