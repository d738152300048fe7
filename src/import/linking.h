#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>
#include <span>

namespace llvm {
class Function;
class GlobalValue;
class Module;
} // namespace llvm

namespace swell::import {

/// Reads a function's body, if its module has put that off.
using BodyReader = llvm::function_ref<void(llvm::Function&)>;

/// Moves out of the libraries what `module` uses but does not define, and what that needs in turn. The first library
/// that defines a name gives it. What came from them is internal afterwards. All must share one context.
void linkLibraries(llvm::Module& module, std::span<const std::unique_ptr<llvm::Module>> libraries, BodyReader read);

/// Makes every function internal, but for kernels.
void internalizeFunctions(llvm::Module& module);

/// Reads the functions that something visible leads to, and makes declarations of the others.
void keepReachedFunctions(llvm::Module& module, BodyReader read);

/// Whether the module can do without a symbol that it does not use.
bool isDiscardable(const llvm::GlobalValue& global);

} // namespace swell::import
