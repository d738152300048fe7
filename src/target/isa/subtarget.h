#pragma once

#include "target/isa/features.h"

#include <bitset>
#include <span>
#include <string>
#include <string_view>

namespace swell::target {

/// A set of opcodes, named for the first processor that has it. The instruction tables have a column for each.
enum class InstructionSet : uint8_t {
  Gfx700,
  Gfx801,
  Gfx9Generic,
  Gfx900,
  Gfx904,
  Gfx906,
  Gfx908,
  Gfx90a,
  Gfx94Generic,
  Gfx942,
  Gfx950,
  Gfx1010,
  Gfx1011,
  Gfx1030,
  Gfx1100,
  Gfx1150,
  Gfx1200,
};

/// A row of the processor table.
struct Processor {
  std::string_view name;
  Generation generation;
  InstructionSet instructionSet;
  std::bitset<featureCapacity> features;
  uint16_t elfMachine;
  uint16_t vgprsPerSimd; ///< in wave64; wave32 has twice as many
  uint8_t vgprGranule;   ///< of allocation, in wave64; twice as large in wave32
  uint8_t maxWavesPerSimd;
  uint32_t ldsBytes; ///< the most that one work-group may have
};

/// The state of a target-id feature.
enum class Setting : uint8_t { Unsupported, Any, Off, On };

/// A processor with the choices that flags and attributes make.
struct Subtarget {
  const Processor* processor = nullptr;
  std::bitset<featureCapacity> features;
  Generation generation{};
  uint8_t waveSize = 64;
  Setting xnack = Setting::Unsupported;
  Setting sramecc = Setting::Unsupported;

  bool has(Feature feature) const { return features[static_cast<size_t>(feature)]; }
  bool isWave32() const { return waveSize == 32; }
  unsigned laneMaskDwords() const { return waveSize / 32; }
};

std::span<const Processor> processors();

/// The processor with this name or nickname (`fiji`), or null.
const Processor* findProcessor(std::string_view name);
const Processor* findProcessorByElfMachine(unsigned machine);

/// The subtarget for a processor name or target id (`gfx90a:xnack-`), and LLVM's feature list
/// (`+wavefrontsize64,-xnack`), in which later entries win. Fails on an unknown processor. Features that change
/// nothing for swell are passed over.
Subtarget makeSubtarget(std::string_view processor, std::string_view features = {});
Subtarget makeSubtarget(const Processor& processor);
void applyFeatures(Subtarget& subtarget, std::string_view features);

/// The processor with its settings, as in `gfx90a:sramecc+:xnack-`.
std::string targetId(const Subtarget& subtarget);

} // namespace swell::target
