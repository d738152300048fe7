#pragma once

#include <string>
#include <string_view>

namespace swell {

/// The contents of a file, or of standard input for "-". Fails with the path and the cause.
std::string readFile(const std::string& path);

/// Writes a file, or standard output for "-". A regular file appears only once it is whole, and keeps its permissions.
/// A link, a pipe or a device is written through.
void writeFile(const std::string& path, std::string_view bytes);

} // namespace swell
