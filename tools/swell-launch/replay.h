#pragma once

#include "job.h"

#include <span>

namespace swell::launch {

/// Whether swell would take over one of the compilations among `jobs`.
bool needsReplay(std::span<const Job> jobs);

/// Runs the jobs that clang has listed for a command. Returns the exit status.
int replay(std::span<const Job> jobs);

} // namespace swell::launch
