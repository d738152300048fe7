#include "emulator/execution/polling.h"

#include "emulator/wave.h"

#include <utility>

namespace swell::emulator {

void Polling::noteRead(const Read& read, std::span<const uint8_t> value) {
  uint64_t hash = 0;
  auto mix = [&](uint64_t part) { hash = (std::rotl(hash, 29) ^ part) * 0x9e37'79b9'7f4a'7c15; };
  for (uint64_t part : {read.address, read.step->offset, uint64_t(read.wave->index) << 8 | read.lane})
    mix(part);
  for (uint8_t byte : value)
    mix(byte);
  hasHashes = true;
  bool repeats = std::exchange(recentHashes[hash >> 56], hash) == hash;
  if (repeats && (!read.isLds || !summary.repeated || summary.repeated->isLds))
    summary.repeated = read;
}

Polling::Summary Polling::take() {
  return std::exchange(summary, {});
}

void Polling::start() {
  summary = {};
  if (std::exchange(hasHashes, false))
    recentHashes = {};
}

} // namespace swell::emulator
