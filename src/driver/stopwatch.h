#pragma once

#include <chrono>
#include <utility>

namespace swell::driver {

/// Measures one stretch of wall time after another.
class Stopwatch {
public:
  /// The seconds since the last call, or since construction.
  double lap() {
    auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - std::exchange(start, now)).count();
  }

private:
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

} // namespace swell::driver
