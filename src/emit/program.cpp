// Gathers functions, descriptors and variables into a program.

#include "emit/debug/line_table.h"
#include "emit/debug/sections.h"
#include "emit/descriptor.h"
#include "emit/elf_file.h"
#include "emit/pal_metadata.h"
#include "support/error.h"
#include "support/version.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

namespace swell::emit {

using namespace llvm::ELF;
using target::Generation;
using target::OperatingSystem;
using target::Setting;

namespace {

/// Larger alignments would fill files with padding.
constexpr uint64_t maxAlignment = 1 << 24;
constexpr uint64_t maxInitializedBytes = 1 << 30;

Identity identityOf(const ir::Module& module, const target::Subtarget& subtarget) {
  uint32_t flags = subtarget.processor->elfMachine;
  if (module.os != OperatingSystem::Hsa) {
    auto mayBeOn = [](Setting setting) { return setting == Setting::Any || setting == Setting::On; };
    flags |= mayBeOn(subtarget.xnack) * EF_AMDGPU_FEATURE_XNACK_V3 |
             mayBeOn(subtarget.sramecc) * EF_AMDGPU_FEATURE_SRAMECC_V3;
    return {uint8_t(module.os == OperatingSystem::Mesa  ? ELFOSABI_AMDGPU_MESA3D
                    : module.os == OperatingSystem::Pal ? ELFOSABI_AMDGPU_PAL
                                                        : ELFOSABI_NONE),
            0, flags};
  }
  // The settings are numbered as the header numbers them.
  flags |= unsigned(subtarget.xnack) * EF_AMDGPU_FEATURE_XNACK_ANY_V4 |
           unsigned(subtarget.sramecc) * EF_AMDGPU_FEATURE_SRAMECC_ANY_V4;
  if (subtarget.has(target::Feature::RequiresCodeObjectV6))
    flags |= EF_AMDGPU_GENERIC_VERSION_MIN << EF_AMDGPU_GENERIC_VERSION_OFFSET;
  return {ELFOSABI_AMDGPU_HSA, uint8_t(ELFABIVERSION_AMDGPU_HSA_V4 + module.codeObjectVersion - 4), flags};
}

/// The triple with all four of its parts, and the target id.
std::string targetName(const ir::Module& module, const target::Subtarget& subtarget) {
  return concat(module.triple, std::ranges::count(module.triple, '-') < 3 ? "--" : "-", targetId(subtarget));
}

Symbol convert(const ir::Symbol& symbol) {
  constexpr uint8_t bindings[] = {STB_GLOBAL, STB_WEAK, STB_WEAK, STB_LOCAL, STB_LOCAL};
  constexpr uint8_t visibilities[] = {STV_DEFAULT, STV_HIDDEN, STV_PROTECTED};
  return {.name = symbolName(symbol),
          .binding = bindings[unsigned(symbol.linkage)],
          .visibility = visibilities[unsigned(symbol.visibility)],
          .type = uint8_t(symbol.kind == ir::Symbol::Kind::Function ? STT_FUNC : STT_OBJECT),
          .omitted = true};
}

bool isInLds(const ir::Symbol& symbol) {
  return symbol.space == ir::AddressSpace::Local || symbol.space == ir::AddressSpace::Region;
}

/// The hardware fetches beyond the last instruction, and tools look for this mark of the end.
Definition endOfCode(const target::Subtarget& subtarget) {
  constexpr uint32_t codeEnd = 0xbf9f0000, nop = 0xbf800000;
  bool isCdna = subtarget.generation == Generation::Gfx9;
  uint32_t word = isCdna ? nop : codeEnd;
  uint64_t cacheLine = subtarget.generation >= Generation::Gfx11 ? 128 : 64;
  // One line more than is fetched, since the code does not end on a line.
  Definition padding{.size = (isCdna ? 17 : 4) * cacheLine};
  while (padding.bytes.size() < padding.size)
    appendRecord(padding.bytes, word);
  padding.listing = concat("\t.fill\t", padding.size / 4, ", 4, ", Hex{word}, '\n');
  return padding;
}

class ProgramBuilder {
public:
  ProgramBuilder(const ir::Module& module, const target::Subtarget& subtarget, bool withListing)
      : module(module), subtarget(subtarget), withListing(withListing), isHsa(module.os == OperatingSystem::Hsa),
        isPal(module.os == OperatingSystem::Pal) {}

