#pragma once

#include "import/shares.h"
#include "ir/module.h"
#include "target/isa/subtarget.h"

#include <functional>
#include <memory>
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

/// A verified LLVM module. Errors do not name the file; those about a function begin `in function 'NAME': `.
class Input {
public:
  /// Reads text or bitcode. Functions outside the share get their symbols, but no bodies.
  explicit Input(std::string_view bytes, Share share = {});
  ~Input();

  /// Empty if the module has none.
  std::string triple() const;
  /// The first `target-cpu` and `target-features` among the definitions, or empty.
  std::string processor() const;
  std::string features() const;

  /// Translates the module. The result does not refer to this object.
  std::unique_ptr<ir::Module> translate(const Options& options) const;

private:
  std::string translation; ///< of IR from a later LLVM
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
};

} // namespace swell::import
