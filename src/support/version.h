#pragma once

#include <string_view>

namespace swell {

/// The build reads the project's version from here.
constexpr std::string_view version = "0.2.0";

} // namespace swell
