#pragma once

#include "emit/usage.h"

namespace swell::emit {

/// The 64 bytes from which the hardware starts an HSA kernel, without their symbol and section.
Definition describeKernel(const ir::Function& kernel, const Usage& usage, bool withListing);

/// Outside HSA: the pairs of register and value that a driver writes to start an entry point.
Definition describeRegisters(const ir::Function& function, const Usage& usage);

/// The note that tells the runtime about the module's kernels. `usages` has an entry for each function.
Definition describeModule(const ir::Module& module, std::span<const Usage> usages, std::string_view targetName,
                          bool withListing);

/// For each kernel, two strings: its name, and the types of its arguments between commas, as in `,f32,i32`. The note
/// gives only their sizes, which is too little for a script that passes numbers.
Definition listArgumentTypes(const ir::Module& module);

/// The comments with which llc ends a function, but for the guesses of its own heuristics.
std::string describeUsage(const ir::Function& function, const Usage& usage);

} // namespace swell::emit
