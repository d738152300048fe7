#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string_view>

namespace llvm {
class LLVMContext;
class Module;
class SourceMgr;
} // namespace llvm

namespace swell::import {

/// Refuses text that is nested too deeply for LLVM's parser, before that runs. `text` is a buffer of `sources`.
void checkNesting(std::string_view text, llvm::SourceMgr& sources, llvm::LLVMContext& context);

/// Runs `verify` while the functions have neither a subprogram nor records of variables. From each location and each
/// record, LLVM's verifier would walk all the scopes and inlined calls around it, and the import needs none of that.
void withoutDebugScopes(llvm::Module& module, llvm::function_ref<void()> verify);

} // namespace swell::import
