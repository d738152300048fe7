// Writes a relocatable ELF object.

#include "emit/elf_file.h"

#include <cstring>

namespace swell::emit {

using namespace llvm::ELF;

std::string writeObject(const Program& program) {
  Layout layout(program);
  ElfFile file;
  IndexMap<SectionId, uint32_t> sectionIndex(program.sections.size());
  for (SectionId id(0); id.index < program.sections.size(); ++id.index)
    sectionIndex[id] = file.add(program.sections[id], layout.sections[id]);

  StringTable names;
  std::string entries(sizeof(Elf64_Sym), '\0');
  IndexMap<SymbolId, uint32_t> symbolIndex(program.symbols.size());
  auto addSymbols = [&](bool local) {
    for (SymbolId id(0); id.index < program.symbols.size(); ++id.index) {
      const Symbol& symbol = program.symbols[id];
      if (symbol.omitted || (symbol.binding == STB_LOCAL) != local)
        continue;
      const Placement& place = layout.symbols[id];
      Elf64_Sym entry = symbolEntry(symbol, place.section ? sectionIndex[place.section] : 0, place.offset, place.size);
      entry.st_name = names.add(symbol.name);
      symbolIndex[id] = entries.size() / sizeof entry;
      appendRecord(entries, entry);
    }
  };
  addSymbols(true);
  uint32_t firstGlobal = entries.size() / sizeof(Elf64_Sym);
  addSymbols(false);
  uint32_t nameTable = file.add(".strtab", SHT_STRTAB, 0, 1, std::move(names.bytes));
  uint32_t symbolTable = file.addTable<Elf64_Sym>(".symtab", SHT_SYMTAB, 0, nameTable, std::move(entries));
  file.sections[symbolTable].header.sh_info = firstGlobal;

  // The loaders of graphics drivers take an addend from the field that it is for.
  const bool hasAddends = program.identity.osAbi == ELFOSABI_AMDGPU_HSA;
  for (SectionId id(0); id.index < program.sections.size(); ++id.index) {
    std::string records;
    for (const Relocation& relocation : layout.sections[id].relocations) {
      Elf64_Rela record{.r_offset = relocation.offset, .r_addend = relocation.addend};
      record.setSymbolAndType(symbolIndex[relocation.symbol], relocation.type);
      if (hasAddends) {
        appendRecord(records, record);
        continue;
      }
      appendRecord(records, Elf64_Rel{record.r_offset, record.r_info});
      const bool isWide = relocation.type == R_AMDGPU_ABS64 || relocation.type == R_AMDGPU_REL64;
      std::memcpy(&file.sections[sectionIndex[id]].bytes[relocation.offset], &relocation.addend, isWide ? 8 : 4);
    }
    if (records.empty())
      continue;
    const std::string& name = program.sections[id].name;
    uint32_t table =
        hasAddends ? file.addTable<Elf64_Rela>(".rela" + name, SHT_RELA, SHF_INFO_LINK, symbolTable, std::move(records))
                   : file.addTable<Elf64_Rel>(".rel" + name, SHT_REL, SHF_INFO_LINK, symbolTable, std::move(records));
    file.sections[table].header.sh_info = sectionIndex[id];
  }
  return std::move(file).write(program.identity, ET_REL);
}

} // namespace swell::emit
