#pragma once

#include "ir/module.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>

namespace llvm {
class DICompositeType;
class DIDerivedType;
class DILocation;
class DINode;
class DISubprogram;
class DIType;
class Function;
class GlobalVariable;
class Metadata;
class Module;
class Value;
} // namespace llvm

namespace swell::import {

/// Translates as much of the debug information as the code refers to. It need not have passed LLVM's verifier.
class DebugImporter {
public:
  DebugImporter(const llvm::Module& source, ir::Module& module);

  // Indices into `ir::Module::locations`.
  uint32_t locationOf(const llvm::DILocation* location);
  uint32_t locationOf(const llvm::Function& function);

  /// An index into `ir::Module::debugEntries`.
  uint32_t entryOf(const llvm::GlobalVariable& variable);

  /// Lists the variables that have one value, or one stack slot, for all their lives. `valueOf` may give none.
  std::vector<ir::SourceVariable> importVariables(const llvm::Function& function,
                                                  llvm::function_ref<ir::Value(const llvm::Value*)> valueOf);

  /// Describes the entries that have been asked for, and all that they mention.
  void finish();

private:
  using Kind = ir::DebugAttribute::Kind;

  uint32_t fileNumber(const llvm::Metadata* file);
  uint32_t addLocation(const llvm::Metadata* scope, unsigned line, unsigned column, uint32_t inlinedAt);
  uint32_t entryOf(const llvm::Metadata* node);
  uint32_t addEntry(unsigned tag, uint32_t parent);

  void describe(uint32_t entry, const llvm::DINode& node);
  void describeSubprogram(uint32_t entry, const llvm::DISubprogram& subprogram);
  void describeType(uint32_t entry, const llvm::DIType& type);
  void describeDerivedType(uint32_t entry, const llvm::DIDerivedType& type);
  void describeCompositeType(uint32_t entry, const llvm::DICompositeType& type);
  void add(uint32_t entry, uint16_t name, Kind kind, uint64_t value = 0);
  void addText(uint32_t entry, uint16_t name, std::string_view text);
  void addReference(uint32_t entry, uint16_t name, const llvm::Metadata* node);
  void addDeclaration(uint32_t entry, const llvm::Metadata* file, unsigned line);

  ir::Module& module;
  llvm::DenseMap<const llvm::Metadata*, uint32_t> files;
  std::map<std::pair<std::string, std::string>, uint32_t> fileNumbers;
  llvm::DenseMap<const llvm::DILocation*, uint32_t> locations;
  llvm::DenseMap<const llvm::Metadata*, uint32_t> entries;
  std::vector<std::pair<uint32_t, const llvm::DINode*>> undescribed;
};

} // namespace swell::import
