#include "emulator/code_object.h"

#include "emulator/graphics/pal_metadata.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Object/ELF.h>

#include <algorithm>
#include <cstring>

namespace swell::emulator {

namespace {

namespace elf = llvm::ELF;
namespace msgpack = llvm::msgpack;
using File = llvm::object::ELF64LEFile;

constexpr uint64_t largestImage = uint64_t(1) << 31;
constexpr uint32_t largestKernarg = 1 << 24;

template <typename Value>
Value valid(llvm::Expected<Value> value) {
  if (!value)
    fail("not a valid code object: ", llvm::toString(value.takeError()));
  return std::move(*value);
}

CodeObject readHeader(const File::Elf_Ehdr& header) {
  if (header.e_machine != elf::EM_AMDGPU || !header.checkMagic() || header.getFileClass() != elf::ELFCLASS64)
    fail("not an AMD GPU code object");
  if (header.e_type != elf::ET_DYN)
    fail("not a loadable code object: use swellc -filetype=hsaco, or link it with ld.lld -shared");
  bool isForPal = header.e_ident[elf::EI_OSABI] == elf::ELFOSABI_AMDGPU_PAL;
  if (!isForPal && (header.e_ident[elf::EI_OSABI] != elf::ELFOSABI_AMDGPU_HSA ||
                    header.e_ident[elf::EI_ABIVERSION] < elf::ELFABIVERSION_AMDGPU_HSA_V4))
    fail("not a code object for amdhsa, of version 4 or later, or for amdpal");
  unsigned machine = header.e_flags & elf::EF_AMDGPU_MACH;
  const Processor* processor = findProcessor(machine);
  if (!processor)
    fail("the code object is for an unknown processor, ", Hex{machine});
  // Outside HSA the flags keep version 3's layout, with one bit for a feature that may be on [AMDGPUUsage: Header].
  uint32_t flags = header.e_flags;
  bool mayUseXnack = isForPal ? flags & elf::EF_AMDGPU_FEATURE_XNACK_V3
                              : (flags & elf::EF_AMDGPU_FEATURE_XNACK_V4) != elf::EF_AMDGPU_FEATURE_XNACK_OFF_V4;
  bool mayUseSramEcc = isForPal ? flags & elf::EF_AMDGPU_FEATURE_SRAMECC_V3
                                : (flags & elf::EF_AMDGPU_FEATURE_SRAMECC_V4) != elf::EF_AMDGPU_FEATURE_SRAMECC_OFF_V4;
  return {.processor = processor,
          .mayUseXnack = mayUseXnack && processor->has(Trait::Xnack),
          .mayUseSramEcc = mayUseSramEcc && processor->has(Trait::SramEcc),
          .isForPal = isForPal};
}

void readSegments(const File& file, CodeObject& object) {
  uint64_t end = 0;
  for (const File::Elf_Phdr& header : valid(file.program_headers())) {
    if (header.p_type != elf::PT_LOAD)
      continue;
    if (header.p_vaddr < end || header.p_filesz > header.p_memsz)
      fail("the code object's segments overlap or are out of order");
    if (header.p_vaddr > largestImage || header.p_memsz > largestImage - header.p_vaddr)
      fail("the code object takes more than ", largestImage >> 30, " GiB of memory");
    end = header.p_vaddr + header.p_memsz;
    object.segments.push_back({header.p_vaddr, header.p_memsz, valid(file.getSegmentContents(header)).vec(),
                               (header.p_flags & elf::PF_W) != 0, (header.p_flags & elf::PF_X) != 0});
  }
}

void readSymbols(const File& file, const File::Elf_Shdr& table, std::vector<Symbol>& symbols) {
  llvm::StringRef names = valid(file.getStringTableForSymtab(table));
  for (const File::Elf_Sym& symbol : valid(file.symbols(&table)))
    if (symbol.isDefined() && !symbol.isAbsolute() && symbol.st_name)
      symbols.push_back(
          {valid(symbol.getName(names)).str(), symbol.st_value, symbol.st_size, symbol.getType() == elf::STT_FUNC});
}

void readRelocations(const File& file, const File::Elf_Shdr& section, CodeObject& object) {
  for (const File::Elf_Rela& entry : valid(file.relas(section))) {
    Relocation relocation{.offset = entry.r_offset, .type = entry.getType(false), .addend = entry.r_addend};
    if (entry.getSymbol(false)) {
      const File::Elf_Shdr* table = valid(file.getSection(section.sh_link));
      const File::Elf_Sym* symbol = valid(file.getRelocationSymbol(entry, table));
      relocation.symbolOffset = symbol->st_value;
      if (symbol->isUndefined())
        relocation.undefinedSymbol = valid(symbol->getName(valid(file.getStringTableForSymtab(*table))));
    }
    object.relocations.push_back(std::move(relocation));
  }
}

/// A map of the metadata, whose fields are checked as they are read.
class Record {
public:
  explicit Record(msgpack::DocNode node) : node(node) {
    if (node.isEmpty() || !node.isMap())
      fail("the metadata has something else where a map belongs");
  }

