#pragma once

#include "target/features.h"

#include <bitset>
#include <string_view>

namespace swell::target {

/// A row of the processor table.
struct Processor {
  std::string_view name;
  Generation generation;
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

} // namespace swell::target
