// Divides large bitcode among threads by the sizes of its function bodies, and joins the modules that they make.

#include "import/shares.h"

#include "support/error.h"

#include <llvm/Bitcode/LLVMBitCodes.h>
#include <llvm/Bitstream/BitstreamReader.h>

#include <numeric>

namespace swell::import {
namespace {

/// The bytes that each function's body takes. Where the bitcode is damaged the list ends, and the reader will say why.
std::vector<uint64_t> sizesOfBodies(std::string_view bytes) {
  std::vector<uint64_t> sizes;
  llvm::BitstreamCursor cursor(bytes.substr(0, bytes.size() / 4 * 4));
  constexpr unsigned magicBits = 32;
  bool failed = !bytes.starts_with("BC\xc0\xde") || llvm::errorToBool(cursor.JumpToBit(magicBits));
  while (!failed) {
    std::optional<llvm::BitstreamEntry> entry = llvm::expectedToOptional(cursor.advance());
    if (!entry || entry->Kind == llvm::BitstreamEntry::Error || entry->Kind == llvm::BitstreamEntry::EndBlock)
      break;
    uint64_t start = cursor.getCurrentByteNo();
    if (entry->Kind == llvm::BitstreamEntry::Record) {
      failed = llvm::errorToBool(cursor.skipRecord(entry->ID).takeError());
    } else if (entry->ID == llvm::bitc::MODULE_BLOCK_ID) {
      failed = llvm::errorToBool(cursor.EnterSubBlock(entry->ID));
    } else {
      failed = llvm::errorToBool(cursor.SkipBlock());
      if (!failed && entry->ID == llvm::bitc::FUNCTION_BLOCK_ID)
        sizes.push_back(cursor.getCurrentByteNo() - start);
    }
  }
  return sizes;
}

} // namespace

std::vector<Share> divide(std::string_view bytes, unsigned most) {
  constexpr uint64_t smallestShare = 32 << 10;
  // Each share would describe the types and scopes that it uses over again.
  if (most < 2 || bytes.size() < 2 * smallestShare || bytes.find("Debug Info Version") != std::string_view::npos)
    return {Share()};
  const std::vector<uint64_t> sizes = sizesOfBodies(bytes);
  const uint64_t total = std::reduce(sizes.begin(), sizes.end());
  // Every thread reads all that lies outside the bodies.
  const uint64_t least = std::max(smallestShare, (bytes.size() - total) / 2);
  const uint64_t wanted = total / std::clamp<uint64_t>(total / least, 1, most);

  std::vector<Share> shares(1);
  uint64_t passed = 0;
  for (size_t index = 0; index < sizes.size() && total - passed >= least / 2; passed += sizes[index++]) {
    if (passed >= least / 2 && passed + sizes[index] / 2 > wanted * shares.size() && shares.size() < most) {
      shares.back().end = index;
      shares.push_back({index});
    }
  }
  return shares;
}

void appendShare(ir::Module& module, ir::Module& next) {
  if (!std::ranges::equal(module.symbols, next.symbols, {}, &ir::Symbol::name, &ir::Symbol::name))
    fail("the shares have different symbols");
  if (!module.files.empty() || !next.files.empty())
    fail("a share has debug information without a version");
  for (ir::SymbolId id : IndexRange<ir::SymbolId>{module.symbols.size()})
    module.symbols[id].isAddressTaken |= next.symbols[id].isAddressTaken;

  for (std::unique_ptr<ir::Function>& function : next.functions) {
    function->module = &module;
    module.symbols[function->symbol].function = function.get();
    module.functions.push_back(std::move(function));
  }
}

} // namespace swell::import
