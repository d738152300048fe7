#pragma once

#include "ir/module.h"

namespace swell::opt {

/// Drops the discardable functions and variables that nothing else leads to, and the bodies that were only there to be
/// inlined. It also works out again whose addresses are taken.
void removeUnusedSymbols(ir::Module& module);

/// Decides the branches on the device libraries' settings, and drops what only their other sides used.
void foldLibrarySettings(ir::Module& module);

/// Leaves undefined the arguments that an internal function does not read.
void dropUnusedArguments(ir::Module& module);

/// Gives each kernel the attributes that spare the runtime the services that it never asks for, such as a heap.
void markUnusedServices(ir::Module& module);

} // namespace swell::opt
