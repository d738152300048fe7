#include "emulator/source_lines.h"

#include "support/text.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Support/MemoryBuffer.h>

namespace swell::emulator {

std::string sourceLocation(const CodeObject& object, uint64_t offset) {
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  for (const auto& [name, contents] : object.debugSections)
    sections[name] = llvm::MemoryBuffer::getMemBuffer(contents);
  // Damaged debug information only costs the report its line.
  auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  auto context = llvm::DWARFContext::create(sections, /*AddrSize=*/8, /*isLittleEndian=*/true, ignore, ignore);
  std::optional<llvm::DILineInfo> place =
      context->getLineInfoForAddress({offset, llvm::object::SectionedAddress::UndefSection},
                                     {llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath});
  return place && place->Line ? concat(place->FileName, ':', place->Line, ':', place->Column) : "";
}

} // namespace swell::emulator
