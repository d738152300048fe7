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
  const llvm::DIInliningInfo stack = context->getInliningInfoForAddress(
      {offset, llvm::object::SectionedAddress::UndefSection},
      {llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, llvm::DINameKind::ShortName});
  // Clang makes an OpenCL kernel call its own body.
  uint32_t frames = stack.getNumberOfFrames();
  frames -= frames > 1 && stack.getFrame(frames - 1).FunctionName == stack.getFrame(frames - 2).FunctionName;
  std::string text;
  for (uint32_t index = 0; index < frames; ++index) {
    const llvm::DILineInfo& frame = stack.getFrame(index);
    if (frame.Line || index + 1 < frames)
      append(text, frame.FileName, ':', frame.Line, ':', frame.Column);
    if (index + 1 < frames)
      append(text, " in ", frame.FunctionName, ", inlined at ");
  }
  return text;
}

} // namespace swell::emulator
