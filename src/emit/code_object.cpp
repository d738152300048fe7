// Links one program into a loadable code object: a shared ELF file with a segment for each kind of access.

#include "emit/elf_file.h"
#include "support/error.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace swell::emit {

using namespace llvm::ELF;

namespace {

constexpr uint64_t pageSize = 0x1000;

uint32_t segmentFlags(uint64_t sectionFlags) {
  return PF_R | (sectionFlags & SHF_EXECINSTR ? PF_X : 0) | (sectionFlags & SHF_WRITE ? PF_W : 0);
}

bool usesGot(const Relocation& relocation) {
  return relocation.type == R_AMDGPU_GOTPCREL32_LO || relocation.type == R_AMDGPU_GOTPCREL32_HI;
}

/// Half of an address in the code, which graphics drivers' loaders patch.
bool isAbsoluteHalf(const Relocation& relocation) {
  return relocation.type == R_AMDGPU_ABS32_LO || relocation.type == R_AMDGPU_ABS32_HI;
}

class Linker {
public:
  explicit Linker(const Program& program)
      : program(program), layout(program), sectionIndex(program.sections.size()), dynamicIndex(program.symbols.size()),
        gotSlot(program.symbols.size(), noSlot) {}

  std::string link() && {
    defineBounds(SHT_INIT_ARRAY, "__init_array_start", "__init_array_end");
    defineBounds(SHT_FINI_ARRAY, "__fini_array_start", "__fini_array_end");
    scanSymbols();
    scanRelocations();
    addSections();
    assignAddresses();
    fillDynamicSymbols();
    relocate();
    fillDynamicSection();
    addSymbolTable();
    return std::move(file).write(program.identity, ET_DYN);
  }

private:
  static constexpr uint32_t noSlot = UINT32_MAX;

  const Program& program;
  Layout layout;
  ElfFile file;
  IndexMap<SectionId, uint32_t> sectionIndex;
  IndexMap<SymbolId, uint32_t> dynamicIndex;
  IndexMap<SymbolId, uint32_t> gotSlot;
  std::vector<SymbolId> exported;
  std::vector<SymbolId> gotSymbols;
  std::vector<uint32_t> exportedNames;
  size_t dynamicRelocationCount = 0;
  uint32_t dynamicSymbols = 0, hashTable = 0, dynamicNames = 0, dynamicRelocations = 0, dynamic = 0, got = 0;

  bool isDefined(SymbolId id) const { return bool(layout.symbols[id].section); }
  bool isExported(const Symbol& symbol) const { return symbol.binding != STB_LOCAL && symbol.visibility != STV_HIDDEN; }
  /// Whether the loader, and not this file, has the last word on the symbol's address.
  bool isPreemptible(SymbolId id) const {
    return program.symbols[id].binding != STB_LOCAL && program.symbols[id].visibilityInFile() == STV_DEFAULT;
  }
  bool needsLoader(SymbolId id) const { return isPreemptible(id) || isDefined(id); }
  uint64_t addressOf(uint32_t section) const { return file.sections[section].header.sh_addr; }
  uint64_t addressOf(SymbolId id) const {
    const Placement& place = layout.symbols[id];
    return place.section ? addressOf(sectionIndex[place.section]) + place.offset : 0;
  }
  Elf64_Sym entryOf(SymbolId id) const {
    const Placement& place = layout.symbols[id];
    return symbolEntry(program.symbols[id], place.section ? sectionIndex[place.section] : 0, addressOf(id), place.size);
  }

  /// Defines the symbols around the sections of one type, which follow one another.
  void defineBounds(uint32_t type, std::string_view startName, std::string_view endName) {
    Placement start, end;
    for (SectionId id(0); id.index < program.sections.size(); ++id.index) {
      if (program.sections[id].type != type)
        continue;
      start = start.section ? start : Placement{id};
      end = {id, layout.sections[id].size};
    }
    for (SymbolId id(0); start.section && id.index < program.symbols.size(); ++id.index)
      if (const std::string& name = program.symbols[id].name; !isDefined(id) && (name == startName || name == endName))
        layout.symbols[id] = name == startName ? start : end;
  }

