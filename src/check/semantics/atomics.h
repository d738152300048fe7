#pragma once

#include "check/reference/access.h"

namespace swell::check {

/// Carries out the operation that `atomicrmw` calls `name`. The result is the old value.
void readModifyWrite(Access& access, const Pointer& pointer, std::string_view name, const Type& type,
                     const Scalar* operand, Scalar* result);

/// Returns whether memory held `expected`. The result is the old value.
bool exchangeIfEqual(Access& access, Wave& wave, const Pointer& pointer, const Type& type, const Scalar* expected,
                     const Scalar* replacement, Scalar* result);

} // namespace swell::check
