#pragma once

#include "emulator/wave.h"

namespace swell::emulator {

/// Where each lane of a DPP instruction gets its permuted source.
struct DppPattern {
  std::array<uint8_t, maxLanes> source;
  uint64_t valid = 0;   ///< the lanes that have a source; the others read 0
  uint64_t enabled = 0; ///< the lanes that write their result
};

DppPattern dppPattern(const Wave& wave, const Step& step);
/// Works out in advance what `dppPattern` gives when all lanes are active.
void planDpp(const Chip& chip, Step& step);

/// The slot of the source that DPP permutes.
unsigned permutedSlot(const Chip& chip, const Step& step);

} // namespace swell::emulator
