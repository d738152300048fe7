#pragma once
// The part of "target/encoding/encoding.h" for the formats that `isGraphics`.

#include "target/encoding/encoding.h"

namespace swell::target {

unsigned graphicsWords(const Subtarget& subtarget, const Instruction& instruction);
void encodeGraphics(const Subtarget& subtarget, const Instruction& instruction, std::vector<uint32_t>& words);
std::optional<Decoded> decodeGraphics(const Subtarget& subtarget, std::span<const uint32_t> words);

} // namespace swell::target
