#include "schedule/profile.h"

namespace swell::schedule {

Profile::Profile(std::vector<Pressure> pressures) : steps(std::move(pressures)), chunks(steps.size() / chunkSize + 1) {
  for (uint32_t step = 0; step < steps.size(); ++step)
    chunks[step / chunkSize].ceiling = chunks[step / chunkSize].ceiling.max(steps[step]);
}

void Profile::add(uint32_t first, uint32_t end, Pressure change) {
  while (first < end) {
    Chunk& chunk = chunks[first / chunkSize];
    uint32_t stop = std::min(end, (first / chunkSize + 1) * chunkSize);
    if (stop - first == chunkSize) {
      chunk.added += change;
    } else {
      for (uint32_t step = first; step < stop; ++step) {
        steps[step] += change;
        chunk.ceiling = chunk.ceiling.max(steps[step]);
      }
    }
    first = stop;
  }
}

std::optional<uint32_t> Profile::lastAbove(uint32_t first, uint32_t end, Pressure limit) {
  while (end > first) {
    Chunk& chunk = chunks[(end - 1) / chunkSize];
    uint32_t start = std::max(first, (end - 1) / chunkSize * chunkSize);
    if (!(chunk.ceiling + chunk.added).fitsIn(limit)) {
      Pressure highest = steps[start];
      for (uint32_t step = end; step-- > start;) {
        if (!(steps[step] + chunk.added).fitsIn(limit))
          return step;
        highest = highest.max(steps[step]);
      }
      if (end - start == chunkSize)
        chunk.ceiling = highest;
    }
    end = start;
  }
  return std::nullopt;
}

} // namespace swell::schedule
