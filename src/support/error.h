#pragma once

#include "support/text.h"

#include <stdexcept>

namespace swell {

/// Input that swell cannot handle. It unwinds to the nearest entry point, which adds the file and the function.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Refuses the input with a message made of `parts`.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(concat(parts...));
}

/// Reports a broken invariant of swell's own. Checked in every build: an error is better than wrong code.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void internalError(const Parts&... parts) {
  throw Error(concat("internal error: ", parts...));
}

} // namespace swell
