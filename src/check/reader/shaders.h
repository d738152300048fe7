#pragma once

// What the reader works out about shaders and descriptors.

#include "check/reader/reader.h"

namespace llvm {
class Value;
}

namespace swell::check {

/// The arguments and loads whose values the function uses as descriptors, or as the mask of its primitives.
llvm::DenseMap<const llvm::Value*, Role> findRoles(const llvm::Function& function);

/// The instructions whose results must be right in helper lanes too. Nothing if the function never needs helpers.
std::optional<llvm::DenseSet<const llvm::Value*>> findWholeQuadValues(const llvm::Function& function);

/// Nothing for a kernel, and for a function that a generated kernel calls.
std::optional<emulator::Stage> stageOf(const llvm::Function& function, const Dialect& dialect);

/// All but the fields of the result and `usesQuads`.
Entry entryOf(const llvm::Function& function, emulator::Stage stage);

/// What a compiler takes the hardware's state to be, by the function's attributes.
AssumedState assumedStateOf(const llvm::Function& function, const Dialect& dialect);

/// Gives an operation what the intrinsics of shaders need to know beyond their operands.
void adaptToShader(const llvm::Instruction& instruction, const llvm::DenseSet<const llvm::Value*>* wholeQuadValues,
                   Operation& operation);

} // namespace swell::check
