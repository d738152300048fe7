#pragma once

#include <cstdint>

/// Input beyond these is refused. "ir/type.h" has the limits on integers and vectors.
namespace swell::import::limit {

constexpr unsigned nesting = 256;              ///< of types, constants and metadata
constexpr unsigned aggregateLeaves = 4096;     ///< scalars and vectors in one value
constexpr unsigned vectorBits = 1 << 17;       ///< in one value
constexpr uint32_t functionValues = 1 << 23;   ///< with each element of a vector counted
constexpr uint64_t initializerBytes = 1 << 30; ///< of one variable that is not all zeros
constexpr uint64_t stackSlotBytes = 1 << 24;

} // namespace swell::import::limit
