#pragma once

#include <string>
#include <string_view>

namespace swell {

/// The contents of a file, or of standard input for "-". Fails with the path and the cause.
std::string readFile(const std::string& path);

/// Writes a file, or standard output for "-". The file appears only once it is whole.
void writeFile(const std::string& path, std::string_view bytes);

} // namespace swell