  void scanSymbols() {
    for (SymbolId id(0); id.index < program.symbols.size(); ++id.index) {
      if (program.symbols[id].omitted || !isExported(program.symbols[id]))
        continue;
      exported.push_back(id);
      dynamicIndex[id] = exported.size();
    }
  }

  void scanRelocations() {
    for (SectionId id(0); id.index < program.sections.size(); ++id.index) {
      for (const Relocation& relocation : layout.sections[id].relocations) {
        SymbolId target = relocation.symbol;
        bool viaLoader = usesGot(relocation) || relocation.type == R_AMDGPU_ABS64 || isAbsoluteHalf(relocation);
        if (!isDefined(target) && program.symbols[target].binding != STB_WEAK && !(viaLoader && isPreemptible(target)))
          fail("undefined symbol '", program.symbols[target].name, "': use -filetype=obj, and link its definition");
        if (usesGot(relocation) && gotSlot[target] == noSlot) {
          gotSlot[target] = gotSymbols.size();
          gotSymbols.push_back(target);
          dynamicRelocationCount += needsLoader(target);
        }
        if (relocation.type == R_AMDGPU_ABS64 && program.sections[id].flags & SHF_ALLOC)
          dynamicRelocationCount += needsLoader(target);
        dynamicRelocationCount += isAbsoluteHalf(relocation);
      }
    }
  }

  template <typename Predicate>
  void addProgramSections(Predicate wanted) {
    for (SectionId id(0); id.index < program.sections.size(); ++id.index) {
      const Section& section = program.sections[id];
      if (!sectionIndex[id] && section.name != ".note.GNU-stack" && wanted(section))
        sectionIndex[id] = file.add(section, layout.sections[id]);
    }
  }

  /// Adds every section that is loaded, at its final size, in the order of the segments.
  void addSections() {
    StringTable names;
    for (SymbolId id : exported)
      exportedNames.push_back(names.add(program.symbols[id].name));
    auto zeros = [](size_t size) { return std::string(size, '\0'); };

    addProgramSections([](const Section& section) { return section.type == SHT_NOTE && section.flags & SHF_ALLOC; });
    dynamicNames = file.add(".dynstr", SHT_STRTAB, SHF_ALLOC, 1, std::move(names.bytes));
    dynamicSymbols = file.addTable<Elf64_Sym>(".dynsym", SHT_DYNSYM, SHF_ALLOC, dynamicNames,
                                              zeros((exported.size() + 1) * sizeof(Elf64_Sym)));
    file.sections[dynamicSymbols].header.sh_info = 1;
    hashTable = file.addTable<uint32_t>(".hash", SHT_HASH, SHF_ALLOC, dynamicSymbols, hashExportedNames());
    if (dynamicRelocationCount)
      dynamicRelocations = file.addTable<Elf64_Rela>(".rela.dyn", SHT_RELA, SHF_ALLOC, dynamicSymbols,
                                                     zeros(dynamicRelocationCount * sizeof(Elf64_Rela)));
    for (uint32_t access : {uint32_t(PF_R), uint32_t(PF_R | PF_X)})
      addProgramSections([&](const Section& s) { return s.flags & SHF_ALLOC && segmentFlags(s.flags) == access; });
    dynamic = file.addTable<Elf64_Dyn>(".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, dynamicNames,
                                       zeros(dynamicEntries().size() * sizeof(Elf64_Dyn)));
    if (!gotSymbols.empty())
      got = file.add(".got", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8, zeros(gotSymbols.size() * 8));
    addProgramSections([](const Section& section) { return section.flags & SHF_ALLOC && section.type != SHT_NOBITS; });
    addProgramSections([](const Section& section) { return section.flags & SHF_ALLOC; });
    addProgramSections([](const Section&) { return true; });
  }

  std::string hashExportedNames() const {
    uint32_t count = exported.size() + 1;
    std::vector<uint32_t> words(2 + 2 * count);
    words[0] = words[1] = count;
    uint32_t* buckets = &words[2];
    uint32_t* chains = buckets + count;
    for (SymbolId id : exported) {
      uint32_t hash = 0;
      for (unsigned char character : program.symbols[id].name) {
        hash = (hash << 4) + character;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
      }
      chains[dynamicIndex[id]] = std::exchange(buckets[hash % count], dynamicIndex[id]);
    }
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
  }

