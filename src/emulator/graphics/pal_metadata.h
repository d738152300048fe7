#pragma once

#include "emulator/code_object.h"

namespace swell::emulator {

/// Adds a kernel for each stage that a note of PAL's describes. The object must have its symbols. The note holds
/// MessagePack that has been checked, or else the older list of registers and their values.
void readPalMetadata(std::string_view note, bool isMessagePack, CodeObject& object);

/// A shader or a function about which no metadata speaks: it may use all registers, and a stack without bound.
Kernel unconstrainedShader(Stage stage, unsigned waveSize);

/// Makes a shader start and end with a function.
void placeShader(Kernel& kernel, const Symbol& function);

} // namespace swell::emulator
