#include "emit/elf_file.h"

#include "support/error.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>

namespace swell::emit {

using namespace llvm::ELF;

namespace {

/// Fills the gaps between functions with `s_nop 0`, which has one encoding on every processor.
void padCode(std::string& bytes, uint64_t size) {
  constexpr uint32_t nop = 0xbf800000;
  bytes.resize(std::min(size, llvm::alignTo(bytes.size(), sizeof nop)));
  while (bytes.size() < size)
    appendRecord(bytes, nop);
}

} // namespace

uint8_t Symbol::visibilityInFile() const {
  return protectedByDescriptor ? uint8_t(STV_PROTECTED) : visibility;
}

Layout::Layout(const Program& program) : sections(program.sections.size()), symbols(program.symbols.size()) {
  for (const Definition& definition : program.definitions) {
    const Section& section = program.sections[definition.section];
    SectionContents& contents = sections[definition.section];
    uint64_t offset = llvm::alignTo(contents.size, definition.alignment);
    contents.alignment = std::max(contents.alignment, definition.alignment);
    contents.size = offset + definition.size;
    if (definition.symbol)
      symbols[definition.symbol] = {definition.section, offset, definition.size};
    if (section.type == SHT_NOBITS)
      continue;
    if (section.flags & SHF_EXECINSTR)
      padCode(contents.bytes, offset);
    contents.bytes.resize(offset);
    contents.bytes += definition.bytes;
    contents.bytes.resize(contents.size);
    for (Relocation relocation : definition.relocations) {
      relocation.offset += offset;
      contents.relocations.push_back(relocation);
    }
  }
  for (const Alias& alias : program.aliases)
    symbols[alias.symbol] = {symbols[alias.target].section, symbols[alias.target].offset + alias.offset, alias.size};
}

uint32_t StringTable::add(std::string_view text) {
  uint32_t offset = bytes.size();
  append(bytes, text, '\0');
  return offset;
}

uint32_t ElfFile::add(std::string name, uint32_t type, uint64_t flags, uint64_t alignment, std::string bytes) {
  if (sections.size() + 1 >= SHN_LORESERVE)
    fail("the module needs more than ", int(SHN_LORESERVE), " sections");
  Elf64_Shdr header{.sh_type = type, .sh_flags = flags, .sh_size = bytes.size(), .sh_addralign = alignment};
  sections.push_back({std::move(name), header, std::move(bytes)});
  return sections.size() - 1;
}

uint32_t ElfFile::add(const Section& section, SectionContents& contents) {
  uint32_t index = add(section.name, section.type, section.flags, contents.alignment, std::move(contents.bytes));
  sections[index].header.sh_size = contents.size;
  if (section.flags & SHF_STRINGS)
    sections[index].header.sh_entsize = 1;
  return index;
}

std::string ElfFile::write(const Identity& identity, uint16_t fileType) && {
  uint32_t namesIndex = add(".shstrtab", SHT_STRTAB, 0, 1);
  StringTable names;
  for (size_t index = 1; index < sections.size(); ++index)
    sections[index].header.sh_name = names.add(sections[index].name);
  sections[namesIndex].bytes = std::move(names.bytes);

  std::string file(sizeof(Elf64_Ehdr), '\0');
  for (const Elf64_Phdr& segment : segments)
    appendRecord(file, segment);
  for (size_t index = 1; index < sections.size(); ++index) {
    auto& [name, header, bytes] = sections[index];
    if (!header.sh_offset)
      header.sh_offset = llvm::alignTo(file.size(), header.sh_addralign);
    if (header.sh_type == SHT_NOBITS)
      continue;
    header.sh_size = bytes.size();
    file.resize(header.sh_offset);
    file += bytes;
  }
  file.resize(llvm::alignTo(file.size(), alignof(Elf64_Shdr)));

  Elf64_Ehdr header{
      .e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT, identity.osAbi, identity.abiVersion},
      .e_type = fileType,
      .e_machine = EM_AMDGPU,
      .e_version = EV_CURRENT,
      .e_phoff = segments.empty() ? 0 : sizeof(Elf64_Ehdr),
      .e_shoff = file.size(),
      .e_flags = identity.flags,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = uint16_t(segments.empty() ? 0 : sizeof(Elf64_Phdr)),
      .e_phnum = uint16_t(segments.size()),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = uint16_t(sections.size()),
      .e_shstrndx = uint16_t(namesIndex)};
  std::memcpy(file.data(), &header, sizeof header);
  for (const FileSection& section : sections)
    appendRecord(file, section.header);
  return file;
}

Elf64_Sym symbolEntry(const Symbol& symbol, uint32_t section, uint64_t value, uint64_t size) {
  Elf64_Sym entry{
      .st_other = symbol.visibilityInFile(), .st_shndx = uint16_t(section), .st_value = value, .st_size = size};
  entry.setBindingAndType(symbol.binding, section == SHN_UNDEF ? uint8_t(STT_NOTYPE) : symbol.type);
  return entry;
}

} // namespace swell::emit