  Program build(std::span<FunctionCode> functions, std::span<const Usage> usages) && {
    program.identity = identityOf(module, subtarget);
    for (const ir::Symbol& symbol : module.symbols)
      program.symbols.add(convert(symbol));
    section(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);
    std::vector<std::pair<std::string_view, Definition>> debugSections;
    if (hasDebugInformation(module)) {
      debugSections = describeSource(module, functions, program);
      program.preamble = listFiles(module);
    }
    for (size_t index = 0; index < functions.size(); ++index)
      addFunction(*module.functions[index], std::move(functions[index].definition), usages[index]);
    if ((isHsa || isPal) && !functions.empty() &&
        (subtarget.generation >= Generation::Gfx10 || subtarget.has(target::Feature::UnifiedRegisterFile)))
      add(endOfCode(subtarget), SectionId(0));
    for (ir::SymbolId id(0); id.index < module.symbols.size(); ++id.index) {
      const ir::Symbol& symbol = module.symbols[id];
      if (symbol.kind == ir::Symbol::Kind::Alias && !isInLds(symbol))
        addAlias(SymbolId(id.index), symbol);
      else if (symbol.kind == ir::Symbol::Kind::Variable && symbol.isDefined && !isInLds(symbol))
        addVariable(SymbolId(id.index), symbol);
    }
    addStructors(module.constructors, ".init_array", SHT_INIT_ARRAY);
    addStructors(module.destructors, ".fini_array", SHT_FINI_ARRAY);
    for (auto& [name, contents] : debugSections)
      add(std::move(contents), section(name, SHT_PROGBITS, 0));
    std::string producer = concat("swell ", version, '\0');
    add({.size = producer.size(), .bytes = producer, .listing = concat("\t.asciz\t\"swell ", version, "\"\n")},
        section(".comment", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS));
    if (Definition types = listArgumentTypes(module); isHsa && types.size)
      add(std::move(types), section(".swell.argument_types", SHT_PROGBITS, 0));
    add({}, section(".note.GNU-stack", SHT_PROGBITS, 0));
    if (isHsa) {
      std::string name = targetName(module, subtarget);
      program.preamble = concat("\t.amdgcn_target \"", name, "\"\n\t.amdhsa_code_object_version ",
                                module.codeObjectVersion, '\n', program.preamble);
      add(describeModule(module, usages, name, withListing), section(".note", SHT_NOTE, SHF_ALLOC));
    }
    if (isPal)
      add(describePipeline(module, usages, withListing), section(".note", SHT_NOTE, 0));
    checkNames();
    return std::move(program);
  }

private:
  const ir::Module& module;
  const target::Subtarget& subtarget;
  bool withListing;
  bool isHsa;
  bool isPal;
  Program program;
  llvm::StringMap<SectionId> sectionsByName;

  SectionId section(std::string_view name, uint32_t type, uint64_t flags) {
    auto [entry, isNew] = sectionsByName.try_emplace(name);
    if (isNew)
      entry->second = program.sections.add({std::string(name), type, flags});
    Section& found = program.sections[entry->second];
    if (found.type != type || (found.flags ^ flags) & ~uint64_t(SHF_WRITE))
      fail("section '", name, "' cannot hold things of different kinds");
    found.flags |= flags;
    return entry->second;
  }

  void add(Definition definition, SectionId place) {
    definition.section = place;
    if (definition.symbol) {
      Symbol& symbol = program.symbols[definition.symbol];
      symbol.omitted = false;
      if (definition.alignment > maxAlignment)
        fail("'", symbol.name, "' is aligned to more than ", maxAlignment, " bytes");
      if (definition.size > maxInitializedBytes && program.sections[place].type != SHT_NOBITS)
        fail("'", symbol.name, "' has more than ", maxInitializedBytes, " bytes of contents");
    }
    for (const Relocation& relocation : definition.relocations)
      program.symbols[relocation.symbol].omitted = false;
    program.definitions.push_back(std::move(definition));
  }

  void addFunction(const ir::Function& function, Definition code, const Usage& usage) {
    const std::string& wanted = module.symbols[function.symbol].section;
    SymbolId id = code.symbol;
    if (withListing)
      code.trailer = describeUsage(function, usage);
    if (!isHsa && !isPal && isEntryPoint(function.signature.convention))
      add(describeRegisters(function, usage), section(".AMDGPU.config", SHT_PROGBITS, 0));
    add(std::move(code), section(wanted.empty() ? ".text" : wanted, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR));
    if (!isHsa || !function.isKernel())
      return;

    Symbol symbol = program.symbols[id];
    symbol.name += ".kd";
    symbol.type = STT_OBJECT;
    Definition descriptor = describeKernel(function, usage, withListing);
    const bool byDirective = descriptor.listingDefinesSymbol;
    descriptor.symbol = program.symbols.add(std::move(symbol));
    // The descriptor holds the distance to the code, which no other code object may then replace.
    if (Symbol& kernel = program.symbols[id]; kernel.binding != STB_LOCAL && kernel.visibility == STV_DEFAULT) {
      kernel.protectedByDescriptor = true;
      kernel.visibility = byDirective ? STV_DEFAULT : STV_PROTECTED;
    }
    add(std::move(descriptor), section(".rodata", SHT_PROGBITS, SHF_ALLOC));
  }

