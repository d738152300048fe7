#pragma once

#include "opt/pass.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::lower {

/// Cuts formats, attributes and export targets to the size of their fields.
void fitImmediates(ir::Function& function, llvm::function_ref<void(std::string)> warn);

/// Joins the buffer accesses of graphics code that are to adjacent dwords.
void mergeBufferAccesses(ir::Function& function);

/// Makes each image load fetch only the channels that are used.
void narrowImageLoads(ir::Function& function);

/// Runs helper lanes as far as derivatives need them, keeps them from side effects, and lowers kills and demotions.
opt::ChangedControlFlow placeHelperLanes(ir::Function& function);

} // namespace swell::lower
