#pragma once

#include "opt/pass.h"

#include <span>

namespace swell::lower {

/// The steps from imported IR to legal IR, in the order that they run.
std::span<const opt::Pass> passes();

} // namespace swell::lower
