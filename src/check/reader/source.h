#pragma once

#include "check/reference/program.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace swell::check {

/// A kernel, or a function that is visible outside its module.
struct Subject {
  std::string name;
  const Function* function = nullptr;
  const Function* kernel = nullptr; ///< the function itself, or one generated to call it; null if it cannot be run
  bool sharesStage = false;         ///< with another function, so that PAL's metadata is a blend of theirs
  std::string obstacle;             ///< why not
};

/// The compiler's flags that change what the IR means.
struct Dialect {
  bool contractEverywhere = false;
  unsigned codeObjectVersion = 0; ///< if 0, the module's
  bool optimizes = false;         ///< then an `available_externally` body stands for its function
  bool hasStandIns = false;       ///< for the functions and variables that the module only declares
  std::string triple;             ///< if empty, the module's
  std::string features;
  bool isForPal = false; ///< follows from the triple
};

/// A module of LLVM IR, ready to interpret.
class Source {
public:
  /// Reads text or bitcode, or fails.
  Source(std::string_view bytes, Dialect dialect);
  ~Source();

  const Program& program() const { return translated; }
  const std::vector<Subject>& subjects() const { return checked; }
  /// Whether `text` must be compiled in place of the input.
  bool isRewritten() const { return rewritten; }
  /// The module as text, with the generated kernels.
  std::string text() const;
  /// The same without the other shaders and kernels.
  std::string textOf(const Subject& shader) const;

private:
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  Program translated;
  std::vector<Subject> checked;
  bool rewritten = false;
};

} // namespace swell::check