  Elf64_Phdr segmentOf(uint32_t type, const Elf64_Shdr& section) const {
    return {type,
            segmentFlags(section.sh_flags),
            section.sh_offset,
            section.sh_addr,
            section.sh_addr,
            section.sh_size,
            section.sh_size,
            section.sh_addralign};
  }

  void assignAddresses() {
    std::vector<Elf64_Shdr*> loaded;
    std::vector<Elf64_Phdr> loads;
    size_t segmentCount = 3; // the headers, the dynamic section and the stack
    for (FileSection& section : file.sections) {
      if (!(section.header.sh_flags & SHF_ALLOC))
        continue;
      loaded.push_back(&section.header);
      segmentCount += section.header.sh_type == SHT_NOTE;
      if (uint32_t flags = segmentFlags(section.header.sh_flags); loads.empty() || loads.back().p_flags != flags)
        loads.push_back({.p_type = PT_LOAD, .p_flags = flags, .p_align = pageSize});
      loads.back().p_align = std::max(loads.back().p_align, section.header.sh_addralign);
    }
    uint64_t headerBytes = (segmentCount + loads.size()) * sizeof(Elf64_Phdr);

    // A segment starts on a fresh page of memory, but goes on in the file where the last one ended.
    uint64_t address = sizeof(Elf64_Ehdr) + headerBytes;
    auto load = loads.begin();
    for (Elf64_Shdr* section : loaded) {
      if (segmentFlags(section->sh_flags) != load->p_flags) {
        uint64_t offset = llvm::alignTo(load->p_offset + load->p_filesz, section->sh_addralign);
        ++load;
        address = llvm::alignTo(address, load->p_align) + offset % load->p_align;
        load->p_offset = offset;
        load->p_vaddr = load->p_paddr = address;
      }
      section->sh_addr = llvm::alignTo(address, section->sh_addralign);
      section->sh_offset = section->sh_addr - load->p_vaddr + load->p_offset;
      address = section->sh_addr + section->sh_size;
      load->p_memsz = address - load->p_vaddr;
      if (section->sh_type != SHT_NOBITS)
        load->p_filesz = load->p_memsz;
    }

    constexpr uint64_t headers = sizeof(Elf64_Ehdr);
    file.segments.push_back({PT_PHDR, PF_R, headers, headers, headers, headerBytes, headerBytes, 8});
    file.segments.insert(file.segments.end(), loads.begin(), loads.end());
    file.segments.push_back(segmentOf(PT_DYNAMIC, file.sections[dynamic].header));
    file.segments.push_back({.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W});
    for (const Elf64_Shdr* section : loaded)
      if (section->sh_type == SHT_NOTE)
        file.segments.push_back(segmentOf(PT_NOTE, *section));
  }

  void fillDynamicSymbols() {
    std::string& entries = file.sections[dynamicSymbols].bytes;
    entries.resize(sizeof(Elf64_Sym));
    for (size_t index = 0; index < exported.size(); ++index) {
      Elf64_Sym entry = entryOf(exported[index]);
      entry.st_name = exportedNames[index];
      appendRecord(entries, entry);
    }
  }

  /// Has the loader store the address of `symbol` plus `addend` at `place`.
  void relocateAtLoad(uint64_t place, SymbolId symbol, int64_t addend, uint32_t type = R_AMDGPU_ABS64) {
    if (!needsLoader(symbol))
      return;
    Elf64_Rela record{.r_offset = place, .r_addend = addend};
    if (isPreemptible(symbol)) {
      record.setSymbolAndType(dynamicIndex[symbol], type);
    } else {
      record.setSymbolAndType(0, R_AMDGPU_RELATIVE64);
      record.r_addend += addressOf(symbol);
    }
    appendRecord(file.sections[dynamicRelocations].bytes, record);
  }

