#pragma once

#include <string_view>

namespace swell::check {

/// What some instructions of inline assembly do.
struct AssemblyMeaning {
  std::string_view mnemonics;
  /// Of the result, then of the other operands. `carry` is a second result, which is left undefined. An instruction
  /// with no types has no result, and its operands mean nothing to the interpreter.
  std::string_view types;
  /// In terms of the sources a, b and c, the old result d, integers, and the IR's instructions and intrinsics, whose
  /// names leave out "llvm." and "llvm.amdgcn.". The whole has the type of the result, an extension has 64 bits, and
  /// any other part has the type of its first argument.
  std::string_view formula;
};

/// Null if the interpreter lacks it.
const AssemblyMeaning* findAssemblyMeaning(std::string_view mnemonic);

} // namespace swell::check
