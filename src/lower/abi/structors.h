#pragma once

#include "ir/module.h"

namespace swell::lower {

/// Adds the kernels that the runtime launches to run global constructors and destructors. Each walks the array that
/// the linker gathers from all objects, so one copy serves a whole program.
void addStructorKernels(ir::Module& module, const target::Subtarget& subtarget);

} // namespace swell::lower
