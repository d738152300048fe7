#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace swell::emulator {

/// The text of a device's `printf`. `words` holds the format and then the arguments: a number in one word, a string in
/// as many as it needs. The text ends where the arguments do.
std::string formatPrintf(std::span<const uint64_t> words);

} // namespace swell::emulator
