#pragma once

// A processor, and what flags and attributes make of it.

#include "target/encoding/registers.h"
#include "target/isa/features.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace swell::target {

/// A set of opcodes, named for the first processor that has it. The instruction tables have a column for each.
enum class InstructionSet : uint8_t {
  Gfx600,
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
  FeatureSet features;
  uint16_t elfMachine;
  uint16_t vgprsPerSimd; ///< in wave64; wave32 has twice as many
  uint8_t vgprGranule;   ///< of allocation, in wave64; twice as large in wave32
  uint8_t maxWavesPerSimd;
  uint32_t ldsBytes; ///< the most that one work-group may have
  uint16_t addressableVgprs = 256;
};

/// The state of a target-id feature.
enum class Setting : uint8_t { Unsupported, Any, Off, On };

/// One bit for each opcode. It has room to spare, so that a new row of the tables rebuilds little.
using OpcodeSet = std::bitset<2048>;

/// A processor with the choices that flags and attributes make.
struct Subtarget {
  const Processor* processor = nullptr;
  FeatureSet features;
  Generation generation{};
  uint8_t waveSize = 64;
  Setting xnack = Setting::Unsupported;
  Setting sramecc = Setting::Unsupported;
  OpcodeSet disabledOpcodes; ///< by a feature that is turned off

  bool has(Feature feature) const { return features[static_cast<size_t>(feature)]; }
  /// Whether XNACK may be on, so that a memory instruction runs again after a page fault.
  bool mayReplay() const { return xnack == Setting::Any || xnack == Setting::On; }
  bool isWave32() const { return waveSize == 32; }
  unsigned laneMaskDwords() const { return waveSize / 32; }
};

std::span<const Processor> processors();

/// The processor with this name or nickname (`fiji`), or null.
const Processor* findProcessor(std::string_view name);
const Processor* findProcessorByElfMachine(unsigned machine);

/// The subtarget for a processor name or target id (`gfx90a:xnack-`), with `features` applied. Fails on an unknown
/// processor.
Subtarget makeSubtarget(std::string_view processor, std::string_view features = {});
Subtarget makeSubtarget(const Processor& processor);

/// Applies a list of LLVM's features (`+wavefrontsize64,-xnack`), in which later entries win, and returns the entries
/// that LLVM does not know. Fails where a feature is turned off that swell cannot do without.
std::vector<std::string_view> applyFeatures(Subtarget& subtarget, std::string_view features);
/// Turns off in `subtarget` what was turned off in `other`, which may be of another processor.
void copyRestrictions(Subtarget& subtarget, const Subtarget& other);

/// The processor with its settings, as in `gfx90a:sramecc+:xnack-`.
std::string targetId(const Subtarget& subtarget);

} // namespace swell::target
