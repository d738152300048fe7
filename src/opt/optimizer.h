#pragma once

#include "opt/calls/inliner.h"
#include "opt/pass.h"

#include <llvm/ADT/STLFunctionalExtras.h>

// What `opt -O3` does for llc. A module goes through `simplifyFunction` level by level, as `Inliner` orders it; then
// through `removeUnusedSymbols` and `dropUnusedArguments`; what is left through `finishFunction`; and last through
// `markUnusedServices`.

namespace swell::opt {

/// The optimiser's passes on one function, which are all but inlining.
std::span<const Pass> optimizerPasses();

/// The names of the optimiser's passes. Most run several times.
std::vector<std::string_view> optimizerPassNames();

/// Is told of each pass that has run, by its place among those names.
using AfterPass = llvm::function_ref<void(size_t pass)>;

/// Makes a function small and plain, with its callees inlined. One that is `optnone` only gets those that are
/// `alwaysinline`; so does any, if `isMinimal`.
void simplifyFunction(ir::Function& function, Inliner& inliner, bool isMinimal, AfterPass afterPass);

/// Does what would be wasted on a function that is yet to be inlined, or would hinder that.
void finishFunction(ir::Function& function, AfterPass afterPass);

} // namespace swell::opt