  void apply(FileSection& section, const Relocation& relocation) {
    uint64_t place = section.header.sh_addr + relocation.offset;
    uint64_t target =
        usesGot(relocation) ? addressOf(got) + 8 * gotSlot[relocation.symbol] : addressOf(relocation.symbol);
    target += relocation.addend;
    auto store = [&](auto value) { std::memcpy(&section.bytes[relocation.offset], &value, sizeof value); };
    bool isLoaded = section.header.sh_flags & SHF_ALLOC;
    switch (relocation.type) {
    case R_AMDGPU_REL32_LO:
    case R_AMDGPU_GOTPCREL32_LO:
      return store(uint32_t(target - place));
    case R_AMDGPU_REL32_HI:
    case R_AMDGPU_GOTPCREL32_HI:
      return store(uint32_t((target - place) >> 32));
    case R_AMDGPU_REL64:
      return store(target - place);
    case R_AMDGPU_ABS64:
      return isLoaded ? relocateAtLoad(place, relocation.symbol, relocation.addend) : store(target);
    default:
      if (isAbsoluteHalf(relocation) && isPreemptible(relocation.symbol))
        return relocateAtLoad(place, relocation.symbol, relocation.addend, relocation.type);
      if (isLoaded)
        fail("a 32-bit address of '", program.symbols[relocation.symbol].name, "' cannot be in a loadable code object");
      return store(uint32_t(target));
    }
  }

  void relocate() {
    file.sections[dynamicRelocations].bytes.clear();
    for (SymbolId symbol : gotSymbols)
      relocateAtLoad(addressOf(got) + 8 * gotSlot[symbol], symbol, 0);
    for (SectionId id(0); id.index < program.sections.size(); ++id.index)
      for (const Relocation& relocation : layout.sections[id].relocations)
        apply(file.sections[sectionIndex[id]], relocation);
  }

  std::vector<std::pair<int64_t, uint64_t>> dynamicEntries() const {
    std::vector<std::pair<int64_t, uint64_t>> entries;
    if (dynamicRelocations)
      entries = {{DT_RELA, addressOf(dynamicRelocations)},
                 {DT_RELASZ, dynamicRelocationCount * sizeof(Elf64_Rela)},
                 {DT_RELAENT, sizeof(Elf64_Rela)}};
    entries.insert(entries.end(), {{DT_SYMTAB, addressOf(dynamicSymbols)},
                                   {DT_SYMENT, sizeof(Elf64_Sym)},
                                   {DT_STRTAB, addressOf(dynamicNames)},
                                   {DT_STRSZ, file.sections[dynamicNames].bytes.size()},
                                   {DT_HASH, addressOf(hashTable)},
                                   {DT_NULL, 0}});
    return entries;
  }

  void fillDynamicSection() {
    std::string& bytes = file.sections[dynamic].bytes;
    bytes.clear();
    for (auto [tag, value] : dynamicEntries())
      appendRecord(bytes, Elf64_Dyn{tag, {value}});
  }

  /// The full table, for debuggers and disassemblers. Hidden symbols are local from here on.
  void addSymbolTable() {
    StringTable names;
    std::string entries(sizeof(Elf64_Sym), '\0');
    auto add = [&](SymbolId id, uint8_t binding) {
      Elf64_Sym entry = entryOf(id);
      entry.st_name = names.add(program.symbols[id].name);
      entry.setBinding(binding);
      appendRecord(entries, entry);
    };
    for (SymbolId id(0); id.index < program.symbols.size(); ++id.index)
      if (!program.symbols[id].omitted && !dynamicIndex[id] && isDefined(id))
        add(id, STB_LOCAL);
    uint32_t firstGlobal = entries.size() / sizeof(Elf64_Sym);
    for (SymbolId id : exported)
      add(id, program.symbols[id].binding);
    uint32_t nameTable = file.add(".strtab", SHT_STRTAB, 0, 1, std::move(names.bytes));
    uint32_t table = file.addTable<Elf64_Sym>(".symtab", SHT_SYMTAB, 0, nameTable, std::move(entries));
    file.sections[table].header.sh_info = firstGlobal;
  }
};

} // namespace

std::string writeCodeObject(const Program& program) {
  return Linker(program).link();
}

} // namespace swell::emit
