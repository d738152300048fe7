#pragma once

#include "ir/function.h"
#include "mir/function.h"

namespace swell::select {

/// Says how an entry point outside HSA comes by its scratch resource, if the processor needs one.
void setUpDriverScratch(const ir::Function& function, mir::Frame& frame);

} // namespace swell::select
