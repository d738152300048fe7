#pragma once

#include "check/random.h"
#include "check/reference/value.h"

#include <vector>

namespace swell::check {

/// The dwords of a valid descriptor, offset or mask of primitives. What a descriptor describes lies at `base`.
std::array<uint32_t, 8> drawDescriptor(Role role, uint64_t base, unsigned generation, Random random);

/// Enough attributes for any mask of primitives that `drawDescriptor` gives. They suit 32 and 16 bits alike.
std::vector<uint32_t> drawAttributes(Random random);

} // namespace swell::check
