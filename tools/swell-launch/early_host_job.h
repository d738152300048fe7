// clang compiles the host's side of a HIP file last, since it embeds the device code. But it reads that only once it
// has parsed the file. So the job can start at once, and get the code through a pipe.

#pragma once

#include "job.h"

namespace swell::launch {

constexpr StringRef deviceCodeFlag = "-fcuda-include-gpubinary";

inline bool embedsDeviceCode(const Job& job) {
  return job.has(deviceCodeFlag);
}

/// Its output and its messages appear in their turn, or not at all.
class EarlyHostJob {
public:
  explicit EarlyHostJob(const Job& job);
  EarlyHostJob(const EarlyHostJob&) = delete;
  ~EarlyHostJob();

  /// Hands over the device code, which must exist by now. Returns the exit status.
  int finish();

private:
  const Job& job;
  const TemporaryFolder folder;
  int pipe = -1;
  std::optional<llvm::sys::ProcessInfo> process;
};

} // namespace swell::launch
