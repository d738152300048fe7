#pragma once

#include "import/debug_info.h"
#include "import/import.h"
#include "ir/module.h"

#include <llvm/ADT/DenseMap.h>

namespace llvm {
class Constant;
class DataLayout;
class Function;
class GlobalAlias;
class GlobalValue;
class GlobalVariable;
} // namespace llvm

namespace swell::import {

/// Translates symbols, initialisers and module metadata, and has each function translated.
class ModuleImporter {
public:
  ModuleImporter(const llvm::Module& source, const Options& options, bool isForOptimizer);
  std::unique_ptr<ir::Module> run();

  const Options& options;
  const llvm::DataLayout& layout;
  const bool isForOptimizer;

  ir::SymbolId symbolOf(const llvm::GlobalValue& global) const;
  DebugImporter& debugInfo() { return debug; }

private:
  /// A constant address or integer: the symbol may be none.
  struct Address {
    ir::SymbolId symbol;
    int64_t addend = 0;
  };

  void declare(const llvm::GlobalValue& global);
  void exportRuntimeHandle(const llvm::Function& function);
  void defineVariable(const llvm::GlobalVariable& variable);
  void defineAlias(const llvm::GlobalAlias& alias);
  void defineFunction(const llvm::Function& function);
  void keepListedSymbols();
  void importModuleMetadata();
  std::vector<ir::Structor> importStructors(const char* name) const;
  void writeConstant(ir::Symbol& symbol, const llvm::Constant* constant, uint64_t offset, unsigned depth) const;
  bool writeDistance(ir::Symbol& symbol, const llvm::Constant* constant, uint64_t offset, unsigned depth) const;
  Address evaluateAddress(const llvm::Constant* constant, unsigned depth) const;

  const llvm::Module& source;
  std::unique_ptr<ir::Module> module;
  llvm::DenseMap<const llvm::GlobalValue*, ir::SymbolId> symbols;
  DebugImporter debug{source, *module};
  unsigned unnamedCount = 0;
};

} // namespace swell::import