  std::string string(std::string_view key, bool required = true) {
    std::optional<msgpack::DocNode> field = find(key, msgpack::Type::String, required);
    return field ? field->getString().str() : "";
  }

  uint32_t number(std::string_view key, std::optional<uint32_t> otherwise = std::nullopt) {
    std::optional<msgpack::DocNode> field = find(key, msgpack::Type::UInt, !otherwise);
    return field ? uint32_t(std::min<uint64_t>(field->getUInt(), UINT32_MAX)) : otherwise.value_or(0);
  }

  std::vector<Record> records(std::string_view key) {
    std::vector<Record> items;
    if (std::optional<msgpack::DocNode> field = find(key, msgpack::Type::Array, false))
      for (msgpack::DocNode item : field->getArray())
        items.emplace_back(item);
    return items;
  }

private:
  std::optional<msgpack::DocNode> find(std::string_view key, msgpack::Type type, bool required) {
    auto entry = node.getMap().find(llvm::StringRef(key));
    if (entry != node.getMap().end() && !entry->second.isEmpty() && entry->second.getKind() == type)
      return entry->second;
    if (required)
      fail("the metadata field ", key, " is missing or has the wrong type");
    return std::nullopt;
  }

  msgpack::DocNode node;
};

KernelDescriptor readDescriptor(const CodeObject& object, const Symbol& symbol) {
  for (const Segment& segment : object.segments) {
    uint64_t start = symbol.offset - segment.offset;
    if (start > segment.contents.size() || segment.contents.size() - start < sizeof(KernelDescriptor))
      continue;
    KernelDescriptor descriptor;
    std::memcpy(&descriptor, &segment.contents[start], sizeof descriptor);
    return descriptor;
  }
  fail("the kernel descriptor ", symbol.name, " is in no segment");
}

Kernel readKernel(Record record, const CodeObject& object, const llvm::StringMap<const Symbol*>& exported) {
  Kernel kernel{.name = record.string(".name")};
  const Symbol* symbol = exported.lookup(record.string(".symbol"));
  if (!symbol)
    fail("the kernel descriptor ", record.string(".symbol"), " is not among the dynamic symbols");
  kernel.descriptorOffset = symbol->offset;
  kernel.descriptor = readDescriptor(object, *symbol);
  kernel.kernargBytes = record.number(".kernarg_segment_size");
  kernel.maxWorkGroupSize = record.number(".max_flat_workgroup_size");
  kernel.vgprCount = record.number(".vgpr_count", 0);
  kernel.needsWholeWorkGroups = record.number(".uniform_work_group_size", 0);
  if (kernel.kernargBytes > largestKernarg)
    fail(kernel.name, " has more than ", largestKernarg, " bytes of arguments");
  if (record.number(".wavefront_size") != kernel.waveSize())
    fail("the metadata and the descriptor of ", kernel.name, " differ in the wave size");
  for (Record& entry : record.records(".args")) {
    KernelArgument argument{
        entry.string(".name", false), entry.string(".value_kind"), entry.string(".type_name", false),
        entry.number(".offset"),      entry.number(".size"),       entry.number(".pointee_align", 1)};
    if (uint64_t(argument.offset) + argument.size > kernel.kernargBytes)
      fail("an argument of ", kernel.name, " lies outside its kernarg segment");
    kernel.arguments.push_back(std::move(argument));
  }
  return kernel;
}

/// LLVM's MessagePack document aborts on a key that is a map or a list, and on extension types.
void checkMessagePack(llvm::StringRef blob) {
  struct Level {
    uint64_t remaining;
    bool isMap;
  };
  std::vector<Level> levels{{1, false}};
  msgpack::Reader reader(blob);
  while (!levels.empty()) {
    if (!levels.back().remaining) {
      levels.pop_back();
      continue;
    }
    bool isKey = levels.back().remaining-- % 2 == 0 && levels.back().isMap;
    msgpack::Object item;
    if (!valid(reader.read(item)) || item.Kind == msgpack::Type::Extension ||
        (isKey && item.Kind != msgpack::Type::String && item.Kind != msgpack::Type::UInt))
      fail("the metadata is malformed");
    if (item.Kind == msgpack::Type::Map || item.Kind == msgpack::Type::Array)
      levels.push_back({uint64_t(item.Length) << (item.Kind == msgpack::Type::Map), item.Kind == msgpack::Type::Map});
  }
}

void readKernels(const File& file, const std::vector<Symbol>& dynamicSymbols, CodeObject& object) {
  llvm::StringMap<const Symbol*> exported;
  for (const Symbol& symbol : dynamicSymbols)
    exported[symbol.name] = &symbol;
  std::vector<llvm::StringRef> blobs;
  for (const File::Elf_Phdr& header : valid(file.program_headers())) {
    if (header.p_type != elf::PT_NOTE)
      continue;
    llvm::Error error = llvm::Error::success();
    for (const File::Elf_Note& note : file.notes(header, error))
      if (note.getName() == "AMDGPU" && note.getType() == elf::NT_AMDGPU_METADATA)
        blobs.push_back(note.getDescAsStringRef(4));
    if (error)
      fail("not a valid code object: ", llvm::toString(std::move(error)));
  }
  for (llvm::StringRef blob : blobs) {
    checkMessagePack(blob);
    msgpack::Document document;
    if (!document.readFromBlob(blob, /*Multi=*/false))
      fail("the metadata is malformed");
    for (Record& record : Record(document.getRoot()).records("amdhsa.kernels"))
      object.kernels.push_back(readKernel(record, object, exported));
  }
}

/// PAL's note is in no segment.
void readShaders(const File& file, CodeObject& object) {
  for (const File::Elf_Shdr& section : valid(file.sections())) {
    if (section.sh_type != elf::SHT_NOTE)
      continue;
    std::vector<std::pair<llvm::StringRef, bool>> notes;
    llvm::Error error = llvm::Error::success();
    for (const File::Elf_Note& note : file.notes(section, error))
      if (note.getType() == elf::NT_AMDGPU_METADATA || note.getType() == elf::NT_AMD_PAL_METADATA)
        notes.emplace_back(note.getDescAsStringRef(4), note.getType() == elf::NT_AMDGPU_METADATA);
    if (error)
      fail("not a valid code object: ", llvm::toString(std::move(error)));
    for (auto [note, isMessagePack] : notes) {
      if (isMessagePack)
        checkMessagePack(note);
      readPalMetadata(note, isMessagePack, object);
    }
  }
}

} // namespace

CodeObject CodeObject::parse(std::span<const uint8_t> bytes) {
  // LLVM's reader needs aligned bytes.
  std::vector<uint64_t> aligned(bytes.size() / 8 + 1);
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(aligned.data()));
  File file = valid(File::create({reinterpret_cast<const char*>(aligned.data()), bytes.size()}));

