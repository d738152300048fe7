#pragma once

#include "emulator/device.h"
#include "support/text.h"

namespace swell::emulator {

/// What ends a run early. It unwinds to the dispatcher, which adds the instruction and the wave.
struct Report {
  Status status;
  std::string message;
  std::optional<unsigned> lane; ///< whose access is at fault
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void report(Status status, const Parts&... parts) {
  throw Report{status, concat(parts...)};
}

} // namespace swell::emulator
