#pragma once

#include <cstddef>
#include <cstdint>

namespace swell::target {

/// A family of processors that share their encodings. CDNA is `Gfx9`.
enum class Generation : uint8_t { Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12 };

/// What sets processors apart, beyond the opcodes that they have.
enum class Feature : uint8_t {
  FlatScratchInstructions, ///< private memory is reached by `scratch_*`, not through a buffer resource
  AccumulationRegisters,
  UnifiedRegisterFile, ///< VGPRs and AGPRs share one file, and either serves matrix and memory instructions
  AlignedVectorTuples,
};

constexpr size_t featureCapacity = 192;

} // namespace swell::target
