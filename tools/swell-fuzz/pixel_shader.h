#pragma once

#include "check/random.h"
#include "target/isa/subtarget.h"

#include <string>

namespace swell::fuzz {

/// A pixel shader that takes derivatives, samples, kills and demotes, in uniform and divergent control flow.
std::string writePixelShader(const target::Subtarget& subtarget, check::Random& random);

} // namespace swell::fuzz