  SectionId sectionOf(const ir::Symbol& variable) {
    // The loader writes the addresses in a constant.
    bool isWritable = !variable.isConstant || !variable.relocations.empty();
    uint64_t flags = SHF_ALLOC | (isWritable ? SHF_WRITE : 0);
    bool isZero = variable.contents.empty() && variable.relocations.empty();
    std::string_view name = variable.section;
    if (name.empty())
      name = !isWritable ? ".rodata" : variable.isConstant ? ".data.rel.ro" : isZero ? ".bss" : ".data";
    bool isBss = name == ".bss" || name.starts_with(".bss.");
    if (isBss && !isZero)
      fail("'", variable.name, "' has contents, which section '", name, "' cannot hold");
    return section(name, isBss ? SHT_NOBITS : SHT_PROGBITS, flags);
  }

  void addVariable(SymbolId id, const ir::Symbol& variable) {
    Definition definition{.symbol = id,
                          .alignment = variable.alignment,
                          .size = variable.bytes,
                          .bytes = {variable.contents.begin(), variable.contents.end()}};
    for (const ir::DataRelocation& address : variable.relocations) {
      if (isInLds(module.symbols[address.symbol]))
        fail("the initializer of '", variable.name, "' holds the address of the LDS variable '",
             module.symbols[address.symbol].name, "'");
      const uint32_t type = address.isRelative ? R_AMDGPU_REL64 : address.bytes == 8 ? R_AMDGPU_ABS64 : R_AMDGPU_ABS32;
      definition.relocations.push_back({address.offset, type, SymbolId(address.symbol.index), address.addend});
    }
    add(std::move(definition), sectionOf(variable));
  }

  /// The linker sorts the arrays by the priority in their sections' names.
  void addStructors(std::span<const ir::Structor> structors, std::string_view name, uint32_t type) {
    constexpr uint32_t defaultPriority = 65535;
    std::vector<std::pair<uint32_t, size_t>> order;
    for (size_t index = 0; index < structors.size(); ++index)
      order.emplace_back(std::min(structors[index].priority, defaultPriority), index);
    std::ranges::sort(order);
    for (auto [priority, index] : order) {
      Relocation address{0, R_AMDGPU_ABS64, SymbolId(structors[index].function.index), 0};
      add({.alignment = 8, .size = 8, .relocations = {address}},
          section(priority == defaultPriority ? std::string(name) : concat(name, '.', priority), type,
                  SHF_ALLOC | SHF_WRITE));
    }
  }

  void addAlias(SymbolId id, const ir::Symbol& alias) {
    const ir::Symbol& aliasee = module.symbols[alias.aliasee];
    program.symbols[id].omitted = false;
    program.symbols[id].type = convert(aliasee).type;
    program.aliases.push_back({id, SymbolId(alias.aliasee.index), alias.aliaseeOffset, alias.bytes});
  }

  /// The names that are made here may be ones that the module has too.
  void checkNames() const {
    llvm::StringSet<> names;
    for (const Symbol& symbol : program.symbols)
      if (!symbol.omitted && !names.insert(symbol.name).second)
        fail("the symbol '", symbol.name, "' is defined twice");
  }
};

} // namespace

std::string symbolName(const ir::Symbol& symbol) {
  return symbol.linkage == ir::Linkage::Private ? ".L" + symbol.name : symbol.name;
}

std::vector<SymbolId> undefinedSymbols(const Program& program) {
  IndexMap<SymbolId, uint8_t> isDefined(program.symbols.size());
  for (const Definition& definition : program.definitions)
    if (definition.symbol)
      isDefined[definition.symbol] = true;
  for (const Alias& alias : program.aliases)
    isDefined[alias.symbol] = true;
  std::vector<SymbolId> undefined;
  for (SymbolId id : IndexRange<SymbolId>{program.symbols.size()})
    if (!isDefined[id] && !program.symbols[id].omitted)
      undefined.push_back(id);
  return undefined;
}

Program buildProgram(const ir::Module& module, const target::Subtarget& subtarget, std::span<FunctionCode> functions,
                     const std::vector<Usage>& usages, bool withListing) {
  return ProgramBuilder(module, subtarget, withListing).build(functions, usages);
}

} // namespace swell::emit
