// The two kinds of job in which LLVM generates device code. Each is stopped at IR, and swell takes over.

#pragma once

#include "job.h"

namespace swell::launch {

bool isDeviceCompilation(const Job& job);
/// Whether it is one that ends in an object or in assembly.
bool generatesDeviceCode(const Job& job);
/// Returns the exit status.
int compileForDevice(const Job& job);
/// For a job that makes a whole program as bitcode, which lld would optimise again. If swell's optimiser can take the
/// program, the job makes an object in its place. Returns the exit status.
int compileAheadOfLink(const Job& job);

/// Whether `job` runs lld, and not for the host.
bool isDeviceLink(const Job& job);
/// Returns the exit status. Without bitcode among the inputs, the job runs as it is.
int linkForDevice(const Job& job);

} // namespace swell::launch
