#pragma once

#include "ir/function.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace swell::ir {

enum class Linkage : uint8_t { External, Weak, Common, Internal, Private };
enum class Visibility : uint8_t { Default, Hidden, Protected };

/// A place in a variable's contents that holds the address of a symbol.
struct DataRelocation {
  uint64_t offset = 0;
  uint8_t bytes = 8;
  SymbolId symbol;
  int64_t addend = 0;
  bool isRelative = false; ///< to the place itself
};

/// Anything that has a name and an address.
struct Symbol {
  enum class Kind : uint8_t { Function, Variable, Alias };

  std::string name; ///< any bytes; a private symbol has no `.L` in front
  Kind kind = Kind::Variable;
  Linkage linkage = Linkage::External;
  Visibility visibility = Visibility::Default;
  bool isDefined = false;
  bool isDsoLocal = false;     ///< cannot be preempted, so needs no GOT entry
  bool isInterposable = false; ///< the linker may choose a definition that means something else
  bool isDiscardable = false;  ///< need not be emitted if the module does not use it
  AddressSpace space = AddressSpace::Flat;
  uint64_t alignment = 1;
  std::string section;
  std::string comdat;

  // A function.
  Function* function = nullptr; ///< the body, if it is defined
  bool isKernel = false;
  bool isAddressTaken = false;
  SymbolId runtimeHandle; ///< of a kernel for OpenCL's device enqueue: the variable that the loader fills in
  std::vector<std::pair<std::string, std::string>> attributes; ///< of a declaration; see `Function::attributes`

  // A variable.
  uint64_t bytes = 0;
  bool isConstant = false;
  bool hasInitializer = false; ///< other than `undef`
  bool isExternallyInitialized = false;
  std::vector<uint8_t> contents;           ///< what is missing at the end is zero, so it is empty for all zeros
  std::vector<DataRelocation> relocations; ///< in order of offset
  std::optional<uint32_t> absoluteAddress; ///< from `!absolute_symbol`
  uint32_t debugEntry = 0;                 ///< in `Module::debugEntries`
  std::optional<uint32_t> ldsAddress;      ///< where the layout of LDS has put a variable of a fixed size

  // An alias.
  SymbolId aliasee; ///< never another alias
  int64_t aliaseeOffset = 0;

  /// Whether a variable holds `contents` whenever the program reads it.
  bool hasKnownContents() const { return isConstant && hasInitializer && !isInterposable && !isExternallyInitialized; }
};

/// An entry of `llvm.global_ctors` or `llvm.global_dtors`.
struct Structor {
  uint32_t priority = 0;
  SymbolId function;
};

/// A translation unit. Functions point back to it, so it never moves.
struct Module {
  std::string triple;
  target::OperatingSystem os = target::OperatingSystem::Hsa;
  std::string sourceName;
  std::string assembly;                   ///< module-level inline assembly
  std::string palMetadata;                ///< what the front end has to tell PAL, in MessagePack
  std::vector<uint32_t> palRegisters;     ///< or in the older form: pairs of register and value
  std::array<SymbolId, 2> scratchSymbols; ///< through which a driver other than PAL and HSA gives the scratch address
  unsigned codeObjectVersion = 6;         ///< from the module's flag
  IndexMap<SymbolId, Symbol> symbols;
  std::vector<std::unique_ptr<Function>> functions; ///< the definitions, in the input's order
  std::vector<Structor> constructors;
  std::vector<Structor> destructors;
  std::vector<std::string> printfFormats; ///< `llvm.printf.fmts`
  std::optional<std::array<uint32_t, 2>> openclVersion;
  std::vector<SourceFile> files;
  std::vector<SourceLocation> locations{1}; ///< entry 0 stands for "unknown"
  std::vector<DebugEntry> debugEntries{1};  ///< entry 0 is the compilation unit
  bool describesVariables = false;          ///< it has more debug information than lines and inlining

  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
};

} // namespace swell::ir
