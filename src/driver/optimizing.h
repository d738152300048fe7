#pragma once

#include "driver/driver.h"
#include "ir/module.h"

namespace swell::driver {

/// Runs the optimiser, and returns the time of each of its passes. `listings` is as for `compile`.
std::vector<PassTime> optimizeModule(ir::Module& module, const Options& options, std::string* listings);

} // namespace swell::driver
