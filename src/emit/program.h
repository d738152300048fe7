#pragma once

#include "support/index.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace swell::emit {

using SymbolId = Index<struct SymbolTag>;
using SectionId = Index<struct SectionTag>;

/// A name, with ELF's constants for its binding, visibility and type.
struct Symbol {
  std::string name;
  uint8_t binding = 0;
  uint8_t visibility = 0;
  uint8_t type = 0;
  bool protectedByDescriptor = false; ///< a kernel of default visibility, which the assembler makes protected
  bool omitted = false;               ///< has no address in global memory, or is neither defined nor used

  uint8_t visibilityInFile() const;
};

/// A field that a linker fills in. Its bytes are zero until then.
struct Relocation {
  uint64_t offset;
  uint32_t type;
  SymbolId symbol;
  int64_t addend;
};

/// The name of a section, with ELF's constants for its type and flags.
struct Section {
  std::string name;
  uint32_t type;
  uint64_t flags;
};

/// A function, a variable, a kernel descriptor or padding.
struct Definition {
  SymbolId symbol; ///< none, for padding
  SectionId section;
  uint64_t alignment = 1;
  uint64_t size = 0;
  std::string bytes; ///< zeros follow, up to `size`
  std::vector<Relocation> relocations;
  std::string listing; ///< the assembly that makes `bytes`, where plain data directives would not do
  std::string trailer; ///< assembly comments that follow
  bool listingDefinesSymbol = false;
};

/// Another name for a place in a definition.
struct Alias {
  SymbolId symbol;
  SymbolId target;
  int64_t offset;
  uint64_t size;
};

/// The fields of an ELF header that describe the target.
struct Identity {
  uint8_t osAbi = 0;
  uint8_t abiVersion = 0;
  uint32_t flags = 0;
};

/// A compiled module, from which assembly, objects and code objects are all written, so that they cannot disagree.
struct Program {
  Identity identity;
  IndexMap<SymbolId, Symbol> symbols;
  IndexMap<SectionId, Section> sections;
  std::vector<Definition> definitions;
  std::vector<Alias> aliases;
  std::string preamble; ///< assembly that stands for `identity`
};

/// Those that the program uses and does not define.
std::vector<SymbolId> undefinedSymbols(const Program& program);

/// Assembly that LLVM's assembler turns into the same sections as `writeObject`.
std::string writeAssembly(const Program& program);

/// A relocatable ELF object.
std::string writeObject(const Program& program);

/// A loadable code object: what `ld.lld -shared` makes of the object.
std::string writeCodeObject(const Program& program);

/// `name` as the assembler wants it, in quotes if need be.
std::string quoteSymbol(std::string_view name);

} // namespace swell::emit
