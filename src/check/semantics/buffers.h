#pragma once

#include "check/reference/access.h"

namespace swell::check {

Resource resourceAt(Wave& wave, const Operation& operation, unsigned lane, unsigned index);

/// The address follows the resource, which is the operand `index`.
Pointer bufferPointerAt(Wave& wave, const Operation& operation, unsigned lane, unsigned index);

/// What `atomicrmw` calls the operation that follows `atomic.` in the name of a buffer or image intrinsic.
std::string_view atomicNameOf(std::string_view suffix);

} // namespace swell::check
