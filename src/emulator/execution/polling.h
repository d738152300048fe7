#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace swell::emulator {

struct Step;
struct Wave;

/// Notices when a work-group waits for something: a lane's atomic or coherent read gets what it got before.
class Polling {
public:
  struct Read {
    const Wave* wave;
    const Step* step;
    unsigned lane;
    uint64_t address;
    bool isLds = false;
  };

  /// What has happened since the last `take`.
  struct Summary {
    std::optional<Read> repeated; ///< the latest, or the latest outside LDS if there is one
    bool changedMemory = false;
  };

  void noteRead(const Read& read, std::span<const uint8_t> value);
  /// The work-group has stored something that others can see.
  void noteChange() { summary.changedMemory = true; }
  Summary take();
  /// Begins a work-group.
  void start();

private:
  Summary summary;
  std::array<uint64_t, 256> recentHashes{};
  bool hasHashes = false;
};

} // namespace swell::emulator
