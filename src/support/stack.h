#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell {

/// Runs code that may recurse once for every few bytes of its input, as LLVM's parser and verifier do on a chain of
/// metadata. Its exceptions pass through.
void withRoomToRecurse(size_t inputBytes, llvm::function_ref<void()> work);

} // namespace swell
