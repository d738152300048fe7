#pragma once

#include "ir/module.h"

#include <string_view>

namespace swell::import {

/// A run of a module's function definitions, which one thread reads and translates in an LLVM context of its own.
struct Share {
  size_t first = 0;
  size_t end = SIZE_MAX;

  bool isEverything() const { return first == 0 && end == SIZE_MAX; }
  bool has(size_t definition) const { return first <= definition && definition < end; }
};

/// At most `most` shares, of about equal size. Text, and bitcode that would gain nothing, give one.
std::vector<Share> divide(std::string_view bytes, unsigned most);

/// Adds the module of the next share. Fails if the outcome might differ from reading everything at once.
void appendShare(ir::Module& module, ir::Module& next);

} // namespace swell::import
