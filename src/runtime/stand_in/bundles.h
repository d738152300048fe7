#pragma once

#include "emulator/code_object.h"

namespace swell::runtime {

/// Reads the code for a processor from what a program hands to HIP: a code object, or Clang's bundle of several,
/// compressed or not. HIP is given no size, so this trusts the headers. Fails where none suits the processor.
emulator::CodeObject readImage(const void* image, const emulator::Processor& processor);

} // namespace swell::runtime
