#pragma once

#include "emulator/float_formats.h"
#include "emulator/isa/processors.h"

#include <string_view>

namespace swell::emulator {

/// The format that a mnemonic calls `f16`, `fp8` and so on; null for any other name.
const FloatFormat* findFloatFormat(std::string_view name, const Chip& chip);

/// The factor that the eight exponent bits of a scale stand for.
double scaleFactor(uint8_t exponent);

} // namespace swell::emulator