  CodeObject object = readHeader(file.getHeader());
  readSegments(file, object);
  std::vector<Symbol> dynamicSymbols;
  for (const File::Elf_Shdr& section : valid(file.sections())) {
    if (section.sh_type == elf::SHT_DYNSYM)
      readSymbols(file, section, dynamicSymbols);
    else if (section.sh_type == elf::SHT_SYMTAB)
      readSymbols(file, section, object.symbols);
    else if (section.sh_type == elf::SHT_RELA && (section.sh_flags & elf::SHF_ALLOC))
      readRelocations(file, section, object);
    else if (llvm::StringRef name = valid(file.getSectionName(section)); name.starts_with(".debug_"))
      object.debugSections.emplace_back(name.drop_front(), llvm::toStringRef(valid(file.getSectionContents(section))));
  }
  if (!object.isForPal)
    readKernels(file, dynamicSymbols, object);
  if (object.symbols.empty())
    object.symbols = std::move(dynamicSymbols);
  std::ranges::sort(object.symbols, {}, [](const Symbol& symbol) { return std::tie(symbol.offset, symbol.name); });
  if (object.isForPal)
    readShaders(file, object);
  for (Kernel& kernel : object.kernels)
    kernel.generation = object.processor->generation;
  return object;
}

const Kernel* CodeObject::findKernel(std::string_view name) const {
  auto kernel = std::ranges::find(kernels, name, &Kernel::name);
  return kernel == kernels.end() ? nullptr : &*kernel;
}

const Symbol* CodeObject::findSymbol(std::string_view name) const {
  auto symbol = std::ranges::find(symbols, name, &Symbol::name);
  return symbol == symbols.end() ? nullptr : &*symbol;
}

const Symbol* CodeObject::functionAt(uint64_t offset) const {
  auto next = std::ranges::upper_bound(symbols, offset, {}, &Symbol::offset);
  auto function = std::find_if(std::reverse_iterator(next), symbols.rend(), std::mem_fn(&Symbol::isFunction));
  return function == symbols.rend() ? nullptr : &*function;
}

} // namespace swell::emulator
