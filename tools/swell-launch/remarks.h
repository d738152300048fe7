// The remarks of `-Rpass-analysis=kernel-resource-usage`, which scripts parse. They are printed if the job asks.

#pragma once

#include "job.h"

#include "emit/report.h"

namespace swell::launch {

void remarkAsClang(const Job& job, std::span<const emit::KernelReport> kernels);
void remarkAsLinker(const Job& job, std::span<const emit::KernelReport> kernels);

} // namespace swell::launch
