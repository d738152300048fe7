#pragma once

#include "import/shares.h"
#include "ir/module.h"
#include "target/isa/subtarget.h"

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace swell::import {

struct Options {
  /// Gives a function its subtarget, from its `target-cpu` and `target-features`, which may be empty.
  std::function<target::Subtarget(std::string_view processor, std::string_view features)> subtargetFor;
  bool contractEverywhere = false; ///< `-fp-contract=fast`
};

/// A file of IR that may define what a module lacks.
struct Library {
  std::string name; ///< for messages
  std::string bytes;
};

/// What to make of the functions that a module has, and of those that it lacks.
struct Linking {
  std::span<const Library> libraries;
  /// Leaves out the functions that nothing reaches, and takes in the bodies that are only there to be inlined.
  bool isForOptimizer = false;
  bool exportsOnlyKernels = false; ///< with that, no other object calls its functions

  bool changesModule() const { return isForOptimizer || !libraries.empty(); }
};

/// A verified LLVM module. Errors do not name the file; those about a function begin `in function 'NAME': `.
class Input {
public:
  /// Reads text or bitcode. Functions outside the share get their symbols, but no bodies.
  /// With `linking` that changes the module, the share must be everything.
  explicit Input(std::string_view bytes, Share share = {}, Linking linking = {});
  ~Input();

  /// Empty if the module has none.
  std::string triple() const;
  /// The first `target-cpu` and `target-features` among the definitions, or empty.
  std::string processor() const;
  std::string features() const;

  /// The module as text.
  std::string text() const;

  /// Translates the module. The result does not refer to this object.
  std::unique_ptr<ir::Module> translate(const Options& options) const;

private:
  std::string translation; ///< of IR from a later LLVM
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  bool isForOptimizer;
};

} // namespace swell::import
