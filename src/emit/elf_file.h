#pragma once

#include "emit/program.h"

#include <llvm/BinaryFormat/ELF.h>

#include <bit>
#include <string_view>

namespace swell::emit {

static_assert(std::endian::native == std::endian::little, "records are written as they lie in memory");

/// Appends the bytes of `record`.
template <typename Record>
void appendRecord(std::string& bytes, const Record& record) {
  bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

/// The definitions of one section, laid end to end.
struct SectionContents {
  uint64_t alignment = 1;
  uint64_t size = 0;
  std::string bytes;
  std::vector<Relocation> relocations;
};

/// Where a symbol is defined, if it is.
struct Placement {
  SectionId section;
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// A program with every definition given its place.
struct Layout {
  explicit Layout(const Program& program);

  IndexMap<SectionId, SectionContents> sections;
  IndexMap<SymbolId, Placement> symbols;
};

/// An ELF string table.
struct StringTable {
  std::string bytes = std::string(1, '\0');

  uint32_t add(std::string_view text);
};

/// A section of an ELF file. Its name, and its offset unless that is set, are filled in when the file is written.
struct FileSection {
  std::string name;
  llvm::ELF::Elf64_Shdr header{};
  std::string bytes;
};

/// The sections and segments of an ELF file.
class ElfFile {
public:
  std::vector<FileSection> sections{1};
  std::vector<llvm::ELF::Elf64_Phdr> segments;

  /// Adds a section, and returns its index.
  uint32_t add(std::string name, uint32_t type, uint64_t flags, uint64_t alignment, std::string bytes = {});
  /// Adds a table of `Record`s that refers to section `link`.
  template <typename Record>
  uint32_t addTable(std::string name, uint32_t type, uint64_t flags, uint32_t link, std::string bytes = {}) {
    uint32_t index = add(std::move(name), type, flags, alignof(Record), std::move(bytes));
    sections[index].header.sh_entsize = sizeof(Record);
    sections[index].header.sh_link = link;
    return index;
  }
  /// Adds a section of a program, and takes its bytes.
  uint32_t add(const Section& section, SectionContents& contents);

  std::string write(const Identity& identity, uint16_t fileType) &&;
};

/// The table entry of `symbol`, without its name.
llvm::ELF::Elf64_Sym symbolEntry(const Symbol& symbol, uint32_t section, uint64_t value, uint64_t size);

} // namespace swell::emit
