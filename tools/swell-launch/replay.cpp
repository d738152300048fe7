// Runs clang's jobs in its driver's place, with swell in those that make device code.

#include "replay.h"

#include "device_jobs.h"
#include "early_host_job.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace swell::launch {
namespace {

bool readsOutputOf(const Job& job, const Job& earlier) {
  return earlier.has("-o") && job.has(earlier.valueOf("-o"));
}

/// Whether the first job makes a whole device program as bitcode, only for a later one to link it. clang 23 does that
/// by default.
bool precedesOwnLink(std::span<const Job> jobs) {
  const Job& job = jobs.front();
  const std::span later = jobs.subspan(1);
  return isDeviceCompilation(job) && job.has("-emit-llvm-bc") && job.has("-amdgpu-internalize-symbols") &&
         llvm::none_of(later, [&](const Job& next) { return next.has("-cc1") && readsOutputOf(next, job); }) &&
         llvm::any_of(later, [](const Job& next) { return isDeviceLink(next) || next.has("--emit-fatbin-only"); });
}

/// The host's compilation that these jobs lead up to, if it needs nothing of theirs but the device code.
const Job* independentHostJob(std::span<const Job> jobs) {
  const auto host = std::ranges::find_if(jobs, embedsDeviceCode);
  if (host == jobs.end() || !isDeviceCompilation(jobs.front()))
    return nullptr;
  const Job withoutCode = host->with(deviceCodeFlag, "");
  const bool isDependent =
      std::any_of(jobs.begin(), host, [&](const Job& job) { return readsOutputOf(withoutCode, job); });
  return isDependent || host->words.back() == "-" || host->words.back().starts_with("/dev/") ? nullptr : &*host;
}

int runFirstOf(std::span<const Job> jobs) {
  const Job& job = jobs.front();
  if (generatesDeviceCode(job))
    return compileForDevice(job);
  if (precedesOwnLink(jobs))
    return compileAheadOfLink(job);
  return isDeviceLink(job) ? linkForDevice(job) : job.run();
}

} // namespace

bool needsReplay(std::span<const Job> jobs) {
  for (; !jobs.empty(); jobs = jobs.subspan(1))
    if (generatesDeviceCode(jobs.front()) || precedesOwnLink(jobs))
      return true;
  return false;
}

int replay(std::span<const Job> jobs) {
  std::optional<EarlyHostJob> early;
  for (; !jobs.empty(); jobs = jobs.subspan(1)) {
    if (const Job* host = !early && overlapsHost() ? independentHostJob(jobs) : nullptr)
      early.emplace(*host);
    const bool hasStarted = early && embedsDeviceCode(jobs.front());
    if (int status = hasStarted ? early->finish() : runFirstOf(jobs))
      return status;
    if (hasStarted)
      early.reset();
  }
  return 0;
}

} // namespace swell::launch
