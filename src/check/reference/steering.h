#pragma once

#include "check/reference/wave.h"

namespace swell::check {

/// The words of the input to change, so that a condition of the first active lane would probably come out as `wanted`.
/// It inverts the operations between the condition and some loads. Empty if it finds no way.
Pins findPins(Wave& wave, const Activation& activation, const Operand& condition, bool wanted);

} // namespace swell::check
