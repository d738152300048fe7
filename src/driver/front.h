#pragma once

#include "driver/driver.h"
#include "import/import.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace swell::driver {

/// A module in swell's IR, with its target settled.
struct Imported {
  std::unique_ptr<ir::Module> module;
  target::Subtarget subtarget;
  std::unique_ptr<import::Input> source; ///< no longer needed, and worth freeing while other threads work
  std::vector<std::string> warnings;
};

/// Reads and translates the input, on several threads if it is large bitcode. It calls `afterReading` in between.
Imported importModule(std::string_view bytes, const Options& options, llvm::function_ref<void()> afterReading);

} // namespace swell::driver
