#pragma once

#include "support/error.h"

/// Bad input may be refused, but never by a broken invariant.
inline bool isInternal(const swell::Error& error) {
  return std::string_view(error.what()).starts_with("internal error");
}
