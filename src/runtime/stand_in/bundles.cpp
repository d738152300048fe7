// The formats are those of Clang's documentation, "Clang Offload Bundler".

#include "runtime/stand_in/bundles.h"

#include "support/error.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/Error.h>

#include <cstring>

namespace swell::runtime {

using emulator::CodeObject;
using emulator::Processor;
using llvm::StringRef;

namespace {

class Cursor {
public:
  explicit Cursor(const uint8_t* next) : next(next) {}

  bool skips(StringRef magic) {
    bool matches = std::strncmp(reinterpret_cast<const char*>(next), magic.data(), magic.size()) == 0;
    next += matches ? magic.size() : 0;
    return matches;
  }
  StringRef text(size_t size) { return {reinterpret_cast<const char*>(std::exchange(next, next + size)), size}; }
  template <typename Value>
  Value read() {
    Value value;
    std::memcpy(&value, text(sizeof value).data(), sizeof value);
    return value;
  }

  const uint8_t* next;
};

bool runsOn(const Processor* target, const Processor& processor) {
  return target && std::ranges::count(target->implementations(), processor.name, &Processor::name);
}

CodeObject readElf(const uint8_t* start) {
  auto header = Cursor(start).read<llvm::ELF::Elf64_Ehdr>();
  uint64_t size = header.e_shoff + uint64_t(header.e_shnum) * sizeof(llvm::ELF::Elf64_Shdr);
  Cursor sections(start + header.e_shoff);
  for (unsigned index = 0; index < header.e_shnum; ++index)
    if (auto section = sections.read<llvm::ELF::Elf64_Shdr>(); section.sh_type != llvm::ELF::SHT_NOBITS)
      size = std::max(size, section.sh_offset + section.sh_size);
  return CodeObject::parse({start, size});
}

/// An entry's name ends with its target id, as in `hipv4-amdgcn-amd-amdhsa--gfx942:xnack-`.
CodeObject readBundle(const uint8_t* start, Cursor cursor, const Processor& processor) {
  std::span<const uint8_t> best;
  int bestRank = 0;
  std::string others;
  for (auto count = cursor.read<uint64_t>(); count; --count) {
    auto [offset, size, nameSize] = cursor.read<std::array<uint64_t, 3>>();
    StringRef name = cursor.text(nameSize);
    StringRef id = name.substr(name.find("gfx"));
    if (id.empty() || !name.contains("amdgcn"))
      continue;
    append(others, others.empty() ? "" : ", ", id);
    const Processor* target = emulator::findProcessor(id.split(':').first);
    int rank = runsOn(target, processor) ? 1 + 2 * (target == &processor) + !id.contains("xnack+") : 0;
    if (rank > bestRank) {
      bestRank = rank;
      best = {start + offset, size};
    }
  }
  if (!bestRank)
    fail("there is no code for ", processor.name, others.empty() ? "" : ", only for ", others);
  return CodeObject::parse(best);
}

CodeObject readCompressed(const uint8_t* start, Cursor cursor, const Processor& processor) {
  auto [version, method] = cursor.read<std::array<uint16_t, 2>>();
  if (version < 2 || version > 3 || method > 1)
    fail("the code is compressed in a format that is not supported: version ", version, ", method ", method);
  auto readSize = [&, isWide = version == 3] { return isWide ? cursor.read<uint64_t>() : cursor.read<uint32_t>(); };
  uint64_t fileBytes = readSize();
  uint64_t bundleBytes = readSize();
  cursor.read<uint64_t>(); // a hash
  llvm::SmallVector<uint8_t, 0> bundle;
  auto format = method ? llvm::compression::Format::Zstd : llvm::compression::Format::Zlib;
  if (llvm::Error error = llvm::compression::decompress(format, {cursor.next, start + fileBytes}, bundle, bundleBytes))
    fail("cannot decompress the code: ", llvm::toString(std::move(error)));
  bundle.push_back(0);
  return readImage(bundle.data(), processor);
}

} // namespace

CodeObject readImage(const void* image, const Processor& processor) {
  const auto* start = static_cast<const uint8_t*>(image);
  Cursor cursor(start);
  if (cursor.skips("__CLANG_OFFLOAD_BUNDLE__"))
    return readBundle(start, cursor, processor);
  if (cursor.skips("CCOB"))
    return readCompressed(start, cursor, processor);
  if (!cursor.skips(llvm::ELF::ElfMagic))
    fail("the image is neither a code object nor a bundle");
  CodeObject object = readElf(start);
  if (!runsOn(object.processor, processor))
    fail("there is no code for ", processor.name, ", only for ", object.processor->name);
  return object;
}

} // namespace swell::runtime
