#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <functional>
#include <string>
#include <vector>

namespace swell {

/// Runs `work` in a forked copy of this process, so that no crash of it can harm the caller, and returns its result.
/// Its exceptions, and any other way in which it ends, become an `Error`.
///
/// It is for a library: it may be called from any thread, and changes none of the host's signal handlers. The child
/// runs none of them, and no exit handler, has none of the host's files, and dumps no core. `work` may run again.
std::vector<std::string> runInChild(llvm::function_ref<std::vector<std::string>()> work);

/// For `work`: a function that ends the child with this error. It is safe in a signal handler.
std::function<void()> abandonChild(std::string_view message);

} // namespace swell
