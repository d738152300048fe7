#pragma once

#include "schedule/graph.h"

#include <optional>

namespace swell::schedule {

/// The pressure at each step of an order. Long stretches are changed and searched a chunk at a time.
class Profile {
public:
  explicit Profile(std::vector<Pressure> pressures);

  Pressure operator[](uint32_t step) const { return steps[step] + chunks[step / chunkSize].added; }
  void add(uint32_t first, uint32_t end, Pressure change);
  /// The last step of a stretch that does not fit in `limit`.
  std::optional<uint32_t> lastAbove(uint32_t first, uint32_t end, Pressure limit);

private:
  static constexpr uint32_t chunkSize = 32;

  struct Chunk {
    Pressure added;   ///< to all its steps
    Pressure ceiling; ///< none of its steps is above this, without `added`
  };

  std::vector<Pressure> steps;
  std::vector<Chunk> chunks;
};

} // namespace swell::schedule
