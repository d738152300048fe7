#pragma once

#include <string_view>

namespace llvm {
class LLVMContext;
class SourceMgr;
} // namespace llvm

namespace swell::import {

/// Refuses text that is nested too deeply for LLVM's parser, before that runs. `text` is a buffer of `sources`.
void checkNesting(std::string_view text, llvm::SourceMgr& sources, llvm::LLVMContext& context);

} // namespace swell::import
