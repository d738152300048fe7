#pragma once

#include <string>
#include <string_view>

namespace swell::driver {

/// A hash of the compiler's sources and of LLVM's version. Caches of compiled code key on it; no output holds it.
extern const char* const buildId;

/// What a command prints for `--version`.
std::string versionLine(std::string_view command);

} // namespace swell::driver
